package simulate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// Command is a command in flight.
type Command struct {
	graph.Record `json:"-"`
	record.Command
	Tool string `json:"tool"`
	Func string `json:"func"`
}

// answers gives the event that answers each kind of command.
var answers = map[string]string{
	record.KindModelCall: record.KindModelReplied,
	record.KindToolCheck: record.KindToolChecked,
	record.KindToolCall:  record.KindToolReturned,
	record.KindFuncCall:  record.KindFuncReturned,
	record.KindEvaluate:  record.KindEvaluated,
}

var answerKinds = slices.Collect(maps.Values(answers))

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
		return r.Apply(record.KindEvaluated, r.vault.evaluate(Read[record.Evaluate](c.Record)))
	case record.KindToolCheck:
		call := Read[record.ToolCall](c.Record)
		return r.Apply(record.KindToolChecked, record.ToolChecked{Answer: record.Answer{Call: c.Call}, Verdict: r.verdict(c.Node, c.Tool, call.When, call.Args)})
	case record.KindModelCall:
		replies, turn := r.script.Replies[c.Node], Read[record.ModelCall](c.Record).Turn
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
	e.Call, e.Calls = c.Call, slices.Clone(e.Calls)
	for i, call := range e.Calls {
		e.Calls[i].ID, e.Calls[i].Args = cmp.Or(call.ID, fmt.Sprint("call_", i)), r.vault.admit(call.Args, false)
	}
	if e.Text != "" {
		e.Text = jsonv.Text(r.vault.admit(jsonv.Encode(e.Text), c.Hide))
	}
	e.Value = r.vault.admit(e.Value, c.Hide)
	return r.Apply(record.KindModelReplied, e)
}

// Return answers a tool or function call. As a worker does, it withholds a call
// that today's policy refuses, or wants a grant for.
func (r *Run) Return(c Command, e record.Returned) error {
	if c.Kind == record.KindFuncCall {
		var writes record.Values
		if json.Unmarshal(e.Value, &writes) == nil && writes != nil {
			noLog := Read[record.FuncCall](c.Record).NoLog
			for name, value := range writes {
				writes[name] = r.vault.admit(value, c.Hide || slices.Contains(noLog, name))
			}
			e.Value = jsonv.Encode(writes)
		}
	} else {
		call := Read[record.ToolCall](c.Record)
		if v := r.verdict(c.Node, c.Tool, "", call.Args); v.Refused != "" || v.Rule != nil && call.Grant == nil {
			e = record.Returned{Withheld: &v}
		}
		e.Value = r.vault.admit(e.Value, c.Hide)
	}
	e.Call = c.Call
	return r.Apply(answers[c.Kind], e)
}

// verdict holds a call against its schema, the pinned condition when, and today's policy.
func (r *Run) verdict(node, tool, when string, masked json.RawMessage) (v record.Verdict) {
	def := r.Today.GraphAt(node)
	args, _ := r.vault.restore(masked)
	if err := schema.Check(def.Tools[tool].Input, args); err != nil {
		return record.Verdict{Refused: "the arguments do not fit: " + err.Error()}
	}
	holds := func(condition string) bool {
		value, _ := expr.With(record.Values{"args": args})(expr.Bare(condition))
		return string(value) != "false"
	}
	v.When = when != "" && holds(when)
	if today := def.PolicyOf(tool).Approval; !today.Never && (today.When == "" || holds(today.When)) {
		rule := today.Rule()
		v.Rule = &rule
	}
	return v
}
