package policy

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

func TestDecide(t *testing.T) {
	large := graph.Approval{When: "{{ args.amount > 50 }}", Role: "finance"}
	total := graph.Approval{Total: &graph.Total{Of: "args.amount", Over: new(0.3)}}
	before := func(sum json.Number, over bool) Facts {
		return Facts{Found: []record.Fact{{When: true, Total: &approval.Total{Before: sum, Over: over}}}}
	}
	const masked = `{"amount":"[HIDDEN_0a1b2c3d]"}`
	for name, c := range map[string]struct {
		rule                graph.Approval
		args                string
		masked              bool
		facts               Facts
		asks, denies, blind bool
	}{
		"by default":                        {args: `{}`, asks: true},
		"never":                             {rule: graph.Approval{Never: true}, args: `{}`},
		"a denial that cannot be evaluated": {rule: graph.Approval{When: "args.x", Deny: "No."}, args: `{}`, denies: true},
		"a total that was not read":         {rule: total, args: `{"amount":1}`, asks: true},
		"a total at its limit":              {rule: total, args: `{"amount":0.2}`, facts: before("0.1", true)},
		"a total past it":                   {rule: total, args: `{"amount":0.21}`, facts: before("0.1", false), asks: true},
		"a total with a masked share":       {rule: total, args: `{"amount":0.1}`, facts: before("", true), asks: true, blind: true},
		"never, but it has moved":           {rule: graph.Approval{Never: true}, args: `{}`, facts: Facts{Moved: true}, asks: true},
		"above":                             {rule: large, args: `{"amount":51}`, asks: true},
		"at the limit":                      {rule: large, args: `{"amount":50}`},
		"a missing argument":                {rule: large, args: `{}`, asks: true},
		"a condition that is no boolean":    {rule: graph.Approval{When: "args.amount"}, args: `{"amount":1}`, asks: true},
		"a key in another case":             {rule: large, args: `{"Amount":900,"amount":1}`, asks: true},
		"a text that is also a key":         {rule: graph.Approval{When: "args.method == 'IBAN'"}, args: `{"iban":"","method":"card"}`},
		"a text that names a key":           {rule: graph.Approval{When: "'force' in args"}, args: `{"Force":true}`, asks: true},
		"nothing masked":                    {rule: large, args: `{"amount":9}`, masked: true},
		"masked":                            {rule: large, args: masked, masked: true, asks: true, blind: true},
		"masked beside what is read":        {rule: large, args: `{"amount":9,"to":"[EMAIL_0a1b2c3d]"}`, masked: true},
		"a masked key":                      {rule: large, args: `{"[TEXT_0a1b2c3d]":1,"amount":9}`, masked: true, asks: true, blind: true},
		"masked, and cleared":               {rule: large, args: masked, masked: true, facts: Facts{Found: []record.Fact{{}}}, blind: true},
		"cleared against what is plain":     {rule: large, args: `{"amount":51}`, masked: true, facts: Facts{Found: []record.Fact{{}}}, asks: true},
	} {
		v := Decide(c.rule.List(), Call{Args: []byte(c.args), Masked: c.masked}, c.facts)
		if (v.Outcome() == "ask") != c.asks || (v.Outcome() == "deny") != c.denies || v.Blind != c.blind || c.asks && v.Rules[0].Role != c.rule.Role {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestEveryRuleThatHoldsApplies(t *testing.T) {
	rules := []graph.Approval{{When: "args.n > 1", Role: "a"}, {When: "args.n > 5", Role: "b"}, {Quorum: 2}}
	if got, want := Decide(rules, Call{Args: []byte(`{"n":2}`)}, Facts{}).Rules, []approval.Rule{{Role: "a", Why: "args.n > 1"}, {Quorum: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAGrantCoversOneCall(t *testing.T) {
	grant := approval.Request{Kind: approval.KindTool, Run: "r", Call: 3, Node: "pay", Tool: "refund", Args: []byte(`{"n":1}`)}
	grant.ID = grant.Identify("nonce")
	for name, change := range map[string]func(*record.ToolCall){
		"":                  func(*record.ToolCall) {},
		"another number":    func(c *record.ToolCall) { c.Call++ },
		"another node":      func(c *record.ToolCall) { c.Node = "other" },
		"another tool":      func(c *record.ToolCall) { c.Tool = "other" },
		"other arguments":   func(c *record.ToolCall) { c.Args = []byte(`{"n":2}`) },
		"a rewritten grant": func(c *record.ToolCall) { c.Args, c.Grant.Args = []byte(`{"n":2}`), []byte(`{"n":2}`) },
	} {
		cmd := record.ToolCall{Command: record.Command{Call: 3, Node: "pay"}, Tool: "refund", Args: grant.Args, Grant: new(grant)}
		if change(&cmd); Covers(cmd, "r", "nonce") != (name == "") || Covers(cmd, "other", "nonce") {
			t.Errorf("wrong for %q", name)
		}
	}
}

func TestAGrantStandsUntilItsDeadlineOrATighterRule(t *testing.T) {
	deadline := time.Unix(1e9, 0)
	vote := approval.Vote{Decision: approval.Decision{Answer: approval.Approve, By: "alice"}, At: deadline.Add(-time.Second)}
	g := approval.Request{Kind: approval.KindTool, ExpiresAt: &deadline, Approvals: []approval.Vote{vote}}
	for after, want := range map[time.Duration]bool{-time.Millisecond: true, time.Second: true, time.Minute: false} {
		if Stands(g, nil, deadline.Add(after)) != want {
			t.Errorf("%s after the deadline, it is not %v", after, want)
		}
	}
	if Stands(g, []approval.Rule{{Quorum: 2}}, vote.At) {
		t.Error("one approval stands under a quorum of two")
	}
}

func TestARuleThatCannotBeEvaluatedSaysSo(t *testing.T) {
	rules := []graph.Approval{{When: "args.country == 'KP'", Deny: "Sanctioned."}}
	for args, want := range map[string]string{`{"country":"KP"}`: "Sanctioned.", `{}`: "the rule cannot be evaluated on this call, and so holds: Sanctioned."} {
		if got := Decide(rules, Call{Args: []byte(args)}, Facts{}).Denied; got != want {
			t.Errorf("%s: got %q", args, got)
		}
	}
}

func TestAShareIsANumberThatIsNotNegativeInAGroupThatIgnoresSpelling(t *testing.T) {
	total := graph.Total{Of: "args.n", Per: "args.to"}
	for args, want := range map[string]string{
		`{"n":1.50,"to":" ACME\u200b  Ｌtd"}`: "1.5 acmeltd",
		`{"n":1e3,"to":12.0}`:                "1000 12",
		`{"n":-1,"to":"a"}`:                  "",
		`{"n":"5","to":"a"}`:                 "",
		`{"n":1e999999999,"to":"a"}`:         "",
		`{"N":900,"n":1,"to":"a"}`:           "",
		`{"n":1}`:                            "",
	} {
		got := ""
		if amount, per := (Call{Args: []byte(args)}).Share(total); amount != nil {
			got = string(Digits(amount)) + " " + per
		}
		if got != want {
			t.Errorf("%s: got %q", args, got)
		}
	}
}
