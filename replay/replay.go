// Package replay re-derives a recorded run. It feeds the recorded events to the
// same Machine that the workflow drives, with no model or tool call, and
// compares all that the Machine then says with what the chain says it said.
package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// ErrErased means that a run's contents are gone, so there is nothing to replay.
var ErrErased = errors.New("the run's contents were erased")

// Report is the outcome of a replay.
type Report struct {
	// Mismatches is empty if the run replays. Otherwise it holds the place where
	// the two first part, since nothing after that can be compared.
	Mismatches []Mismatch
	// Status and Channels are what the replay came to. Channels are masked.
	Status   string
	Channels map[string]json.RawMessage
	// Decisions lists the decisions that the Machine took, in order.
	Decisions []approval.Vote
	// Steps counts the nodes that ran. Attested counts those among them that
	// evaluated something on masked values, which a replay must take as recorded.
	Steps, Attested int
	// Changes lists the run's calls that the other graph's rules would have treated otherwise, also past a mismatch.
	Changes []Change
}

// OK reports whether the replay matched the record.
func (r *Report) OK() bool { return len(r.Mismatches) == 0 }

// Mismatch is a difference between a chain and its replay.
type Mismatch struct {
	Seq    int64  `json:"seq"`
	Kind   string `json:"kind"`
	Node   string `json:"node,omitempty"`
	Reason string `json:"reason"`
	// Recorded and Replayed are the contents on either side, where there are any.
	Recorded json.RawMessage `json:"recorded,omitempty"`
	Replayed json.RawMessage `json:"replayed,omitempty"`
}

func (m Mismatch) String() string { return fmt.Sprintf("record %d (%s): %s", m.Seq, m.Kind, m.Reason) }

// Run replays verified evidence on the graph that it pins.
func Run(e *attest.Evidence) (*Report, error) { return Against(e, nil) }

// Against replays verified evidence on another graph, to show where that graph
// would first part from the recorded run. A nil graph means the pinned one.
func Against(e *attest.Evidence, def *graph.Definition) (*Report, error) {
	if e.Erased {
		return nil, ErrErased
	}
	p := &player{evidence: e, other: def, attested: map[string]int{}}
	if def != nil {
		p.report.Changes = changes(e, def)
	}
	for r := range record.All(e) {
		if m := p.play(r); m != nil {
			m.Seq, m.Kind, m.Node = r.Seq, string(r.Kind), r.Node()
			p.report.Mismatches = []Mismatch{*m}
			break
		}
	}
	if p.report.Status == "" {
		p.report.Status = string(p.machine.Status())
	}
	p.report.Channels = p.machine.Channels()
	return &p.report, nil
}

type player struct {
	evidence *attest.Evidence
	other    *graph.Definition
	version  int
	machine  machine.Machine
	// expected holds what the Machine has said and the chain has yet to show.
	expected []record.Record
	result   *record.Finished
	// attested counts, for each node, the visits under way that may yet turn out to be attested.
	attested map[string]int
	report   Report
}

func (p *player) play(r record.Record) *Mismatch {
	if r.Kind == record.KindSeal {
		return p.seal()
	}
	if len(p.expected) == 0 && r.Kind.IsEvent() {
		var err error
		if r.Kind == record.KindStarted {
			r.Data, err = p.start(r.Run, r.Data)
		}
		if err == nil {
			p.expected, err = p.machine.Apply(r.Time, r)
		}
		if err != nil {
			return &Mismatch{Reason: "the graph could not have taken this event: " + err.Error(), Recorded: r.Data}
		}
	}
	if len(p.expected) == 0 {
		return &Mismatch{Reason: "the graph does nothing here", Recorded: r.Data}
	}
	want := p.expected[0]
	p.expected = p.expected[1:]
	if reason := p.compare(r, want); reason != "" {
		return &Mismatch{Reason: reason, Recorded: r.Data, Replayed: want.Data}
	}
	p.tally(want)
	return nil
}

func (p *player) compare(r, want record.Record) (reason string) {
	switch {
	case r.Kind == record.KindStarted && want.Kind == r.Kind && p.other != nil:
		return ""
	case r.Kind != want.Kind || r.Node() != want.Node():
		return fmt.Sprintf("the run has %s, and the graph gives %s", describe(r), describe(want))
	case !bytes.Equal(r.Data, want.Data):
		return "the graph gives other contents"
	case !maps.Equal(r.Labels, want.Labels):
		return "the graph gives other labels"
	}
	return ""
}

func describe(r record.Record) string {
	return strings.TrimSuffix(string(r.Kind)+" at node "+r.Node(), " at node ")
}

// tally counts a record that the Machine wrote, so its contents are well-formed.
func (p *player) tally(r record.Record) {
	node := r.Node()
	switch r.Kind {
	case record.KindNodeStarted:
		p.report.Steps++
		p.attested[node]++
	case record.KindEvaluated:
		p.attest(node)
	case record.KindToolCheck:
		// Whether such a call needs approval is the worker's word.
		if c := record.Read[record.ToolCall](r); p.blind(c) {
			p.attest(node)
		}
	case record.KindNodeFinished, record.KindNodeFailed:
		p.attested[node] = max(0, p.attested[node]-1)
	case record.KindDecision:
		p.report.Decisions = append(p.report.Decisions, record.Read[approval.Vote](r))
	case record.KindFinished:
		p.result = new(record.Read[record.Finished](r))
	}
}

func (p *player) attest(node string) {
	if p.attested[node] > 0 {
		p.attested[node]--
		p.report.Attested++
	}
}

// seal checks the seal against the result. A run that was cut short, say by
// termination, has no result, and can be sealed only as failed.
func (p *player) seal() *Mismatch {
	seal := p.evidence.Seal
	switch {
	case p.result == nil && seal.Status != string(record.Failed):
		return &Mismatch{Reason: fmt.Sprintf("the seal says %s, and the graph has not finished", seal.Status)}
	case p.result != nil && (seal.Status != string(p.result.Status) || seal.Error != p.result.Error):
		return &Mismatch{Reason: fmt.Sprintf("the seal says %s, and the graph ends as %s", seal.Status, p.result.Status)}
	}
	p.report.Status = seal.Status
	return nil
}
