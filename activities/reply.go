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

// hear masks a model's reply into e. With hide, its answer is bound for a noLog channel.
func (r *run) hear(ctx context.Context, talk conversation, reply model.Reply, hide bool, e *record.ModelReplied) (err error) {
	hide = hide || talk.tainted
	if e.Model, err = r.message(ctx, cmp.Or(reply.Model, e.Model)); err != nil {
		return err
	}
	if len(reply.Calls) > record.MaxCalls {
		return limitf("the model's reply holds %d tool calls, and the limit is %d; none was made", len(reply.Calls), record.MaxCalls)
	}
	for _, c := range reply.Calls {
		r.boundary.Learn([]byte(c.Args)) // the text may repeat what only an argument's name gives away
	}
	if len(reply.Calls) == 0 {
		reply.Text = thought.ReplaceAllString(reply.Text, "")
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
	case unfinishedThought.MatchString(reply.Text):
		e.Lapse = "it ends in the middle of its reasoning"
	case len(talk.schema) > 0:
		if err := r.structured(ctx, talk, reply.Text, hide, e); err != nil || e.Value != nil {
			return err
		}
	}
	if e.Text, err = r.modelText(ctx, reply.Text, hide); err != nil {
		return err
	}
	if len(reply.State) > 0 && (len(reply.Calls) > 0 || e.Misfit != "" || e.Lapse != "") {
		if e.State, err = r.boundary.Wrap(ctx, placeholder.Provider, reply.State); err != nil {
			return err
		}
	}
	used := map[string]bool{}
	for _, m := range talk.Messages {
		used[m.CallID] = true
	}
	for _, c := range reply.Calls {
		// Some providers repeat an ID every turn, and some accept only IDs of their own form.
		for n := len(used); !plainName.MatchString(c.ID) || used[c.ID] || scrub(c.ID) != c.ID; n++ {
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
		return limitf("the model's reply takes %d KiB in its record, and the limit is %d KiB", size>>10, record.MaxRecord>>10)
	}
	return nil
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// modelValue masks a value that a model wrote. unknown lists the placeholders that it made up.
func (r *run) modelValue(ctx context.Context, value json.RawMessage, hide bool) (masked json.RawMessage, unknown []string, err error) {
	if hide {
		return r.boundary.Hide(ctx, placeholder.NoLog, "", value, mask.Model)
	}
	return r.boundary.MaskModel(ctx, value)
}

func (r *run) modelText(ctx context.Context, text string, hide bool) (string, error) {
	if text == "" {
		return "", nil
	}
	masked, _, err := r.modelValue(ctx, jsonv.Encode(text), hide)
	if err == nil {
		masked, err = r.boundary.Cite(ctx, masked)
	}
	return jsonv.Text(masked), err
}

func madeUp(unknown []string) string {
	return strings.Join(unknown[:min(len(unknown), 5)], ", ") + " stands for nothing in this run; use only placeholders that you were given"
}

// requested masks one tool call. What is wrong with it is told to the model, not to people.
func (r *run) requested(ctx context.Context, talk conversation, c model.Call) (q record.Requested, err error) {
	q = record.Requested{ID: c.ID, Name: c.Name}
	i := slices.IndexFunc(talk.Tools, func(t model.Tool) bool { return t.Name == c.Name })
	var input json.RawMessage
	if i >= 0 {
		input = talk.Tools[i].Input
	} else if talk.tainted || !plainName.MatchString(c.Name) || scrub(c.Name) != c.Name {
		q.Name = "_unknown_"
	}
	var unknown []string
	args, err := jsonv.Canonical([]byte(cmp.Or(strings.TrimSpace(c.Args), "{}")))
	if err != nil || jsonv.Type(args) != "object" {
		q.Invalid = "the arguments are not a JSON object"
	} else if q.Args, unknown, err = r.modelArgs(ctx, args, input, talk.tainted); errors.Is(err, mask.ErrValue) {
		q.Invalid = "the arguments: " + err.Error()
	} else if err != nil {
		return q, err
	}
	if q.Invalid != "" {
		q.Args, _, err = r.modelValue(ctx, jsonv.Encode(c.Args), talk.tainted)
	} else if len(unknown) > 0 {
		q.Invalid = madeUp(unknown)
	}
	return q, err
}

// modelArgs masks arguments. Those that are noLog keep their keys, if the tool's
// schema names them all, so that an approver sees the shape of the call.
func (r *run) modelArgs(ctx context.Context, args, input json.RawMessage, hide bool) (_ json.RawMessage, unknown []string, err error) {
	var fields record.Values
	var declared struct{ Properties record.Values }
	if !hide || json.Unmarshal(args, &fields) != nil || len(fields) > 0 && json.Unmarshal(input, &declared) != nil {
		return r.modelValue(ctx, args, hide)
	}
	for key := range fields {
		if declared.Properties[key] == nil {
			return r.modelValue(ctx, args, true)
		}
	}
	for key, value := range fields {
		var more []string
		if fields[key], more, err = r.boundary.Hide(ctx, placeholder.NoLog, key, value, mask.Model); err != nil {
			return nil, nil, err
		}
		unknown = append(unknown, more...)
	}
	slices.Sort(unknown)
	return jsonv.Encode(fields), unknown, nil
}
