package paraphtest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// player plays the people of a run. The test environment calls it back from its
// own loop: after a real millisecond while activities run, and at once otherwise.
type player struct {
	ctx    context.Context
	env    *testsuite.TestWorkflowEnvironment
	ledger runs.Ledger
	run    string
	state  runs.State
	// key is the worker's, to which details are sealed.
	key       []byte
	people    roster
	decisions []Decision

	// played counts the decisions used. The last has taken effect once settled says so.
	played  int
	settled func(runstate.Summary) (bool, error)
	// left is the run as it waited when the decisions ran out.
	left *Result
	err  error
}

const tick = time.Millisecond

func (p *player) play(start *runs.Prepared) (*Result, error) {
	p.env.RegisterDelayedCallback(func() {
		for _, part := range start.Parts {
			p.env.SignalWorkflow(wire.InputSignal, part)
		}
		p.look()
	}, tick)
	p.env.ExecuteWorkflow(wire.RunWorkflow, start.Start)
	if p.err != nil || p.left != nil {
		return p.left, p.err
	}
	ended := p.env.GetWorkflowError()
	if workflow.IsContinueAsNewError(ended) {
		return nil, errors.New("the run is too long for the test environment; run it on embedded.Start")
	}
	if summary, err := p.ledger.Run(p.ctx, p.run); err != nil || !summary.Sealed {
		if ended != nil {
			err = wire.FaultOf(ended)
		}
		return nil, errors.Join(errors.New("the run was not sealed"), err)
	}
	result, err := gather(p.ctx, p.ledger, p.run)
	if err == nil && p.played < len(p.decisions) {
		err = fmt.Errorf("decision %d of %d found no request, since the run had ended as %s", p.played+1, len(p.decisions), result.Status)
		err = errors.Join(err, result.Err)
	}
	return result, err
}

// look takes the next step, and cancels a run that is not to go on.
func (p *player) look() {
	var again time.Duration
	if again, p.err = p.step(); p.err != nil || p.left != nil {
		p.env.CancelWorkflow()
		return
	}
	p.env.RegisterDelayedCallback(p.look, max(again, tick))
}

// step acts if the run waits for a person, and says how much time may then be skipped.
func (p *player) step() (time.Duration, error) {
	summary, err := p.ledger.Run(p.ctx, p.run)
	if errors.Is(err, wire.ErrUnknownRun) {
		return 0, nil
	}
	if err == nil && summary.Status == record.Running {
		return p.skip()
	}
	if err != nil || summary.Status != record.Waiting {
		return 0, err
	}
	if p.settled != nil {
		if ok, err := p.settled(summary); !ok {
			return 0, err
		}
	}
	view, err := p.ledger.View(p.ctx, p.run)
	if err != nil || view.Records != summary.Records || len(view.Pending) == 0 {
		return 0, err
	}
	if p.played == len(p.decisions) {
		p.left, err = gather(p.ctx, p.ledger, p.run)
		return 0, err
	}
	d := p.decisions[p.played]
	p.played++
	var skip time.Duration
	request, err := d.pick(view.Pending)
	switch {
	case err != nil:
	case d.expire:
		skip, err = p.outwait(request, summary)
	default:
		err = p.send(d, request)
	}
	if err != nil {
		return 0, fmt.Errorf("decision %d: %w", p.played, err)
	}
	return skip, nil
}

// skip says how long a run has nothing to do but wait.
func (p *player) skip() (time.Duration, error) {
	p.state.Next.Run = p.run
	err := p.state.CatchUp(p.ctx, p.ledger, runs.End, nil)
	if until := p.state.Until(); !until.IsZero() && len(p.state.Calls) == 0 {
		return until.Sub(p.env.Now()), err
	}
	return 0, err
}

func (p *player) outwait(r approval.Request, before runstate.Summary) (time.Duration, error) {
	if r.ExpiresAt == nil {
		return 0, fmt.Errorf("the request at node %s never expires", r.Node)
	}
	p.settled = func(s runstate.Summary) (bool, error) { return s.Records > before.Records, nil }
	return r.ExpiresAt.Sub(p.env.Now()), nil
}

func (p *player) send(d Decision, r approval.Request) error {
	decision, err := d.on(r)
	if err != nil {
		return err
	}
	nonce := strconv.Itoa(p.played)
	payload, err := sign.Make(decision, sign.Options{
		Key: p.people.key(d.By), Nonce: nonce,
		Seal: mask.Sealer(p.key),
	})
	if err != nil {
		return err
	}
	p.env.SignalWorkflow(wire.ApprovalSignal, payload)
	p.settled = func(s runstate.Summary) (bool, error) {
		var receipt wire.Receipt
		answer, err := p.env.QueryWorkflow(wire.ReceiptQuery, nonce)
		if err == nil {
			err = answer.Get(&receipt)
		}
		return receipt.Nonce != "" && s.Records >= receipt.Next, err
	}
	return nil
}
