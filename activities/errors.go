package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"go.temporal.io/sdk/temporal"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/redact"
)

// outgoing turns an activity's error into what history may hold. It is final only
// if this execution can never go on. A graph that cannot be loaded may be mended.
func outgoing(err error) error {
	if _, ready := errors.AsType[*temporal.ApplicationError](err); err == nil || ready {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	for _, foreign := range []error{ledger.ErrNotOwner, ledger.ErrFork, ledger.ErrSealed, ledger.ErrErased} {
		if errors.Is(err, foreign) {
			err = fmt.Errorf("%w: %w", wire.ErrForeign, err)
			break
		}
	}
	fault := wire.FaultOf(err)
	fault.Message = scrub(fault.Message)
	if final := wire.Final(fault); final != nil {
		return final
	}
	return temporal.NewApplicationError(fault.Message, "Unavailable")
}

var builtIn = sync.OnceValue(func() *redact.Scanner {
	s, _ := redact.NewScanner(redact.Options{}) // the default options are valid
	return s
})

// scrub masks a message that no vault stands behind, so nothing in it can be restored.
func scrub(message string) string {
	var b strings.Builder
	at := 0
	for _, s := range builtIn().Scan(message) {
		b.WriteString(message[at:s.Start] + "[" + s.Kind + "]")
		at = s.End
	}
	return b.String() + message[at:]
}

// failf returns an error that goes on the chain as the step's failure.
func failf(format string, args ...any) error {
	return &record.Failure{Message: fmt.Sprintf(format, args...)}
}

func limitf(format string, args ...any) error {
	return &record.Failure{Code: record.CodeLimit, Message: fmt.Sprintf(format, args...)}
}

// errAbandoned answers a command that the run gave up before it was carried out.
var errAbandoned = failf("the run gave the call up before it was made")

// maxMessage is the most bytes of an error's text that a record holds.
const maxMessage = 4 << 10

// failure divides errors. One that a retry cannot cure becomes a masked failure;
// any other is returned as it is.
func (r *run) failure(ctx context.Context, err error) (*record.Failure, error) {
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
	message, err := r.message(ctx, err.Error())
	return &record.Failure{Message: message, Code: code}, err
}

// message masks the text of an error. It is cut afterwards, since half a secret would not be found.
func (r *run) message(ctx context.Context, text string) (string, error) {
	masked, err := r.boundary.MaskLocal(ctx, "", text)
	if err != nil {
		return "", err
	}
	// An error may quote a secret that a model named, and a graph may pass its text on.
	cited, err := r.boundary.Cite(ctx, jsonv.Encode(masked))
	return clip(jsonv.Text(cited)), err
}

// outsideMessage is message for text that a tool or function may have written, which
// the analyzer sees too. What became of the call is recorded even if its words cannot be.
func (r *run) outsideMessage(ctx context.Context, text string) (string, error) {
	masked, err := r.boundary.MaskMessage(ctx, text)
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

// answer starts the event that answers a command, given how the work on it went.
func (r *run) answer(ctx context.Context, call int, err error) (record.Answer, error) {
	f, err := r.failure(ctx, err)
	return record.Answer{Call: call, Failure: f, FailedOpen: r.failedOpen()}, err
}

// serviceError gives the error of a user's own redaction service the identity that ours have.
func serviceError(err error) error {
	if err == nil || errors.Is(err, redact.ErrBlocked) || errors.Is(err, redact.ErrServiceFailed) {
		return err
	}
	return fmt.Errorf("%w: %w", redact.ErrServiceFailed, err)
}
