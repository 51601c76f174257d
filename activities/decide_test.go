package activities

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// request is what the Machine opens for a call.
func (d *desk) request(cmd record.ToolCall) record.Opened {
	v := record.Read[record.ToolChecked](record.Record{Data: must(d.tools.check(d.ctx, d.job(cmd))).Event})
	q := approval.Request{
		Run: d.run.row.ID, Node: cmd.Node, Kind: approval.KindTool, StartedBy: "sam", Tool: cmd.Tool, Args: cmd.Args, Quorum: 1,
		OpenedAt: time.Now(), Call: cmd.Call, Binding: v.Binding, Editable: v.Editable,
	}
	q.ID = q.Identify(d.run.nonce())
	return record.Opened{Request: q}
}

func (d *desk) decide(q record.Opened, fields string) wire.Judged {
	return must(d.judge.decide(d.ctx, wire.Deciding{Scope: d.scope, Opened: q, Signal: fmt.Appendf(nil, `{"request":%q,%s}`, q.ID, fields)}))
}

const alice = `"by":"alice","decision":"approve"`

func TestAGrantAllowsOnlyItsOwnCall(t *testing.T) {
	for name, spoil := range map[string]func(*desk, *record.ToolCall){
		"":                    func(*desk, *record.ToolCall) {},
		"no grant":            func(_ *desk, c *record.ToolCall) { c.Grant = nil },
		"no approval":         func(_ *desk, c *record.ToolCall) { c.Grant.Approvals = nil },
		"another's approval":  func(_ *desk, c *record.ToolCall) { c.Grant.Approvals[0].Request += "0" },
		"another call":        func(_ *desk, c *record.ToolCall) { c.Call++ },
		"other arguments":     func(_ *desk, c *record.ToolCall) { c.Args = json.RawMessage(`{"amount":81}`) },
		"a rewritten grant":   func(_ *desk, c *record.ToolCall) { c.Call++; c.Grant.Call++ },
		"another destination": func(d *desk, _ *record.ToolCall) { d.serve(strings.Replace(shop(""), "func: pay", "func: book", 1)) },
		"a schema that it no longer fits": func(d *desk, _ *record.ToolCall) {
			d.serve(strings.Replace(shop(""), "integer", "string", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, cmd := newDesk(t, shop("")), payment()
			q := d.request(cmd)
			q.Approvals = []approval.Vote{d.decide(q, alice).Decided.Vote}
			cmd.Grant = &q.Request
			if spoil(d, &cmd); name == "" {
				d.want(d.call(d.job(cmd)), "answer", 1)
			} else {
				d.want(d.call(d.job(cmd)), "withheld", 0)
			}
		})
	}
}

func TestWhatTheJudgeRefuses(t *testing.T) {
	today := func(source string) func(*desk, *record.Opened) {
		return func(d *desk, _ *record.Opened) { d.serve(source) }
	}
	for name, c := range map[string]struct {
		signal, says string
		before       func(*desk, *record.Opened)
	}{
		"an approval":          {signal: alice + `,"reason":"ada@example.com agrees"`},
		"an edit":              {signal: alice + `,"args":{"amount":5}`},
		"the starter":          {signal: `"by":"Sam","decision":"approve"`, says: "their own request"},
		"an outcome's answer":  {signal: `"by":"alice","decision":"happened"`, says: "asks for permission"},
		"an edit that misfits": {signal: alice + `,"args":{"amount":"all"}`, says: "do not fit"},
		"no edits today":       {alice + `,"args":{"amount":5}`, "cannot be edited", today(shop(""))},
		"fewer edits today":    {alice + `,"args":{"amount":5}`, "only note", today(strings.Replace(shop("editable: [note]"), "{amount:", "{note: {}, amount:", 1))},
		"a later tool is gone": {alice, "the tool book", today(strings.NewReplacer("book: {func", "file: {func", "name: book", "name: file").Replace(shop("")))},
		"the roster is gone":   {alice, "started under a roster", func(d *desk, _ *record.Opened) { d.scope.Roster = true }},
		"a call that has since returned": {`"by":"alice","decision":"not-happened"`, "it did happen", func(d *desk, q *record.Opened) {
			d.serve(shop("approval: never"))
			d.call(d.job(payment()))
			q.Kind, q.Interrupted = approval.KindOutcome, 1
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, shop("editable: true"))
			q := d.request(payment())
			if c.before != nil {
				c.before(d, &q)
			}
			switch j := d.decide(q, c.signal); {
			case c.says == "" && (j.Refusal != nil || j.Decided.By != "alice" || strings.Contains(j.Decided.Reason, "ada@")):
				t.Errorf("got %+v and %+v, want alice's decision, masked", j.Refusal, j.Decided)
			case c.says != "" && (j.Decided != nil || !strings.Contains(j.Refusal.Message, c.says)):
				t.Errorf("got %+v, want a refusal with %q", j.Refusal, c.says)
			}
		})
	}
}
