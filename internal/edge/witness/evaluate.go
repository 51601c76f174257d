package witness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Evaluate answers a command for work on real values.
func (w Witness) Evaluate(ctx context.Context, cmd record.Evaluate) (e record.Evaluated, err error) {
	switch cmd.Op {
	case record.OpWrite:
		e.Value, err = w.write(ctx, cmd)
	case record.OpSpill:
		e.Value, err = w.Wrap(ctx, placeholder.Large, cmd.Value)
	default:
		if e.Value, err = w.lengthen(ctx, cmd); e.Value == nil && err == nil {
			e.Value, err = w.compute(ctx, cmd)
		}
	}
	if err != nil {
		e.Value = nil
	}
	e.Answer, err = w.Answer(ctx, cmd.Call, err)
	return e, err
}

// eval evaluates masked source on masked variables, and restores for a destination only what it reads of them.
func (w Witness) eval(ctx context.Context, r *mask.Reader, cmd record.Evaluate, to mask.Destination) (json.RawMessage, error) {
	text, err := mask.Out(ctx, w.Boundary, cmd.Source, to)
	if err != nil {
		return nil, err
	}
	e, err := expr.Compile(text)
	if err != nil {
		return nil, record.Failf("%v", err)
	}
	vars := map[string]*mask.Part{}
	for name, masked := range cmd.Vars {
		vars[name] = mask.NewPart(masked)
	}
	value, failure, err := (&expr.Parts[*mask.Part]{
		Open:  func(p *mask.Part) ([]*mask.Part, map[string]*mask.Part, error) { return r.Open(ctx, p) },
		Whole: func(p *mask.Part) (json.RawMessage, error) { return r.Whole(ctx, p, to) },
	}).Eval(e, vars)
	if err == nil && failure != nil {
		err = record.Failf("%v", failure)
	}
	return value, err
}

func (w Witness) compute(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	r := w.Reader()
	defer r.Close()
	value, err := w.eval(ctx, r, cmd, mask.Worker)
	if err != nil {
		return nil, err
	}
	if cmd.Op == record.OpCondition {
		if jsonv.Type(value) != "boolean" {
			return nil, record.Failf("the condition is of type %s, not boolean", jsonv.Type(value))
		}
		return value, nil
	}
	from, err := w.origin(ctx, r, cmd, value)
	if err != nil {
		return nil, err
	}
	if cmd.Op == record.OpItems {
		return w.items(ctx, value, from)
	}
	return mask.In(ctx, w.Boundary, value, from)
}

// converts matches the functions that can make a number from text.
var converts = regexp.MustCompile(`\b(int|uint|double|timestamp|duration)\s*\(`)

// origin describes an expression's value so that it is masked as strictly as what went into it.
func (w Witness) origin(ctx context.Context, r *mask.Reader, cmd record.Evaluate, value json.RawMessage) (from mask.Source, err error) {
	read := slices.Clone(r.Read)
	holds, err := w.Inspect(ctx, jsonv.Encode(append(read, jsonv.Encode(cmd.Source))))
	if err != nil {
		return from, err
	}
	from = mask.Source{Graph: true, Cited: holds.Cited, Hide: opaqueKind(cmd.Hide || holds.NoLog || r.NoLog, holds.Hidden || r.Hidden)}
	if len(holds.Secrets) > 0 {
		from.Secret, err = w.changesSecret(ctx, r, cmd, value)
	}
	if err != nil || from.Secret || !holds.Personal || jsonv.Type(value) == "boolean" {
		return from, err
	}
	blind, err := w.eval(ctx, r, cmd, mask.NoLog|mask.Hidden)
	if _, failed := errors.AsType[*record.Failure](err); err != nil && !failed {
		return from, err
	}
	if from.Derived, err = w.Derive(ctx, cmd.Source, converts.MatchString(cmd.Source), blind, read...); err == nil {
		from.Derived.Key = r.HasKey
	}
	return from, err
}

func opaqueKind(noLog, hidden bool) string {
	switch {
	case noLog:
		return placeholder.NoLog
	case hidden:
		return placeholder.Hidden
	}
	return ""
}

// changesSecret reports whether an expression's text depends on what is inside a
// secret, as when it cuts one or changes its case. No detector would know the result.
func (w Witness) changesSecret(ctx context.Context, r *mask.Reader, cmd record.Evaluate, value json.RawMessage) (bool, error) {
	if t := jsonv.Type(value); t == "boolean" || t == "null" {
		return false, nil
	}
	blind, err := w.eval(ctx, r, cmd, mask.Worker&^mask.Secrets)
	if _, failed := errors.AsType[*record.Failure](err); failed {
		return true, nil
	}
	if err == nil && jsonv.Type(blind) == "number" && !converts.MatchString(cmd.Source) {
		return false, nil // a length or a position
	}
	if err == nil {
		blind, err = mask.Out(ctx, w.Boundary, blind, mask.Secrets|mask.Cited)
	}
	// A whole file is masked by what is inside it.
	name := func(f file.File) string { return f.Name }
	return !bytes.Equal(file.Replace(blind, name), file.Replace(value, name)), err
}

// heldItems is how many bytes of an each node's elements travel as they are.
const heldItems = 256 << 10

// items masks the elements of an each node so that each can travel alone.
func (w Witness) items(ctx context.Context, value json.RawMessage, from mask.Source) (_ json.RawMessage, err error) {
	items := []json.RawMessage{}
	if jsonv.Type(value) != "array" || json.Unmarshal(value, &items) != nil {
		return nil, record.Failf("each needs an array, and was given a value of type %s", jsonv.Type(value))
	}
	if len(items) > record.MaxItems {
		return nil, record.Limitf("each takes at most %d elements, and was given %d", record.MaxItems, len(items))
	}
	if from.Hide != "" || from.Secret {
		for i := range items {
			if items[i], err = mask.In(ctx, w.Boundary, items[i], from); err != nil {
				return nil, err
			}
		}
		return jsonv.Encode(items), nil
	}
	// Masked together, their values take one write.
	from.Whole = true
	if value, err = mask.In(ctx, w.Boundary, value, from); err != nil {
		return nil, err
	}
	held, items := 0, items[:0]
	for _, element := range jsonv.Parts(string(value)) {
		item := json.RawMessage(element)
		_, whole := placeholder.Whole(item)
		if len(item) > placeholder.Inline || held+len(item) > heldItems && !whole && len(item) > 24 {
			if item, err = w.Wrap(ctx, placeholder.Large, item); err != nil {
				return nil, err
			}
		}
		held, items = held+len(item), append(items, item)
	}
	return jsonv.Encode(items), nil
}
