package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// ErrUnknownOutcome lets Go code say that it cannot tell whether it took effect.
var ErrUnknownOutcome = errors.New("it is not known whether the call took effect")

// ErrNotSent lets Go code say that it certainly had no effect.
var ErrNotSent = errors.New("the call was not sent")

type keyInContext struct{}

// Key returns the idempotency key of the call that Go is making with ctx, or "".
func Key(ctx context.Context) string {
	key, _ := ctx.Value(keyInContext{}).(string)
	return key
}

// Go calls Go code. Its error is a failed answer, unless it wraps ErrNotSent or
// ErrUnknownOutcome or is a time-out. Code that panics or outlasts ctx may have acted.
func Go(ctx context.Context, code func(context.Context, json.RawMessage) (json.RawMessage, error), c Call) Outcome {
	if code == nil {
		return notSent(errors.New("this worker has no such Go code"))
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
		o := goResult(a.value, a.err)
		if _, isFile := file.Parse(o.Value); c.File && !isFile && o.End == Answered && !o.Failed {
			o.Value = fileOf("", "", []byte(jsonv.Text(o.Value)))
		}
		return o
	case <-ctx.Done():
		return unknown("%v", ctx.Err())
	}
}

func goResult(value json.RawMessage, err error) Outcome {
	const status = "error"
	switch {
	case errors.Is(err, ErrUnknownOutcome):
		return unknown("%v", err)
	case errors.Is(err, ErrNotSent):
		return Outcome{End: NotSent, Cause: err.Error(), Again: true}
	case unanswered(err):
		return unknown("%v", err)
	case err != nil:
		o := answered(status, jsonv.Encode(err.Error()), true)
		o.Again = true
		return o
	case len(value) > MaxResult:
		return tooLarge(status, false)
	case len(value) == 0:
		value = json.RawMessage("null")
	}
	if value, err = jsonv.Canonical(value); err != nil {
		return dropped(status, err.Error(), false)
	}
	return answered("", value, false)
}

// unanswered reports whether an error is a time-out, or a connection that broke after it was made.
func unanswered(err error) bool {
	if e, ok := errors.AsType[*net.OpError](err); ok && (e.Op == "read" || e.Op == "write") {
		return true
	}
	if _, ok := errors.AsType[*url.Error](err); ok && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return true
	}
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout() || errors.Is(err, context.DeadlineExceeded)
}
