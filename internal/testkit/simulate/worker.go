package simulate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Command is a command in flight.
type Command struct {
	record.Record `json:"-"`
	Call          int    `json:"call"`
	Node          string `json:"node"`
	Hide          bool   `json:"hide"`
	Tool          string `json:"tool"`
	Func          string `json:"func"`
}

// Say is a scripted model's answer.
func Say(text string) record.ModelReplied {
	return record.ModelReplied{Provider: record.ProviderScripted, Text: text}
}

// Call is a scripted model's request for one tool call, with arguments as JSON.
func Call(tool, args string) record.ModelReplied {
	return record.ModelReplied{Provider: record.ProviderScripted, Calls: []record.Requested{{Name: tool, Args: json.RawMessage(args)}}}
}

// Return is a result, as JSON.
func Return(value string) record.Returned { return record.Returned{Value: json.RawMessage(value)} }

// Answer answers a command as a worker would, from the script.
func (r *Run) Answer(c Command) error {
	switch c.Kind {
	case record.KindEvaluate:
		return r.Apply(record.KindEvaluated, must(r.witness().Evaluate(ctx, record.Read[record.Evaluate](c.Record))))
	case record.KindToolCheck:
		return r.Apply(record.KindToolChecked, record.ToolChecked{Answer: record.Answer{Call: c.Call}, Verdict: r.verdict(r.witness(), record.Read[record.ToolCall](c.Record))})
	case record.KindReply:
		return r.Apply(record.KindReplied, record.Replied{Answer: record.Answer{Call: c.Call}})
	case record.KindModelCall:
		replies, turn := r.script.Replies[c.Node], record.Read[record.ModelCall](c.Record).Turn
		if turn >= len(replies) {
			return fmt.Errorf("the script has no reply %d for node %s", turn+1, c.Node)
		}
		return r.Reply(c, replies[turn])
	}
	name := c.Tool + c.Func
	results := r.script.Results[name]
	if len(results) == 0 {
		return fmt.Errorf("the script has no result for %s", name)
	}
	r.played["result of "+name]++
	return r.Return(c, results[min(r.played["result of "+name], len(results))-1])
}

// Reply answers a model call. A call with no ID gets one by its place in the reply.
func (r *Run) Reply(c Command, e record.ModelReplied) error {
	w := r.witness()
	written := func(value json.RawMessage) json.RawMessage {
		masked, _, err := w.Written(ctx, value, c.Hide)
		return must(masked, err)
	}
	said := record.Read[record.ModelCall](c.Record).Said
	for _, m := range said.Messages {
		r.Prompts[c.Seq] = append(r.Prompts[c.Seq], r.Prompt(m.Text, m.For != ""))
	}
	e.Call, e.Calls, e.Saw = c.Call, slices.Clone(e.Calls), must(w.Sent(ctx, said, nil))
	for i, call := range e.Calls {
		e.Calls[i].ID, e.Calls[i].Args = cmp.Or(call.ID, fmt.Sprint("call_", i)), must(mask.In(ctx, w.Boundary, call.Args, mask.Source{Model: true}))
	}
	if e.Text != "" {
		e.Text = jsonv.Text(written(jsonv.Encode(e.Text)))
	}
	if len(e.Value) > 0 {
		e.Value = written(e.Value)
	}
	return r.Apply(record.KindModelReplied, e)
}

// Return answers a tool or function call. As a worker does, it withholds a call
// that today's policy refuses, or for which it has no grant that stands.
func (r *Run) Return(c Command, e record.Returned) error {
	w, call := r.witness(), record.Read[record.ToolCall](c.Record)
	if c.Kind == record.KindToolCall {
		v, args := r.check(w, call)
		allowed := v.Rule == nil
		if call.Grant != nil {
			allowed = policy.Covers(call, r.script.Run, nonce(r.script.Run)) && policy.Stands(*call.Grant, v.Rules(), r.Now)
		}
		if v.Refused+v.Denied != "" || !allowed {
			e = record.Returned{Withheld: &v}
		} else if e.Withheld == nil {
			e.Kept, r.Sent[c.Seq] = must(w.Kept(ctx, call.Args, args)), args
		}
	}
	var err error
	switch e.Call = c.Call; {
	case len(e.Value) == 0:
	case c.Kind == record.KindFuncCall:
		e.Value, err = w.Writes(ctx, e.Value, c.Hide, record.Read[record.FuncCall](c.Record).NoLog)
	default:
		e.Value, err = w.Result(ctx, call, r.Machine.Output(c.Call), e.Value, e.Status != "")
	}
	if err != nil {
		e.Answer = must(w.Answer(ctx, c.Call, err))
	}
	return r.Apply(c.Kind.Answer(), e)
}

// verdict holds a call against today's graph.
func (r *Run) verdict(w witness.Witness, call record.ToolCall) record.Verdict {
	v, _ := r.check(w, call)
	return v
}

// check also returns the arguments as the tool gets them.
func (r *Run) check(w witness.Witness, call record.ToolCall) (record.Verdict, json.RawMessage) {
	def := r.Today.GraphAt(call.Node)
	today := witness.Terms{Policy: def.PolicyOf(call.Tool)}
	v, args, err := w.Check(ctx, call, def.Tools[call.Tool].Input, today)
	if err == nil {
		v.Subject, err = w.Subject(ctx, call, today)
	}
	return must(v, err), args
}
