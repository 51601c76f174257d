package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Explanation is what a tool's rules make of a call. Its JSON form is the output of explain --json.
type Explanation struct {
	// Outcome is "free", "ask" or "deny".
	Outcome string `json:"outcome"`
	Needs   string `json:"needs,omitempty"`
	Rules   []Held `json:"rules"`
}

// Held is a rule that holds. Rule counts from 1.
type Held struct {
	Rule  int             `json:"rule"`
	Why   string          `json:"why"`
	Deny  string          `json:"deny,omitempty"`
	Needs string          `json:"needs,omitempty"`
	Total *approval.Total `json:"total,omitempty"`
}

// Explain holds a call against a graph's rules, as the first of a new run. With no home, no call has been made before.
func (l Ledger) Explain(ctx context.Context, def *graph.Definition, tool string, args json.RawMessage) (Explanation, error) {
	server, _, remote := strings.Cut(tool, ".")
	_, isServer := def.MCP[server]
	if _, isTool := def.Tools[tool]; !isTool && (!remote || !isServer) {
		return Explanation{}, fmt.Errorf("graph %s has no tool %q; an MCP server's is named SERVER.TOOL", def.Name, tool)
	}
	args, err := jsonv.Canonical(args)
	if err != nil || jsonv.Type(args) != "object" {
		return Explanation{}, errors.New(`the arguments must be a JSON object, as in {"amount": 80}`)
	}
	if err := schema.Check(def.Tools[tool].Input, args); err != nil {
		return Explanation{}, fmt.Errorf("the arguments do not fit the tool's schema, so the call would be refused: %w", err)
	}
	book := &tally.Book{Tool: tally.Name(def, "", tool)}
	if l.Home != nil {
		if book.Store, book.Keys = l.Home.Store, l.Home.Keys; book.Keys == nil {
			return Explanation{}, home.ErrNoDataKey
		}
	}
	rules, now := def.PolicyOf(tool).Approval.List(), time.Now().UTC()
	call := policy.Call{Args: args, Run: jsonv.Encode(record.RunVar{Calls: noCalls(def, tool), StartedAt: now})}
	found, err := witness.Find(ctx, rules, call, call, book)
	if err != nil {
		return Explanation{}, err
	}
	v := policy.Decide(rules, call, policy.Facts{Found: found})
	e, all := Explanation{Outcome: v.Outcome(), Rules: []Held{}}, approval.Request{OpenedAt: now}
	for _, h := range v.Held {
		i := h.Rule
		rule, alone := rules[i].Rule(), approval.Request{OpenedAt: now}
		held := Held{Rule: i + 1, Why: cmp.Or(h.Why, "always"), Deny: rules[i].Deny, Total: found[i].Total}
		if held.Deny == "" {
			alone.Tighten(rule)
			all.Tighten(rule)
			held.Needs = narrate.Who(alone)
		}
		e.Rules = append(e.Rules, held)
	}
	if e.Outcome == "ask" {
		e.Needs = narrate.Who(all)
	}
	return e, nil
}

// noCalls is run.calls before any has ended, for the tools that a tool's rules name.
func noCalls(def *graph.Definition, tool string) record.Values {
	calls := record.Values{}
	for name := range def.Tools {
		calls[name] = json.RawMessage("[]")
	}
	for _, path := range graph.RunReads(def.PolicyOf(tool)) {
		if len(path) < 2 || path[0] != "calls" {
			continue
		}
		if _, isServer := def.MCP[path[1]]; isServer && len(path) > 2 {
			tools := record.Values{path[2]: json.RawMessage("[]")}
			_ = json.Unmarshal(calls[path[1]], &tools) // adds those named before, if any
			calls[path[1]] = jsonv.Encode(tools)
		} else {
			calls[path[1]] = json.RawMessage("[]")
		}
	}
	return calls
}
