package witness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

var ctx = context.Background()

const secret = "ghp_" + "k3Vq8ZrT1mXw5LbN7cYd2HfJ9sPa4GuE6oRi"

// run holds masked values, which a test's JSON names as $mail, $other, $token, $pin and $holders.
type run struct {
	witness.Witness
	t      *testing.T
	values record.Values
}

func newRun(t *testing.T) run {
	vault := mask.NewVault(mask.Scratch{}, "run-1", make([]byte, 32))
	w := witness.Witness{Boundary: mask.New(vault, mask.Config{NoLog: true, Memory: new(mask.Memory)})}
	values, err := w.Channels(ctx, record.Values{
		"mail": []byte(`"ada@shop.example"`), "other": []byte(`"bob@shop.example"`), "token": []byte(`"` + secret + `"`),
		"pin": []byte(`"qwxyz"`), "holders": []byte(`{"lovelace":5}`),
	}, []string{"pin", "holders"})
	if err != nil {
		t.Fatal(err)
	}
	return run{w, t, values}
}

func (r run) json(text string) json.RawMessage {
	return regexp.MustCompile(`\$\w+`).ReplaceAllFunc([]byte(text), func(name []byte) []byte { return r.values[string(name[1:])] })
}

func (r run) restored(masked json.RawMessage) string {
	value, err := mask.Out(ctx, r.Boundary, masked, mask.Worker)
	if err != nil {
		r.t.Fatal(err)
	}
	return string(value)
}

func TestCheck(t *testing.T) {
	const input = `{"type":"object","properties":{"n":{"type":"number"},"data":{"additionalProperties":{"type":"string"}}}}`
	for name, c := range map[string]struct {
		args, when    string
		reveal        []string
		model, asks   bool
		gets, refused string
	}{
		"personal data":            {args: `{"to":$mail}`, model: true, gets: `{"to":"ada@shop.example"}`},
		"reveal nothing":           {args: `{"to":$mail}`, model: true, reveal: []string{}, gets: `{"to":$mail}`},
		"the graph's secret":       {args: `{"key":$token}`, gets: `{"key":"` + secret + `"}`},
		"a model's secret":         {args: `{"key":$token}`, model: true, refused: "takes one from a model"},
		"reveal secrets":           {args: `{"key":$token}`, model: true, reveal: []string{"secrets"}, gets: `{"key":"` + secret + `"}`},
		"no object":                {args: `[1]`, refused: "must be an object"},
		"a misfit":                 {args: `{"n":"one"}`, refused: "string"},
		"a misfit with noLog keys": {args: `{"data":$holders}`, refused: "do not fit the tool's schema"},
		"a false rule":             {args: `{"n":50}`, when: "args.n > 50"},
		"a true rule":              {args: `{"n":50.01}`, when: "args.n > 50", asks: true},
		"a rule that fails":        {args: `{"to":"x"}`, when: "int(args.to) > 50", asks: true},
		"a key in another case":    {args: `{"N":900,"n":1}`, when: "args.n > 50", asks: true},
		"true of a masked value":   {args: `{"to":$mail}`, when: "args.to.endsWith('.example')", asks: true},
		"false of a masked value":  {args: `{"to":$mail}`, when: "!args.to.endsWith('.example')"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t)
			cmd := record.ToolCall{Args: r.json(c.args), FromModel: c.model, When: c.when}
			v, args, err := r.Check(ctx, cmd, []byte(input), witness.Terms{Policy: graph.Policy{Reveal: c.reveal, Approval: graph.Approval{When: c.when}}})
			switch {
			case err != nil, (v.Refused == "") != (c.refused == ""), !strings.Contains(v.Refused, c.refused), strings.Contains(v.Refused, "lovelace"):
				t.Errorf("refused with %q (%v), want %q", v.Refused, err, c.refused)
			case c.when != "" && (v.Rule != nil != c.asks || v.When != c.asks):
				t.Errorf("the verdict is %+v, want asks: %t", v, c.asks)
			case (c.gets != "" || c.refused != "") && string(args) != string(r.json(c.gets)):
				t.Errorf("the tool gets %s, want %s", args, r.json(c.gets))
			}
		})
	}
}

func TestEdit(t *testing.T) {
	all, amount := approval.Editable{All: true}, approval.Editable{Args: []string{"n"}}
	for name, c := range map[string]struct {
		may                         approval.Editable
		asked, typed, want, refused string
	}{
		"not editable":           {asked: `{"n":1}`, typed: `{"n":2}`, refused: "cannot be edited"},
		"no object":              {may: all, asked: `{"n":1}`, typed: `2`, refused: "JSON object"},
		"another argument":       {may: amount, asked: `{"n":1,"to":"a"}`, typed: `{"n":1,"to":"b"}`, refused: "only n"},
		"a placeholder kept":     {may: amount, asked: `{"n":1,"to":$mail}`, typed: `{"n":2,"to":$mail}`, want: `{"n":2,"to":"ada@shop.example"}`},
		"a value left as shown":  {may: amount, asked: `{"n":1,"to":$mail}`, typed: `{"n":2,"to":"ada@shop.example"}`, want: `{"n":2,"to":"ada@shop.example"}`},
		"a new value":            {may: all, asked: `{"to":$mail}`, typed: `{"to":"eve@shop.example"}`, want: `{"to":"eve@shop.example"}`},
		"a value of no kind":     {may: all, asked: `{"to":[{"id":$mail}]}`, typed: `{"to":[{"id":43817260}]}`, want: `{"to":[{"id":43817260}]}`},
		"a noLog value replaced": {may: all, asked: `{"code":$pin}`, typed: `{"code":"zyxwq"}`, want: `{"code":"zyxwq"}`},
		"a foreign placeholder":  {may: all, asked: `{"to":$mail}`, typed: `{"to":$other}`, refused: "placeholder that it cannot"},
		"a noLog value moved":    {may: all, asked: `{"code":$pin}`, typed: `{"note":$pin}`, refused: "placeholder that it cannot"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t)
			edited, err := r.Edit(ctx, c.may, r.json(c.asked), r.json(c.typed))
			if c.refused != "" && !strings.Contains(fmt.Sprint(err), c.refused) {
				t.Errorf("got %v, want %q", err, c.refused)
			} else if c.refused == "" && (err != nil || r.restored(edited) != c.want || len(placeholder.All(string(edited))) != 1) {
				t.Errorf("got %s (%v), want %s with one value masked", edited, err, c.want)
			}
		})
	}
}

func TestEvaluate(t *testing.T) {
	for _, c := range []struct {
		op, source, want, fails string
		masked                  bool
	}{
		{op: record.OpCondition, source: "pin == 'qwxyz'", want: "true"},
		{op: record.OpCondition, source: "mail", fails: "not boolean"},
		{op: record.OpValue, source: "size(mail)", want: "16"},
		{op: record.OpValue, source: "size(pin)", want: "5", masked: true},
		{op: record.OpValue, source: "mail.split('@')[0]", want: `"ada"`, masked: true},
		{op: record.OpValue, source: "token.substring(4, 12)", want: `"k3Vq8ZrT"`, masked: true},
		{op: record.OpValue, source: "holders[mail]", fails: "key"},
		{op: record.OpItems, source: "[mail, other]", want: `["ada@shop.example","bob@shop.example"]`, masked: true},
		{op: record.OpItems, source: "mail", fails: "needs an array"},
	} {
		t.Run(c.op+" "+c.source, func(t *testing.T) {
			r := newRun(t)
			switch e, err := r.Evaluate(ctx, record.Evaluate{Op: c.op, Source: c.source, Vars: r.values}); {
			case err != nil, (e.Failure == nil) != (c.fails == ""):
				t.Errorf("got %v and %v, want the failure %q", err, e.Failure, c.fails)
			case e.Failure != nil && (!strings.Contains(e.Failure.Message, c.fails) || strings.Contains(e.Failure.Message, "ada@")):
				t.Errorf("the failure is %q, want %q and no address", e.Failure.Message, c.fails)
			case e.Failure == nil && (r.restored(e.Value) != c.want || placeholder.In(e.Value) != c.masked):
				t.Errorf("got %s for %s, want %s, masked: %t", e.Value, r.restored(e.Value), c.want, c.masked)
			}
		})
	}
}

func TestALaterRuleOnCallsThatTheRunDidNotKeepHolds(t *testing.T) {
	today := witness.Terms{Policy: graph.Policy{Approval: graph.Approval{When: "size(run.calls.?pay.orValue([])) > 0"}}}
	w := witness.Witness{Boundary: mask.New(mask.NewVault(mask.Scratch{}, "r", make([]byte, 32)), mask.Config{})}
	for run, asks := range map[string]bool{`{"calls":{}}`: true, `{"calls":{"pay":[]}}`: false} {
		if v, err := w.Weigh(t.Context(), record.ToolCall{Args: []byte(`{}`), Run: []byte(run)}, today); err != nil || (v.Rule != nil) != asks {
			t.Errorf("%s: %+v, %v", run, v, err)
		}
	}
}

func TestAQuestionLabelsEachPartOfItsAnswer(t *testing.T) {
	for answer, values := range map[string]int{
		`43817206`: 1, `["43817206","43817207"]`: 2, `{"sum":80,"to":"43817206"}`: 1, `{}`: 0,
		`{"day":14,"month":3,"year":1985}`: 3,
	} {
		r, d := newRun(t), approval.Decision{Value: []byte(answer)}
		q := record.Opened{Request: approval.Request{Subject: "Your account numbers and date of birth?"}}
		if err := r.Details(ctx, q, machine.Setting{Output: "reply"}, &d); err != nil || len(placeholder.All(string(d.Value))) != values || r.restored(d.Value) != answer {
			t.Errorf("%s became %s (%v), want %d values masked", answer, d.Value, err, values)
		}
	}
}

func TestAReasonDoesNotGiveItsAnswerAway(t *testing.T) {
	d := approval.Decision{Value: []byte(`"43817206"`), Reason: "typed 43817206"}
	q := record.Opened{Request: approval.Request{Subject: "Your account number?"}}
	if err := newRun(t).Details(ctx, q, machine.Setting{}, &d); err != nil || !strings.HasPrefix(d.Reason, "typed [BANK_") {
		t.Errorf("the reason is %q (%v)", d.Reason, err)
	}
}

func TestAnEditMasksNothingThatOnlyMovedOrIsAPlainWord(t *testing.T) {
	for asked, typed := range map[string]string{`{"argv":[$token,"--verbose"]}`: `{"argv":["--verbose"]}`, `{"key":$token}`: `{"key":"default"}`} {
		r := newRun(t)
		if edited, err := r.Edit(ctx, approval.Editable{All: true}, r.json(asked), []byte(typed)); err != nil || string(edited) != typed {
			t.Errorf("got %s (%v), want %s", edited, err, typed)
		}
	}
}
