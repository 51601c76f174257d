package paraph

import (
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/redact"
)

// Why a [Client] could not do as asked. Test with errors.Is.
var (
	ErrUnknownGraph = catalog.ErrUnknownGraph
	ErrUnknownRun   = wire.ErrUnknownRun
	// ErrBadStart means that the input, ID, name or signature of a Start was refused.
	ErrBadStart = wire.ErrBadStart
	// ErrRunExists means that the ID belongs to a run with another graph or input.
	ErrRunExists = wire.ErrRunExists
	// ErrEnded means that the run is over, and cannot be cancelled.
	ErrEnded = runs.ErrEnded
	// ErrNoWorker and ErrUnreachable may pass: no worker, or no Temporal, answered in time.
	ErrNoWorker    = runs.ErrNoWorker
	ErrUnreachable = runs.ErrUnreachable
	// ErrDiskFull passes once the ledger, or the embedded server, has room again.
	ErrDiskFull = home.ErrDiskFull
	// ErrNoLedger means that a method which needs it lacks the workers' ledger.
	ErrNoLedger = errors.New("the workers' ledger is not at hand")
)

// What a [RunError] wraps.
var (
	ErrFailed    = errors.New("the run failed")
	ErrCancelled = errors.New("the run was cancelled")
	// ErrSecretBlocked means that a secret was bound for a model under PARAPH_SECRETS_POLICY=block.
	ErrSecretBlocked = errors.New("a secret was blocked")
	// ErrLimit means that the run went past a limit, such as that on steps or tokens.
	ErrLimit = errors.New("the run reached a limit")
)

// RunError says why a run did not complete. By its status, it wraps:
//
//	rejected   approval.ErrNotGranted
//	expired    approval.ErrNotGranted and approval.ErrExpired
//	cancelled  ErrCancelled
//	failed     ErrFailed, and by its code one of ErrSecretBlocked, ErrLimit,
//	           redact.ErrBlocked and redact.ErrServiceFailed
type RunError struct {
	Run, Status string
	// Code is the failure's code in the run's records, if it has one.
	Code string
	// Message is masked, and so safe to log.
	Message string

	retriable bool
}

func (e *RunError) Error() string {
	said := fmt.Sprintf("run %s %s: %s", e.Run, e.Status, escape.Line(e.Message))
	if e.retriable {
		said += "; to go on from there, use Client.Retry or: starter retry " + e.Run
	}
	return said
}

var causes = map[string]error{
	record.CodeSecretBlocked:    ErrSecretBlocked,
	record.CodeLimit:            ErrLimit,
	record.CodeRedactionBlocked: redact.ErrBlocked,
	record.CodeRedactionFailed:  redact.ErrServiceFailed,
}

// Unwrap returns the errors that errors.Is finds in e.
func (e *RunError) Unwrap() []error {
	switch record.Status(e.Status) {
	case record.Rejected:
		return []error{approval.ErrNotGranted}
	case record.Expired:
		return []error{approval.ErrNotGranted, approval.ErrExpired}
	case record.Cancelled:
		return []error{ErrCancelled}
	}
	if cause, ok := causes[e.Code]; ok {
		return []error{ErrFailed, cause}
	}
	return []error{ErrFailed}
}
