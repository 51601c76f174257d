package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/ledger"
)

// firstRecordWait is how long a run that has just taken its ID gets to say who started it.
const firstRecordWait = 20 * time.Second

// stillbornSetting names the token whose run was sealed before it had a first record to do so.
func stillbornSetting(run string) string { return "api run " + run }

// Owns reports whether a token started a run. The name is not enough, since with no roster anyone can start a run under any.
func (l Ledger) Owns(ctx context.Context, t Token, s runstate.Summary) (bool, error) {
	if !t.Covers(s.Graph) || !approval.SameName(s.StartedBy, t.Name) || s.Records == 0 {
		return false, nil
	}
	first, err := l.Home.Store.Entries(ctx, s.ID, ledger.EntryFilter{Limit: 1})
	if err != nil || len(first) == 0 {
		return false, err
	}
	r := record.Of(first[0].Record, first[0].Content)
	if r.Kind == record.KindSeal {
		name, err := l.Home.Store.Setting(ctx, stillbornSetting(s.ID))
		return name != "", err
	}
	var started struct{ Signature record.StartSignature }
	return json.Unmarshal(r.Data, &started) == nil && started.Signature.Issuer == sign.TokenIssuer, nil
}

// Sees reports whether a token may know of a run.
func (l Ledger) Sees(ctx context.Context, t Token, s runstate.Summary) (bool, error) {
	if t.All {
		return t.Covers(s.Graph), nil
	}
	return l.Owns(ctx, t, s)
}

// begun returns a run once it has a record, if that could make it the token's.
func (l Ledger) begun(ctx context.Context, t Token, run string) (runstate.Summary, error) {
	if wire.CheckRunID(run) != nil {
		return runstate.Summary{}, wire.ErrUnknownRun
	}
	limited, cancel := context.WithTimeout(ctx, firstRecordWait)
	defer cancel()
	s, err := until(limited, l, run, func(s runstate.Summary) (bool, error) {
		return s.Records > 0 || !approval.SameName(s.StartedBy, t.Name), nil
	})
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: the run has yet to begin", ErrNoWorker)
	}
	return s, err
}

// SeenBy summarises a run for a token. One that it may not see gives the same error as one that does not exist.
func (l Ledger) SeenBy(ctx context.Context, t Token, run string) (runstate.Summary, error) {
	s, err := l.begun(ctx, t, run)
	seen := false
	if err == nil {
		seen, err = l.Sees(ctx, t, s)
	}
	if err == nil && !seen || errors.Is(err, wire.ErrUnknownRun) {
		return runstate.Summary{}, wire.ErrUnknownRun
	}
	return s, err
}

// StartFor has begin start or join a run for a token, under an ID that may be empty. A token joins only its
// own runs: for another's, the error is the same whatever begin would make of it, and so confirms no guess at an input.
func (l Ledger) StartFor(ctx context.Context, t Token, id string, begin func() (run string, joined bool, err error)) (run string, joined bool, err error) {
	if err := l.MayUse(ctx, t, id); err != nil {
		return "", false, err
	}
	if run, joined, err = begin(); err == nil && !joined {
		s, err := l.begun(ctx, t, run)
		if err == nil && s.Sealed && s.Records == 1 {
			_, err = l.Home.Store.SwapSetting(ctx, stillbornSetting(run), "", t.Name)
		}
		if err != nil {
			return "", false, err
		}
	}
	// Someone else may have taken the ID meanwhile.
	if err := l.MayUse(ctx, t, id); err != nil {
		return "", false, err
	}
	return run, joined, err
}

// MayUse returns nil if an ID is free, or is that of one of the token's runs.
func (l Ledger) MayUse(ctx context.Context, t Token, id string) error {
	s, err := l.begun(ctx, t, id)
	own := errors.Is(err, wire.ErrUnknownRun)
	if err == nil {
		own, err = l.Owns(ctx, t, s)
	}
	switch {
	case own:
		return nil
	case err != nil:
		return err
	case t.All && t.Covers(s.Graph):
		return fmt.Errorf("%w: someone else started %s; choose another ID", wire.ErrRunExists, id)
	}
	return wire.ErrUnknownRun
}

// Record restores a record's contents, unless that would take more than mask.MaxRestored.
// It keeps no value afterwards, so that following a run takes no more memory than its largest record.
func (r *Restorer) Record(masked record.Record) record.Record {
	if !r.tooLarge(masked.Data) {
		masked.Data = r.Value(masked.Data)
	}
	r.b = nil
	return masked
}
