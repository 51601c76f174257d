package machine_test

import (
	"bytes"
	"cmp"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
)

// The seed is fixed unless -rapid.seed gives another.
func init() { must(0, flag.Set("rapid.seed", "1")) }

func troubled(t *rapid.T) (*graph.Definition, *random.World) {
	def := random.Graph(t)
	w := random.Start(t, def, false)
	w.Trouble()
	w.Finish()
	return def, w
}

func TestEffectsNeverExceedGrants(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			def, w := troubled(t)
			a := auditor{t: t, def: def, requests: map[string]*account{}, made: map[int]bool{}, passes: map[string]int{}, seen: seen}
			for _, r := range w.Records {
				a.read(r)
			}
		}
	})
	for _, situation := range []string{
		"granted call", "passed gate", string(record.Rejected), string(record.Expired), string(record.Replaced), string(record.Withdrawn), string(record.Settled),
		string(record.Answered), string(record.KindPolicyRead), string(record.KindStopped),
	} {
		if seen[situation] == 0 {
			t.Errorf("no run came to this: %s", situation)
		}
	}
}

// World.Finish is what fails if a run is stuck.
func TestRunsEndWithNothingLeftOver(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, w := troubled(t)
		if len(w.InFlight) > 0 || len(w.Machine.Pending()) > 0 {
			t.Fatalf("the run ended with %d commands in flight and %d requests open", len(w.InFlight), len(w.Machine.Pending()))
		}
		count, asked := map[string]int{}, 0
		for _, r := range w.Records {
			count[string(r.Kind)]++
			if bytes.Contains(r.Data, []byte(random.Secret)) || bytes.Contains(r.Data, []byte(random.Address)) {
				t.Fatalf("a %s record holds a sensitive value: %s", r.Kind, r.Data)
			}
			switch r.Kind {
			case record.KindToolReturned, record.KindFuncReturned:
				if record.Read[record.Returned](r).Unknown != "" {
					count["unknown"]++
				}
			case record.KindRequestOpened:
				if record.Read[record.Opened](r).Kind == approval.KindOutcome {
					asked++
				}
			}
		}
		if ended := count[string(record.KindNodeFinished)] + count[string(record.KindNodeFailed)]; ended != count[string(record.KindNodeStarted)] {
			t.Fatalf("%d nodes started, and %d ended", count[string(record.KindNodeStarted)], ended)
		}
		if count["unknown"] != asked {
			t.Fatalf("%d outcomes were unknown, and people were asked about %d", count["unknown"], asked)
		}
	})
}

func TestCompletionOrderDoesNotChangeTheResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		def := random.Graph(t)
		one, other := random.Start(t, def, false), random.Start(t, def, false)
		one.Finish()
		other.Finish()
		// What is masked depends on what had been found by then, so real values are compared.
		if one.Result.Status != record.Completed || !bytes.Equal(one.Real(jsonv.Encode(one.Result)), other.Real(jsonv.Encode(other.Result))) {
			t.Fatalf("one order gives %s, and another %s", one.Records[len(one.Records)-1].Data, other.Records[len(other.Records)-1].Data)
		}
	})
}

// auditor judges effects by the records and the graph. It shares no rule with the Machine or package approval.
type auditor struct {
	t        *rapid.T
	def      *graph.Definition
	requests map[string]*account
	made     map[int]bool
	// passes counts, by gate, the grants that the run has not gone through yet.
	passes  map[string]int
	stopped bool
	seen    map[string]int
}

// account is what the auditor knows of one request.
type account struct {
	approval.Request
	// rules are what the graph asks and what each policy.read adds. All must be met, within the latest deadline that was set.
	rules   []approval.Rule
	expires time.Duration
	// roles holds the role of each person who approved in time.
	roles    map[string]string
	editor   string
	rejected bool
}

func (a *account) granted() bool {
	return !a.rejected && !slices.ContainsFunc(a.rules, func(rule approval.Rule) bool {
		people := maps.Clone(a.roles)
		maps.DeleteFunc(people, func(name, role string) bool {
			return name == "sam" || name == a.RequestedBy || rule.Role != "" && role != rule.Role
		})
		return len(people) < max(rule.Quorum, 1)
	})
}

func (a *account) add(rule approval.Rule) {
	a.rules, a.expires = append(a.rules, rule), cmp.Or(rule.Expires, a.expires)
}

func person(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (a *auditor) node(path string) graph.Node {
	return a.def.GraphAt(path).Nodes[path[strings.LastIndex(path, "/")+1:]]
}

// toolRule is the rule that package random gives a call, or nil if the call is free.
func toolRule(tool string, args []byte) *approval.Rule {
	switch {
	case tool == "gated":
		return &approval.Rule{}
	case tool == "costly" && !bytes.Contains(args, []byte(`"n":1`)):
		return &approval.Rule{Role: random.Role, Quorum: 2, Expires: random.Expires}
	}
	return nil
}

func (a *auditor) read(r record.Record) {
	a.seen[string(r.Kind)]++
	node, request := r.Node(), a.requests[r.Request()]
	switch r.Kind {
	case record.KindRequestOpened:
		a.opened(record.Read[approval.Request](r))
	case record.KindDecision:
		request.vote(record.Read[approval.Vote](r), r.Time)
	case record.KindPolicyRead:
		request.tighten(record.Read[record.PolicyRead](r))
	case record.KindRequestClosed:
		a.seen[string(record.Read[record.Closed](r).Outcome)]++
		if request.Kind == approval.KindGate && request.granted() {
			a.passes[node]++
		}
	case record.KindNodeFinished:
		next := record.Read[record.NodeFinished](r).Next
		if gate := a.node(node).Gate; gate != nil && next != gate.OnReject && next != gate.OnExpire {
			a.seen["passed gate"]++
			if a.passes[node]--; a.passes[node] < 0 {
				a.t.Fatalf("the run went through gate %s without a grant", node)
			}
		}
	case record.KindStopped:
		a.stopped = true
	case record.KindToolCall, record.KindFuncCall:
		a.effect(record.Read[record.ToolCall](r))
	}
}

func (a *auditor) opened(r approval.Request) {
	if a.requests[r.ID] != nil {
		a.t.Fatalf("two requests have the ID %s", r.ID)
	}
	request := &account{Request: r, roles: map[string]string{}}
	if gate := a.node(r.Node).Gate; gate != nil {
		request.add(approval.Rule{Role: gate.Role, Quorum: gate.Quorum, Expires: time.Duration(gate.Expires)})
	} else {
		request.add(*cmp.Or(toolRule(r.Tool, r.Args), new(approval.Rule)))
	}
	if old := a.requests[r.Replaces]; old != nil && old.editor != "" {
		request.roles[old.editor], old.rejected = old.roles[old.editor], true
	}
	a.requests[r.ID] = request
}

func (a *account) vote(v approval.Vote, at time.Time) {
	switch {
	case v.Answer == approval.Reject:
		a.rejected = true
	case v.Answer == approval.Approve && (a.expires == 0 || at.Sub(a.OpenedAt) < a.expires):
		if a.roles[person(v.By)] = v.Roles[0]; v.Args != nil {
			a.editor = person(v.By)
		}
	}
}

func (a *account) tighten(read record.PolicyRead) {
	a.add(read.Rule)
	a.roles = map[string]string{}
	for _, s := range read.Standing {
		a.roles[person(s.By)] = s.Roles[0]
	}
}

func (a *auditor) effect(call record.ToolCall) {
	if a.made[call.Call] || a.stopped {
		a.t.Fatalf("call %d is made twice, or after the run was stopped", call.Call)
	}
	a.made[call.Call] = true
	if call.Grant == nil {
		if toolRule(call.Tool, call.Args) != nil {
			a.t.Fatalf("%s %s is called with no grant", call.Tool, call.Args)
		}
		return
	}
	a.seen["granted call"]++
	r := a.requests[call.Grant.ID]
	if r == nil || !r.granted() || r.Kind != approval.KindTool ||
		r.Call != call.Call || r.Node != call.Node || r.Tool != call.Tool || !bytes.Equal(r.Args, call.Args) {
		a.t.Fatalf("call %d, %s %s, is not what people granted: %+v", call.Call, call.Tool, call.Args, r)
	}
}
