package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// claims makes each call at most once.
type claims struct {
	*Config
	chain *chain
	// inHand holds a channel for each call that this process is making, closed when it is done.
	inHand sync.Map
}

// outcome is what became of a call, unmasked. It is stored encrypted with the call's claim.
type outcome struct {
	Value  json.RawMessage `json:"value,omitempty"`
	Status string          `json:"status,omitempty"`
	// Failure says why the call certainly had no effect, or is safe to abandon.
	Failure  string          `json:"failure,omitempty"`
	Withheld *record.Verdict `json:"withheld,omitempty"`
	Void     bool            `json:"void,omitempty"`
	Kept     []string        `json:"kept,omitempty"`
	// Unknown says why nobody knows. Such an outcome is not stored.
	Unknown string `json:"-"`
	// Later leaves an idempotent call to the next worker, as this one is stopping.
	Later bool `json:"-"`
}

// effect is a call that must happen at most once.
type effect struct {
	call int
	// held is the outcome of a call that is not to be made. Otherwise make makes
	// it, and is told whether an earlier attempt may have. Once its context ends,
	// it finishes the try in hand and starts no other.
	held *outcome
	make func(ctx context.Context, resumed bool) outcome
	// resumable, if set, says whether a call may be made again that was claimed
	// for some destination and left no result. destination goes with this claim.
	resumable   func(claimed string) bool
	destination string
	// entry goes into the tool's list with the claim, and after is ledger.Batch.After. claimed, if set, hears that the claim has been tried.
	entry   *ledger.Call
	after   *int64
	claimed func()
}

const interrupted = "The worker was interrupted while making it."

// once writes a batch, claims a call, and makes it if the claim is new. A call that
// is held back is claimed too, so that no stray attempt can make it afterwards.
func (c *claims) once(ctx context.Context, r *run, b wire.Batch, e effect) (outcome, wire.Done, error) {
	batch, done, err := c.chain.link(ctx, r, b)
	if err != nil {
		return outcome{}, done, err
	}
	leave, err := c.alone(ctx, r, e.call)
	if err != nil {
		return outcome{}, done, err
	}
	defer leave()
	// From the claim on, cancellation waits: cutting a call short would only lose its result.
	steady := context.WithoutCancel(ctx)
	batch.Destination, batch.Call, batch.After = e.destination, e.entry, e.after
	claim, err := c.Store.Claim(steady, batch, e.call)
	if e.claimed != nil {
		e.claimed()
	}
	if err != nil {
		return outcome{}, done, err
	}
	c.chain.observe(r, batch)
	var o outcome
	switch {
	case claim.Result != nil:
		o, err = stored(r, e.call, claim.Result)
		return o, done, err
	case claim.First && e.held != nil:
		o = *e.held
	case claim.First || e.resumable != nil && e.resumable(claim.Destination):
		o = e.make(ctx, !claim.First)
	default:
		o.Unknown = interrupted
	}
	if o.Later {
		return o, done, errors.New("the worker is stopping; another will try the call again")
	}
	if o.Unknown == "" {
		err = c.settle(steady, r, e.call, o)
	}
	return o, done, err
}

// alone waits until no other attempt in this process has the call in hand, as one
// does when a heartbeat was late. Its result is then there to read.
func (c *claims) alone(ctx context.Context, r *run, call int) (leave func(), err error) {
	return c.hold(ctx, r.row.ID+"/"+strconv.Itoa(call))
}

// hold waits until nobody else in this process holds a key.
func (c *claims) hold(ctx context.Context, key string) (leave func(), err error) {
	for mine := make(chan struct{}); ; {
		other, busy := c.inHand.LoadOrStore(key, mine)
		if !busy {
			return sync.OnceFunc(func() { c.inHand.Delete(key); close(mine) }), nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func outcomePurpose(call int) string { return "outcome/" + strconv.Itoa(call) }

// settle stores an outcome. Only this process has it, so it outlasts a ledger that is down.
func (c *claims) settle(ctx context.Context, r *run, call int, o outcome) error {
	box := r.vault.Encrypt(outcomePurpose(call), jsonv.Encode(o))
	for try := 1; ; try++ {
		err := c.Store.Settle(ctx, r.row.ID, call, box)
		if err == nil || errors.Is(err, ledger.ErrNotFound) || errors.Is(err, ledger.ErrErased) || errors.Is(err, ledger.ErrSealed) {
			return err
		}
		c.Logger.Warn("cannot store a call's result yet", "run", r.row.ID, "call", call, "error", mask.Scrub(err.Error()))
		if !pause(ctx, try) {
			return err
		}
	}
}

func stored(r *run, call int, box []byte) (o outcome, err error) {
	plain, err := r.vault.Decrypt(outcomePurpose(call), box)
	if err == nil {
		err = json.Unmarshal(plain, &o)
	}
	if err != nil {
		return o, fmt.Errorf("the stored result of call %d is damaged", call)
	}
	return o, nil
}

// pause backs off after a failed try. It returns false if ctx ends or the worker is stopping.
func pause(ctx context.Context, try int) bool { return pauseAtLeast(ctx, try, 0) }

func pauseAtLeast(ctx context.Context, try int, least time.Duration) bool {
	select {
	case <-time.After(max(least, min(125*time.Millisecond<<min(try, 7), 10*time.Second))):
		return true
	case <-ctx.Done():
		return false
	case <-activity.GetWorkerStopChannel(ctx):
		return false
	}
}

// report turns an outcome into the event that answers its command. masked gives its value.
func (o outcome) report(ctx context.Context, r *run, call int, masked func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	ctx = context.WithoutCancel(ctx)
	e := record.Returned{Withheld: o.Withheld, Void: o.Void, Kept: o.Kept}
	var err error
	switch {
	case o.Unknown != "":
		e.Unknown, err = r.Quote(ctx, o.Unknown)
	case o.Failure != "":
		message, err := r.Quote(ctx, o.Failure)
		e.Answer = record.Answer{Call: call, Failure: &record.Failure{Message: message}, FailedOpen: r.FailedOpen()}
		return jsonv.Encode(e), err
	case o.Withheld == nil:
		if e.Value, err = masked(ctx); err == nil && o.Status != "" {
			e.Status, err = r.Message(ctx, o.Status)
		} else if err != nil {
			e.Value, err = nil, fmt.Errorf("the call was made, but its result cannot be taken in: %w", err)
		}
	}
	e.Answer, err = r.Answer(ctx, call, err)
	return jsonv.Encode(e), err
}

// stillUnknown refuses to hear that a call did not happen once its answer has come after all.
func (c *claims) stillUnknown(ctx context.Context, r *run, call int) error {
	o, _, err := c.outcomeOf(ctx, r.row.ID, call)
	for _, earlier := range r.scope.Earlier {
		if err == nil && o.Value == nil {
			o, _, err = c.outcomeOf(ctx, earlier, call)
		}
	}
	if err == nil && o.Value != nil && o.Status == "" {
		err = fmt.Errorf("%w: the call has since returned, so it did happen", approval.ErrNotAllowed)
	}
	return err
}

// outcomeOf reads a claim of any run. The outcome of one with no result is unknown.
func (c *Config) outcomeOf(ctx context.Context, id string, call int) (o outcome, claimed bool, err error) {
	claim, claimed, err := c.Store.Claimed(ctx, id, call)
	if err != nil || claim.Result == nil {
		return outcome{Unknown: interrupted}, claimed, err
	}
	r := new(run)
	if r.row, err = c.Store.Run(ctx, id); err == nil {
		r.vault, err = c.Keys.Vault(c.Store, r.row)
	}
	if err == nil {
		o, err = stored(r, call, claim.Result)
	}
	return o, true, err
}
