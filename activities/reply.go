package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// listener takes in what a model says.
type listener struct{ *run }

// hear masks a model's reply into e. With hide, its answer is bound for a noLog channel.
func (r listener) hear(ctx context.Context, talk conversation, reply model.Reply, hide bool, e *record.ModelReplied) (err error) {
	hide = hide || talk.tainted
	if e.Model, err = r.Message(ctx, cmp.Or(reply.Model, e.Model)); err != nil {
		return err
	}
	if len(reply.Calls) > record.MaxCalls {
		return record.Limitf("the model's reply holds %d tool calls, and the limit is %d; none was made", len(reply.Calls), record.MaxCalls)
	}
	for _, c := range reply.Calls {
		r.Learn([]byte(c.Args)) // the text may repeat what only an argument's name gives away
	}
	answer, thinking := record.AfterThought(reply.Text)
	if len(reply.Calls) == 0 {
		reply.Text = answer
	}
	switch {
	case len(reply.Calls) > 0:
	case reply.Garbled != "":
		// The provider may quote what the model wrote.
		if e.Lapse, err = r.modelText(ctx, reply.Garbled, hide); err != nil {
			return err
		}
	case strings.TrimSpace(reply.Text) == "":
		reply.Text, e.Lapse = "", "it is empty"
	case thinking:
		e.Lapse = "it ends in the middle of its reasoning"
	case len(talk.schema) > 0:
		if err := r.structured(ctx, talk, reply.Text, hide, e); err != nil || e.Value != nil {
			return err
		}
	}
	if e.Text, err = r.modelText(ctx, reply.Text, hide); err != nil {
		return err
	}
	if len(reply.State) > 0 && (len(reply.Calls) > 0 || e.Misfit != "" || e.Lapse != "" || talk.lasts) {
		if e.State, err = r.Wrap(ctx, placeholder.Provider, reply.State); err != nil {
			return err
		}
	}
	used := map[string]bool{}
	for _, m := range talk.Messages {
		used[m.CallID] = true
	}
	for _, c := range reply.Calls {
		// Some providers repeat an ID every turn, and some accept only IDs of their own form.
		for n := len(used); !plainName.MatchString(c.ID) || used[c.ID] || mask.Scrub(c.ID) != c.ID; n++ {
			c.ID = fmt.Sprintf("call%05d", n)
		}
		used[c.ID] = true
		requested, err := r.requested(ctx, talk, c)
		if err != nil {
			return err
		}
		e.Calls = append(e.Calls, requested)
	}
	if size := len(jsonv.Encode(e)); size > record.MaxRecord {
		return record.Limitf("the model's reply takes %d KiB in its record, and the limit is %d KiB", size>>10, record.MaxRecord>>10)
	}
	return nil
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// value masks arguments, or one of them. Their secrets are not cited, since a tool call says that it is a model's.
func (r listener) value(ctx context.Context, field string, value json.RawMessage, hide bool, invented *[]string) (json.RawMessage, error) {
	from := mask.Source{Field: field, Model: true, Invented: invented}
	if hide {
		from.Hide = placeholder.NoLog
	}
	return mask.In(ctx, r.Boundary, value, from)
}

func (r listener) modelText(ctx context.Context, text string, hide bool) (string, error) {
	if text == "" {
		return "", nil
	}
	masked, _, err := r.Written(ctx, jsonv.Encode(text), hide)
	return jsonv.Text(masked), err
}

func madeUp(unknown []string) string {
	return strings.Join(unknown[:min(len(unknown), 5)], ", ") + " stands for nothing in this run; use only placeholders that you were given"
}

// requested masks one tool call. What is wrong with it is told to the model, not to people.
func (r listener) requested(ctx context.Context, talk conversation, c model.Call) (q record.Requested, err error) {
	q = record.Requested{ID: c.ID, Name: c.Name}
	i := slices.IndexFunc(talk.Tools, func(t model.Tool) bool { return t.Name == c.Name })
	var input json.RawMessage
	if i >= 0 {
		input = talk.Tools[i].Input
	} else if talk.tainted || !plainName.MatchString(c.Name) || mask.Scrub(c.Name) != c.Name {
		q.Name = "_unknown_"
	}
	var unknown []string
	args, err := jsonv.Canonical([]byte(cmp.Or(strings.TrimSpace(c.Args), "{}")))
	if err != nil || jsonv.Type(args) != "object" {
		q.Invalid = "the arguments are not a JSON object"
	} else if q.Args, err = r.modelArgs(ctx, args, input, talk.tainted, &unknown); errors.Is(err, mask.ErrValue) {
		q.Invalid = "the arguments: " + err.Error()
	} else if err != nil {
		return q, err
	}
	if q.Invalid != "" {
		q.Args, err = r.value(ctx, "", jsonv.Encode(c.Args), talk.tainted, nil)
	} else if len(unknown) > 0 {
		q.Invalid = madeUp(unknown)
	} else {
		q.Args, err = r.Fit(ctx, q.Args, input)
	}
	return q, err
}

// modelArgs masks arguments. Those that are noLog keep their keys, if the tool's
// schema names them all, so that an approver sees the shape of the call.
func (r listener) modelArgs(ctx context.Context, args, input json.RawMessage, hide bool, invented *[]string) (_ json.RawMessage, err error) {
	var fields record.Values
	var declared struct{ Properties record.Values }
	if !hide || json.Unmarshal(args, &fields) != nil || len(fields) > 0 && json.Unmarshal(input, &declared) != nil {
		return r.value(ctx, "", args, hide, invented)
	}
	for key := range fields {
		if declared.Properties[key] == nil {
			return r.value(ctx, "", args, true, invented)
		}
	}
	for key, value := range fields {
		if fields[key], err = r.value(ctx, key, value, true, invented); err != nil {
			return nil, err
		}
	}
	return jsonv.Encode(fields), nil
}
