package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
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
	fault.Message = mask.Scrub(fault.Message)
	if final := wire.Final(fault); final != nil {
		return final
	}
	return temporal.NewApplicationError(fault.Message, "Unavailable")
}

// errAbandoned answers a command that the run gave up before it was carried out.
var errAbandoned = record.Failf("the run gave the call up before it was made")

// serviceError gives the error of a user's own redaction service the identity that ours have.
func serviceError(err error) error {
	if err == nil || errors.Is(err, redact.ErrBlocked) || errors.Is(err, redact.ErrServiceFailed) {
		return err
	}
	return fmt.Errorf("%w: %w", redact.ErrServiceFailed, err)
}
