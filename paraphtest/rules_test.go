package paraphtest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/paraphtest"
	"github.com/paraph-go/paraph/replay"
)

const payables = `
name: payables
channels: {reply: {type: string}, story: {type: array}}
models: {default: {provider: openai, model: any}}
tools:
  vendor: {func: vendor, approval: never}
  pay:
    func: pay
    subject: "Pay {{ args.vendor }} {{ args.amount }} for {{ run.startedBy }}"
    approval:
      - {when: "args.country in ['IR', 'KP']", deny: Sanctioned country.}
      - {when: "args.amount >= 500", role: [finance, cfo]}
      - {when: "args.amount > 10000", role: finance, quorum: 2}
      - {when: "!run.calls.vendor.exists(c, c.result.iban == args.iban)", role: treasury, why: New bank details.}
      - {total: {of: args.amount, per: args.vendor, within: 24h, over: 1000}, role: finance}
      - {total: {per: args.invoice, over: 1}, deny: Paid already.}
start: clerk
nodes:
  clerk: {agent: {prompt: Pay., tools: [vendor, pay], output: reply}, next: tell}
  tell: {set: {story: "{{ run.calls.pay.map(c, c.status + ' ' + string(c.args.amount) + ' ' + c.by) }}"}}
`

const ourIBAN, otherIBAN = "DE89370400440532013000", "GB33BUKB20201555555555"

type payment struct {
	Vendor  string  `json:"vendor"`
	Invoice string  `json:"invoice"`
	Amount  float64 `json:"amount"`
	IBAN    string  `json:"iban"`
	Country string  `json:"country"`
}

func bill(invoice string, amount float64) payment {
	return payment{"ap@acme.example", invoice, amount, ourIBAN, "DE"}
}

func parse(t *testing.T, source string) *graph.Definition {
	t.Helper()
	def, err := graph.Parse("rules.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// paying has an agent look the vendor up, and then ask for each turn's payments at once.
func paying(t *testing.T, turns [][]payment, decisions ...paraphtest.Decision) *paraphtest.Result {
	t.Helper()
	replies := []paraphtest.Reply{paraphtest.Call("vendor", struct{}{})}
	for _, turn := range turns {
		reply := paraphtest.Reply{Text: "This one is due."}
		for _, p := range turn {
			reply.Calls = append(reply.Calls, paraphtest.ToolCall{Tool: "pay", Args: p})
		}
		replies = append(replies, reply)
	}
	return paraphtest.Run(t, paraph.App{Graphs: []*graph.Definition{parse(t, payables)}, Tools: map[string]paraph.Tool{
		"vendor": paraph.NewTool("", func(context.Context, struct{}) (map[string]string, error) {
			return map[string]string{"iban": ourIBAN, "notes": filler}, nil
		}),
		"pay": paraph.NewTool("", func(_ context.Context, p payment) (string, error) {
			if p.Country == "offline" {
				return "", paraph.ErrNotSent
			}
			return "paid", nil
		}),
	}}, paraphtest.Case{
		Script:    paraphtest.Script{"clerk": append(replies, paraphtest.Say("Done."))},
		Approvers: map[string][]string{"fay": {"finance"}, "finn": {"finance", "treasury"}, "cleo": {"cfo"}, "tom": {"treasury"}},
		Decisions: decisions,
	})
}

func TestRulesOfAFinanceDepartment(t *testing.T) {
	with := func(p payment, change func(*payment)) payment { change(&p); return p }
	approve := paraphtest.Approve
	for name, c := range map[string]struct {
		pays      []payment
		decisions []paraphtest.Decision
		want      []string
	}{
		"small":        {[]payment{bill("1", 499)}, nil, []string{"ok 499 "}},
		"any of roles": {[]payment{bill("1", 500)}, []paraphtest.Decision{approve("cleo")}, []string{"ok 500 cleo"}},
		"two tiers":    {[]payment{bill("1", 20000)}, []paraphtest.Decision{approve("cleo"), approve("fay"), approve("finn")}, []string{"ok 20000 finn"}},
		"one person for two rules": {
			[]payment{with(bill("1", 600), func(p *payment) { p.IBAN = otherIBAN })}, []paraphtest.Decision{approve("finn")}, []string{"ok 600 finn"}},
		"a denial wins": {[]payment{with(bill("1", 600), func(p *payment) { p.Country = "KP" })}, nil, []string{"denied 600 "}},
		"split": {
			[]payment{bill("1", 400), bill("2", 400), with(bill("3", 400), func(p *payment) { p.Vendor = "AP@Acme.example" }), bill("4", 200)},
			[]paraphtest.Decision{paraphtest.Reject("fay", "")}, []string{"ok 400 ", "ok 400 ", "rejected 400 fay", "ok 200 "}},
		"twice": {[]payment{bill("inv 1", 5), bill("INV1", 6)}, nil, []string{"ok 5 ", "denied 6 "}},
		"again after it was not sent": {
			[]payment{with(bill("1", 5), func(p *payment) { p.Country = "offline" }), bill("1", 5)}, nil, []string{"failed 5 ", "ok 5 "}},
		"negative": {[]payment{bill("1", -5)}, []paraphtest.Decision{paraphtest.Reject("fay", "")}, []string{"rejected -5 fay"}},
		"edited": {
			[]payment{bill("1", 600)}, []paraphtest.Decision{{Answer: approval.Approve, By: "fay", Args: bill("1", 550)}}, []string{"ok 550 fay"}},
	} {
		t.Run(name, func(t *testing.T) {
			var turns [][]payment
			for _, p := range c.pays {
				turns = append(turns, []payment{p})
			}
			r := paying(t, turns, c.decisions...)
			if wantValue(t, r, "story", c.want); strings.Contains(string(r.Capsule), "acme.example") {
				t.Error("the capsule holds the vendor's address")
			}
		})
	}
}

func TestCallsAtOnceNeverPassATotalUnasked(t *testing.T) {
	var turn []payment
	for i := range 12 {
		turn = append(turn, bill(fmt.Sprint(i), 300))
	}
	r := paying(t, [][]payment{turn})
	if len(r.Effects) != 1+3 || len(r.Pending) != 9 {
		t.Fatalf("%d effects and %d requests", len(r.Effects), len(r.Pending))
	}
	q := r.Pending[0]
	if q.Subject != "Pay ap@acme.example 300 for starter" || q.Said != "This one is due." || len(q.Reasons) != 1 ||
		q.Reasons[0].Total.Before != "900" || len(q.Reasons[0].Total.Latest) != 3 || q.Reasons[0].Role != "finance" {
		t.Errorf("the request is %+v", q)
	}
}

func TestAnApprovalThatWaitedIsDeniedIfItsInvoiceHasSinceBeenPaid(t *testing.T) {
	r := paying(t, [][]payment{{bill("1", 500), bill("1", 501)}}, paraphtest.Approve("fay"), paraphtest.Approve("fay"))
	wantValue(t, r, "story", []string{"ok 500 fay", "denied 501 fay"})
}

func TestAnEditCannotLeadToADeniedCall(t *testing.T) {
	edit := bill("1", 600)
	edit.Country = "IR"
	r := paying(t, [][]payment{{bill("1", 600)}}, paraphtest.Decision{Answer: approval.Approve, By: "fay", Args: edit})
	if len(r.Refused) != 1 || !strings.Contains(r.Refused[0].Message, "Sanctioned") || len(r.Pending) != 1 {
		t.Errorf("refused %v, and %d wait", r.Refused, len(r.Pending))
	}
}

func TestADeniedToolNodeTakesOnReject(t *testing.T) {
	for handler, want := range map[string]error{", onReject: end": nil, "": approval.ErrNotGranted} {
		def := parse(t, `{name: g, tools: {t: {exec: ["false"], approval: {deny: Not today.}}}, start: n, nodes: {n: {tool: {name: t`+handler+`}}}}`)
		if r := paraphtest.Run(t, paraph.App{Graphs: []*graph.Definition{def}}, paraphtest.Case{Stubs: map[string]paraph.Tool{"t": stubs["notify"]}}); !errors.Is(r.Err, want) || len(r.Effects)+len(r.Requests) > 0 {
			t.Errorf("%q: %v, with effects %v", handler, r.Err, r.Effects)
		}
	}
}

func TestReplaySaysWhichCallsOtherRulesWouldTreatOtherwise(t *testing.T) {
	r := paying(t, [][]payment{{bill("1", 100)}, {bill("2", 300)}, {bill("3", 450)}})
	for edit, want := range map[[2]string]string{
		{"Sanctioned", "Barred"}:    "",
		{">= 500", ">= 400"}:        "450: ask one person with the role finance or cfo;",
		{"over: 1000", "over: 350"}: "300: ask one person with the role finance;450: ask one person with the role finance;",
		{"24h", "48h"}:              "100: unknown;300: unknown;450: unknown;",
	} {
		report, err := replay.Against(r.Evidence, parse(t, strings.Replace(payables, edit[0], edit[1], 1)))
		got := ""
		for _, c := range report.Changes {
			got += string(c.Args[len(`{"amount":`):][:3]) + ": " + c.Now + ";"
		}
		if err != nil || got != want {
			t.Errorf("%v: got %q, %v", edit, got, err)
		}
	}
}

func TestACallThatWasWithdrawnIsNotOK(t *testing.T) {
	def := parse(t, `{name: g, channels: {seen: {type: array}}, tools: {check: {exec: [x]}}, start: both, nodes: {
  both: {parallel: [ask, fail], onError: look}, ask: {tool: {name: check}}, fail: {graph: {definition: {name: i, channels: {n: {type: any}},
    tools: {t: {exec: [x], approval: never}}, start: a, nodes: {a: {tool: {name: t}, next: b}, b: {set: {n: "{{ 1 / 0 }}"}}}}}},
  look: {set: {seen: "{{ run.calls.check.map(c, c.status) }}"}}}}`)
	stub := stubs["notify"]
	r := paraphtest.Run(t, paraph.App{Graphs: []*graph.Definition{def}}, paraphtest.Case{Stubs: map[string]paraph.Tool{"check": stub, "t": stub}})
	wantValue(t, r, "seen", []string{"failed"})
}
