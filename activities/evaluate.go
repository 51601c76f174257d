package activities

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// evaluate does for the Machine what needs real values.
func (a *Activities) evaluate(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.Evaluate](ctx, a.own, job)
	if err == nil && !job.Abandon {
		err = r.lacks()
	}
	if err != nil {
		return wire.Done{}, err
	}
	var e record.Evaluated
	switch cmd.Op {
	case record.OpWrite:
		e.Value, err = r.reduce(ctx, cmd)
	case record.OpSpill:
		e.Value, err = r.boundary.Wrap(ctx, placeholder.Large, cmd.Value)
	default:
		e.Value, err = r.compute(ctx, cmd)
	}
	if err != nil {
		e.Value = nil
	}
	e.Answer, err = r.answer(ctx, cmd.Call, err)
	return wire.Done{Event: jsonv.Encode(e)}, err
}

// eval evaluates masked source on masked variables, both restored as far as reveal goes.
func (r *run) eval(ctx context.Context, source string, vars record.Values, reveal mask.Reveal) (json.RawMessage, mask.Holds, error) {
	text, err := r.boundary.RestoreText(ctx, source, reveal)
	if err != nil {
		return nil, mask.Holds{}, err
	}
	e, err := expr.Compile(text)
	if err != nil {
		return nil, mask.Holds{}, failf("%v", err)
	}
	read, restored := []json.RawMessage{jsonv.Encode(source)}, record.Values{}
	for _, name := range e.Vars() {
		if masked, ok := vars[name]; ok {
			if restored[name], err = r.boundary.Restore(ctx, masked, reveal); err != nil {
				return nil, mask.Holds{}, err
			}
			read = append(read, masked)
		}
	}
	holds, err := r.boundary.Inspect(ctx, jsonv.Encode(read))
	if err != nil {
		return nil, holds, err
	}
	value, err := e.Eval(restored)
	if err != nil {
		return nil, holds, failf("%v", err)
	}
	return value, holds, nil
}

func (r *run) compute(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	value, holds, err := r.eval(ctx, cmd.Source, cmd.Vars, everything)
	if err != nil {
		return nil, err
	}
	if cmd.Op == record.OpCondition {
		if jsonv.Type(value) != "boolean" {
			return nil, failf("the condition is of type %s, not boolean", jsonv.Type(value))
		}
		return value, nil
	}
	masked, err := r.maskMade(ctx, cmd, holds, value)
	if err == nil && holds.Cited {
		return r.boundary.Cite(ctx, masked)
	}
	return masked, err
}

// converts matches the functions that can make a number from text.
var converts = regexp.MustCompile(`\b(int|uint|double|timestamp|duration)\s*\(`)

// maskMade masks an expression's value as strictly as what went into it.
func (r *run) maskMade(ctx context.Context, cmd record.Evaluate, holds mask.Holds, value json.RawMessage) (json.RawMessage, error) {
	if len(holds.Secrets) > 0 {
		if changed, err := r.changesSecret(ctx, cmd, value); err != nil {
			return nil, err
		} else if changed {
			return r.asSecret(ctx, cmd, holds, value)
		}
	}
	var d *mask.Derivation
	if holds.Personal && jsonv.Type(value) != "boolean" {
		blind, _, err := r.eval(ctx, cmd.Source, cmd.Vars, mask.Reveal{NoLog: true, Hidden: true})
		if _, failed := errors.AsType[*record.Failure](err); err != nil && !failed {
			return nil, err
		}
		if d, err = r.boundary.Derive(ctx, cmd.Source, converts.MatchString(cmd.Source), blind, slices.Collect(maps.Values(cmd.Vars))...); err != nil {
			return nil, err
		}
	}
	return r.maskComputed(ctx, cmd, value, func(ctx context.Context, value json.RawMessage) (json.RawMessage, error) {
		return r.boundary.MaskDerived(ctx, opaqueKind(cmd.Hide || holds.NoLog, holds.Hidden), value, d)
	})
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
func (r *run) changesSecret(ctx context.Context, cmd record.Evaluate, value json.RawMessage) (bool, error) {
	if t := jsonv.Type(value); t == "boolean" || t == "null" {
		return false, nil
	}
	shut := everything
	shut.Secrets = false
	blind, _, err := r.eval(ctx, cmd.Source, cmd.Vars, shut)
	if _, failed := errors.AsType[*record.Failure](err); failed {
		return true, nil
	}
	if err == nil && jsonv.Type(blind) == "number" && !converts.MatchString(cmd.Source) {
		return false, nil // a length or a position
	}
	if err == nil {
		blind, err = r.boundary.Restore(ctx, blind, mask.Reveal{Secrets: true, Cited: true})
	}
	// A whole file is masked by what is inside it.
	name := func(f file.File) string { return f.Name }
	return !bytes.Equal(file.Replace(blind, name), file.Replace(value, name)), err
}

// asSecret keeps a value that was made from a secret as a secret itself.
func (r *run) asSecret(ctx context.Context, cmd record.Evaluate, holds mask.Holds, value json.RawMessage) (json.RawMessage, error) {
	return r.maskComputed(ctx, cmd, value, func(ctx context.Context, value json.RawMessage) (masked json.RawMessage, err error) {
		for again := true; again && err == nil; again, err = r.vault.Flush(ctx) {
			masked = jsonv.Encode(r.vault.Put("SECRET", true, value))
		}
		if kind := opaqueKind(cmd.Hide || holds.NoLog, holds.Hidden); kind != "" && err == nil {
			return r.boundary.Wrap(ctx, kind, masked)
		}
		return masked, err
	})
}

// heldItems is how many bytes of an each node's elements travel as they are.
const heldItems = 256 << 10

// maskComputed masks a value whole, or for an each node element by element.
func (r *run) maskComputed(ctx context.Context, cmd record.Evaluate, value json.RawMessage, mask func(context.Context, json.RawMessage) (json.RawMessage, error)) (_ json.RawMessage, err error) {
	if cmd.Op != record.OpItems {
		return mask(ctx, value)
	}
	items := []json.RawMessage{}
	if jsonv.Type(value) != "array" || json.Unmarshal(value, &items) != nil {
		return nil, failf("each needs an array, and was given a value of type %s", jsonv.Type(value))
	}
	if len(items) > record.MaxItems {
		return nil, limitf("each takes at most %d elements, and was given %d", record.MaxItems, len(items))
	}
	held := 0
	for i := range items {
		if items[i], err = mask(ctx, items[i]); err != nil {
			return nil, err
		}
		_, whole := placeholder.Whole(items[i])
		if held += len(items[i]); held > heldItems && !whole && len(items[i]) > 24 {
			if items[i], err = r.boundary.Wrap(ctx, placeholder.Large, items[i]); err != nil {
				return nil, err
			}
		}
	}
	return jsonv.Encode(items), nil
}
