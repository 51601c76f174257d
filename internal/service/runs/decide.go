package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Refused is a decision that changed nothing. It unwraps to one of approval's errors.
type Refused struct{ approval.Refusal }

func (r *Refused) Error() string { return r.Message }
func (r *Refused) Unwrap() error { return r.Err() }

func refuse(d approval.Decision, why error) error {
	return &Refused{approval.Refuse(d.Request, d.By, time.Now().UTC(), why)}
}

// Decide sends a decision. Nil means that it was taken and is in the ledger.
func (c *Client) Decide(ctx context.Context, d approval.Decision, s sign.Options) error {
	return c.send(ctx, d, func(workers []byte, nonce string) (json.RawMessage, error) {
		s.Seal, s.Nonce = mask.Sealer(workers), nonce
		return sign.Make(d, s)
	})
}

// Relay is Decide for a decision that its author has signed. signed is that key of the signal, and d what it says.
func (c *Client) Relay(ctx context.Context, d approval.Decision, signed string) error {
	return c.send(ctx, d, func(_ []byte, nonce string) (json.RawMessage, error) {
		return json.Marshal(map[string]string{"request": d.Request, "by": d.By, "signed": signed, "nonce": nonce})
	})
}

func (c *Client) send(ctx context.Context, d approval.Decision, signal func(workers []byte, nonce string) (json.RawMessage, error)) error {
	run, ok := approval.RunOf(d.Request)
	if !ok {
		return refuse(d, fmt.Errorf("%w: that is not a request's ID; `starter pending` lists them", approval.ErrNotFound))
	}
	before, err := c.Reader().Run(ctx, run)
	switch {
	case errors.Is(err, wire.ErrUnknownRun):
		return refuse(d, fmt.Errorf("%w: there is no run %s", approval.ErrNotFound, run))
	case err != nil:
		return err
	case before.Sealed:
		return c.tooLate(ctx, run, d)
	}
	// Asked even with nothing to seal, so that no decision is left lying where no worker is.
	worker, err := c.Describe(ctx, "")
	if err != nil {
		return err
	}
	nonce := rand.Text()
	payload, err := signal(worker.PublicKey, nonce)
	if err != nil {
		return err
	}
	switch err := c.temporal.SignalWorkflow(ctx, run, "", wire.ApprovalSignal, payload); {
	case is[*serviceerror.NotFound](err):
		c.reconcile(ctx, run)
		return c.tooLate(ctx, run, d)
	case err != nil:
		return c.explain(ctx, err)
	}
	err = c.attend(ctx, run, c.patience.receipt, func(ctx context.Context) error { return c.confirm(ctx, before, d, nonce) })
	if Absent(err) {
		return fmt.Errorf("the decision was sent, and `starter show %s` will tell whether it was taken: %w", run, err)
	}
	return err
}

// confirm waits for the run's answer to a signal, and for the ledger to have it.
func (c *Client) confirm(ctx context.Context, before runstate.Summary, d approval.Decision, nonce string) error {
	receipt, err := c.receipt(ctx, before.ID, nonce)
	if err != nil {
		return err
	}
	if receipt.Nonce == "" {
		return c.tooLate(ctx, before.ID, d)
	}
	after, err := until(ctx, c.Reader(), before.ID, func(s runstate.Summary) (bool, error) {
		return s.Records >= receipt.Next || s.Sealed, nil
	})
	switch {
	case receipt.Refusal != nil:
		return &Refused{*receipt.Refusal}
	case err != nil || !after.Sealed:
		return err
	}
	// A run that was terminated is sealed without what it had yet to write.
	recorded := false
	_, err = Walk(ctx, c.Reader(), wire.Position{Run: before.ID, Seq: before.Records}, End, func(r record.Record) error {
		recorded = recorded || r.Kind == record.KindDecision && r.Request() == d.Request
		return nil
	})
	if err != nil || recorded {
		return err
	}
	return c.tooLate(ctx, before.ID, d)
}

// receipt returns a zero Receipt if the workflow ended without reading the signal.
func (c *Client) receipt(ctx context.Context, run, nonce string) (wire.Receipt, error) {
	for p, ended := workerPace(), false; ; ended = c.ended(ctx, run) {
		var receipt wire.Receipt
		err := c.query(ctx, run, "", wire.ReceiptQuery, nonce, &receipt)
		if err == nil && (receipt.Nonce != "" || ended) || err != nil && !unanswered(err) {
			return receipt, err
		}
		if err := p.wait(ctx); err != nil {
			return receipt, err
		}
	}
}

// tooLate refuses a decision on a run that has ended, with what became of the request.
func (c *Client) tooLate(ctx context.Context, run string, d approval.Decision) error {
	state, err := Read(ctx, c.Reader(), run, End, nil)
	switch q := state.Request(d.Request); {
	case err != nil:
		return err
	case q == nil:
		return refuse(d, fmt.Errorf("%w in run %s, which has ended", approval.ErrNotFound, run))
	default:
		return refuse(d, record.Closed{Outcome: cmp.Or(q.Outcome, record.Withdrawn)}.Err())
	}
}
