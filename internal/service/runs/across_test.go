package runs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/ledger"
)

func payments(name string) *graph.Definition {
	return must(graph.Parse("g.yaml", []byte(`{name: `+name+`, channels: {note: {type: string}, scan: {type: file}}, models: {default: {provider: openai, model: m}},
  tools: {pay: {exec: [pay], approval: {when: "args.amount > 100"}}}, start: clerk, nodes: {clerk: {agent: {prompt: "{{ note }}", tools: [pay]}}}}`)))
}

// payment has an agent pay someone, with alice's approval unless it is to wait.
func payment(id, to string, amount int, waits bool) simulate.Script {
	first, last := simulate.Call("pay", fmt.Sprintf(`{"amount": %d, "to": %q}`, amount, to)), simulate.Say("Paid.")
	first.Model, first.Spent = "small", record.Spent{Input: 100, Output: 10, Cached: 40, Cost: 0.1}
	last.Model, last.Spent = "large", record.Spent{Input: 200, Output: 20, Reasoning: 5}
	s := simulate.Script{
		Run: id, Input: fmt.Sprintf(`{"note": "Pay %s."}`, to),
		Replies: map[string][]record.ModelReplied{"clerk": {first, last}}, Results: map[string][]record.Returned{"pay": {simulate.Return(`{"paid": true}`)}},
	}
	if !waits {
		s.Decisions = map[string][]approval.Vote{"clerk": {simulate.Approve("alice")}}
	}
	return s
}

func day(month time.Month, day int) time.Time {
	return time.Date(2026, month, day, 12, 0, 0, 0, time.UTC)
}

// quarters has runs on both sides of the first quarter of 2026, of which "late" joined the log after a later one.
func quarters(t *testing.T) (*home.Home, runs.Selection) {
	h, pay := newHome(t), payments("pay")
	store(h, pay, day(0, 31), payment("before", mail, 500, false))
	store(h, pay, day(1, 1), payment("small", mail, 80, false))
	store(h, payments("other"), day(2, 1), payment("other", "bo@shop.example", 900, false))
	store(h, pay, day(3, 1), payment("open", mail, 700, true))
	store(h, pay, day(4, 1), payment("early", mail, 600, false))
	store(h, pay, day(3, 31), payment("late", mail, 20_000, false))
	store(h, pay, day(5, 1), payment("after", mail, 300, false))
	return h, must(runs.ParseSelection("2026-01-01", " 2026-03-31", "", time.UTC))
}

func TestCallsAreSelected(t *testing.T) {
	h, q1 := quarters(t)
	l, pay := runs.Ledger{Home: h}, q1
	pay.Graph = "pay"
	for want, q := range map[string]runs.CallQuery{
		"late:ok[alice] open:waiting[] other:ok[alice] small:ok[]": {Selection: q1, Tool: "pay"},
		"late:ok[alice] open:waiting[]":                            {Selection: pay, Where: "args.amount > 100"},
		"other:ok[alice]":                                          {Where: "args.to == 'bo@shop.example' && 'alice' in by"},
		"small:ok[]":                                               {Where: "size(by) == 0 && status == 'ok'"},
		"":                                                         {Tool: "pa"},
		"4 undecided":                                              {Selection: q1, Where: "args.amuont > 1"},
	} {
		var got []string
		q.To = mask.Person
		passed := must(l.Calls(ctx, q, func(c runs.Call) error {
			if got = append(got, fmt.Sprint(c.Run, ":", c.Status, c.By)); !strings.Contains(string(c.Args), "@shop.example") {
				t.Errorf("the arguments are %s", c.Args)
			}
			return nil
		}))
		if passed.Undecided > 0 {
			got = append(got, fmt.Sprint(passed.Undecided, " undecided"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", q, got, want)
		}
	}
	if err := (runs.CallQuery{Where: "amount > 1"}).Check(); err == nil || !strings.Contains(err.Error(), "args.amount") {
		t.Errorf("got %v", err)
	}
}

func TestUsageIsSummed(t *testing.T) {
	h, q1 := quarters(t)
	for by, want := range map[string]string{
		"model": "[{{  large} 3 3 600 60 0 15 0 660} {{  small} 4 4 400 40 160 0 0.4 0}]",
		"graph": "[{{other  } 1 2 300 30 40 5 0.1 220} {{pay  } 3 5 700 70 120 10 0.3 440}]",
	} {
		if rows, _, err := (runs.Ledger{Home: h}).Usage(ctx, q1, []string{by}); err != nil || fmt.Sprint(rows) != want {
			t.Errorf("by %s: %v, %v", by, rows, err)
		}
	}
}

func TestWhoHoldsAPersonsValue(t *testing.T) {
	h, def := newHome(t), payments("pay")
	for id, input := range map[string]string{
		"masked":       `{"note": "From ZED@shop.example"}`,
		"in-file":      `{"scan": {"name": "a.pdf", "base64": "JVBERi0xLjcK/wAgemVkQHNob3AuZXhhbXBsZSA="}}`,
		"in-large":     `{"note": "` + strings.Repeat("and so on ", 5000) + `zed@shop.example, customer K-77310"}`,
		"for-ola-berg": `{}`,
		"another":      `{"note": "From a.zed@shop.example"}`,
	} {
		s := payment(id, mail, 500, false)
		s.Input = input
		store(h, def, day(1, 1), s)
	}
	store(h, def, day(1, 2), payment("open", "zed@shop.example", 500, true))
	for value, want := range map[string]string{
		"zed@shop.example": "{[masked in-large in-file] [open] [] [] []}",
		"k 77310":          "{[in-large] [] [in-large] [] []}",
		"Ola Berg":         "{[for-ola-berg] [] [for-ola-berg] [] [for-ola-berg]}",
		"alice":            "{[] [] [] [] []}", // an approver's name stays
	} {
		if got := fmt.Sprint(must(runs.Ledger{Home: h}.Find(ctx, must(runs.NewErasure(value, "dana", ""))))); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
	if _, err := runs.NewErasure("K-77310", "dana", "asked by k-77310"); err == nil {
		t.Error("a reason may name the person")
	}
}

func TestAValueThatOnlyARetrysCopyOfAConversationHoldsIsFound(t *testing.T) {
	h := newHome(t)
	for id, text := range map[string]string{"heir": "Customer\nK-77310", "another": "Customer\nK-773101"} {
		row := must(h.Store.Create(ctx, ledger.Run{ID: id, Owner: "worker", Key: must(h.Keys.NewRunKey(id))}))
		turns := []map[string]string{{"call": string(jsonv.Encode(map[string]string{"text": text}))}}
		must(0, must(h.Keys.Vault(h.Store, row)).PutNote(ctx, "talk/failed/1", jsonv.Encode(turns)))
	}
	if got := fmt.Sprint(must(runs.Ledger{Home: h}.Find(ctx, must(runs.NewErasure("K-77310", "dana", ""))))); got != "{[] [heir] [] [] []}" {
		t.Errorf("got %s", got)
	}
}

func TestAFirstTotalCountsTheCallsOfARunWhosePersonWasErased(t *testing.T) {
	h := newHome(t)
	store(h, payments("pay"), day(1, 1), payment("paid", mail, 80, false))
	must(0, h.Store.(ledger.Forgetter).Forget(ctx, placeholder.Large, []ledger.Forgetting{{Run: "paid", Notice: []byte("notice")}}))
	book := tally.Book{Store: h.Store, Keys: h.Keys, Tool: "pay/pay", Run: "next"}
	total := must(book.Count(ctx, graph.Total{Of: "args.amount", Over: new(100.0)}, policy.Call{Args: []byte(`{"amount":30}`)}, false))
	if !total.Over || total.Before != "80" {
		t.Errorf("got %+v", total)
	}
}
