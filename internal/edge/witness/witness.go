// Package witness does the work on real values that the Machine cannot, and gives its
// results back masked: expressions, checks of calls, and whatever enters a run. A replay
// takes these on the worker's word. It needs a vault and no Temporal, so tests use it as it is.
package witness

import (
	"context"
	"errors"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/redact"
)

// Witness works on the values of one run. It is not safe for concurrent use.
type Witness struct{ *mask.Boundary }

// maxMessage is the most bytes of an error's text that a record holds.
const maxMessage = 4 << 10

// Failure divides errors. One that a retry cannot cure becomes a masked failure;
// any other is returned as it is.
func (w Witness) Failure(ctx context.Context, err error) (*record.Failure, error) {
	if err == nil {
		return nil, nil
	}
	var code string
	switch f, ok := errors.AsType[*record.Failure](err); {
	case ok:
		code = f.Code
	case errors.Is(err, redact.ErrBlocked):
		code = record.CodeRedactionBlocked
	case errors.Is(err, redact.ErrServiceFailed) && ctx.Err() == nil:
		code = record.CodeRedactionFailed
	case !errors.Is(err, mask.ErrValue):
		return nil, err
	}
	message, err := w.Message(ctx, err.Error())
	return &record.Failure{Message: message, Code: code}, err
}

// Message masks the text of an error. It is cut afterwards, since half a secret would not be found.
func (w Witness) Message(ctx context.Context, text string) (string, error) {
	// An error may quote a secret that a model named, and a graph may pass its text on.
	masked, err := mask.In(ctx, w.Boundary, text, mask.Source{Own: true, Whole: true, Cited: true})
	return clip(masked), err
}

// Quote is Message for text that a tool or function may have written, which
// the analyzer sees too. What became of the call is recorded even if its words cannot be.
func (w Witness) Quote(ctx context.Context, text string) (string, error) {
	masked, err := mask.In(ctx, w.Boundary, text, mask.Source{Whole: true})
	if errors.Is(err, redact.ErrServiceFailed) || errors.Is(err, redact.ErrBlocked) {
		return "its error is withheld, since the redaction service did not pass it", nil
	}
	return clip(masked), err
}

func clip(message string) string {
	if len(message) > maxMessage {
		return strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return message
}

// Answer starts the event that answers a command, given how the work on it went.
func (w Witness) Answer(ctx context.Context, call int, err error) (record.Answer, error) {
	f, err := w.Failure(ctx, err)
	return record.Answer{Call: call, Failure: f, FailedOpen: w.FailedOpen()}, err
}
