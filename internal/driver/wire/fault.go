package wire

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

// Errors that keep their identity across Temporal.
var (
	ErrUnknownRun = errors.New("no such run")
	ErrBadStart   = errors.New("the run cannot start")
	ErrRunExists  = errors.New("the run ID is taken")
	// ErrForeign stops an execution that does not own its run, such as a reset.
	ErrForeign = errors.New("this execution does not own the run")
)

var faults = []struct {
	code string
	err  error
}{
	{"UnknownRun", ErrUnknownRun},
	{"UnknownGraph", catalog.ErrUnknownGraph},
	{"BadGraph", catalog.ErrBadGraph},
	{"BadStart", ErrBadStart},
	{"RunExists", ErrRunExists},
	{"ForeignExecution", ErrForeign},
}

// Fault is an error in a form that travels.
type Fault struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

func (f *Fault) Error() string { return f.Message }

// Unwrap returns the error above that the fault stands for, if any.
func (f *Fault) Unwrap() error {
	for _, known := range faults {
		if known.code == f.Code {
			return known.err
		}
	}
	return nil
}

// FaultOf converts an error, which may have come through Temporal. Nil stays nil.
func FaultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	var app *temporal.ApplicationError
	if errors.As(err, &app) {
		return &Fault{Code: app.Type(), Message: app.Message()}
	}
	for _, known := range faults {
		if errors.Is(err, known.err) {
			return &Fault{Code: known.code, Message: err.Error()}
		}
	}
	return &Fault{Message: err.Error()}
}

// Final returns err as a Temporal error that is not retried if it is one of the
// errors above, and nil if it is not.
func Final(err error) error {
	f := FaultOf(err)
	if f == nil || f.Unwrap() == nil {
		return nil
	}
	return temporal.NewNonRetryableApplicationError(f.Message, f.Code, nil)
}
