package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/internal/jsonv"
)

// ErrUnknownOutcome lets Go code say that it cannot tell whether it took effect.
var ErrUnknownOutcome = errors.New("it is not known whether the call took effect")

type keyInContext struct{}

// Key returns the idempotency key of the call that Go is making with ctx, or "".
func Key(ctx context.Context) string {
	key, _ := ctx.Value(keyInContext{}).(string)
	return key
}

// Go calls Go code. Its error is a failed Result, unless it wraps ErrNotSent or
// ErrUnknownOutcome or is a time-out. Code that panics or outlasts ctx may have acted.
func Go(ctx context.Context, code func(context.Context, json.RawMessage) (json.RawMessage, error), c Call) (Result, error) {
	if code == nil {
		return Result{}, fmt.Errorf("%w: this worker has no such Go code", ErrNotSent)
	}
	type answer struct {
		value json.RawMessage
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		a := answer{err: fmt.Errorf("%w: the Go code ended without returning", ErrUnknownOutcome)}
		defer func() {
			if p := recover(); p != nil {
				a.err = fmt.Errorf("%w: the Go code panicked: %v", ErrUnknownOutcome, p)
			}
			answered <- a
		}()
		a.value, a.err = code(context.WithValue(ctx, keyInContext{}, c.Key), c.Args)
	}()
	select {
	case a := <-answered:
		return goResult(a.value, a.err)
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

func goResult(value json.RawMessage, err error) (Result, error) {
	if errors.Is(err, ErrNotSent) || errors.Is(err, ErrUnknownOutcome) || errors.Is(err, context.DeadlineExceeded) {
		return Result{}, err
	}
	if err == nil && len(value) > MaxResult {
		err = fmt.Errorf("the result is larger than %d MiB", MaxResult>>20)
	}
	if err == nil && len(value) == 0 {
		value = json.RawMessage("null")
	}
	if err == nil {
		value, err = jsonv.Canonical(value)
	}
	if err != nil {
		return Result{Value: jsonv.Encode(err.Error()), Failed: true, Status: "error"}, nil
	}
	return Result{Value: value}, nil
}
