package workflows

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

const (
	// maxRefusals keeps a flood of junk from growing the chain without end. Later
	// refusals still show in the web UI, and their senders still get receipts.
	maxRefusals   = 1000
	shownRefusals = 10
	keptReceipts  = 128
)

// listen sets up the signal and the queries.
func (d *driver) listen() error {
	d.signals = workflow.GetSignalChannelWithOptions(d.ctx, wire.ApprovalSignal, workflow.SignalChannelOptions{
		Description: `Decide a request: {"request": "ID", "decision": "approve" or "reject", "by": "your name", "reason": "optional"}`,
	})
	d.visits = workflow.GetSignalChannel(d.ctx, wire.VisitSignal)
	err := workflow.SetQueryHandlerWithOptions(d.ctx, wire.PendingQuery,
		func() ([]approval.Request, error) {
			if d.parked {
				return nil, errors.New("the run is reading its state; ask again in a moment")
			}
			return d.Machine.Pending(), nil
		},
		workflow.QueryHandlerOptions{Description: "The requests that wait for a person."})
	if err != nil {
		return err
	}
	if err := workflow.SetQueryHandler(d.ctx, wire.HeldQuery, func() (string, error) { return d.held, nil }); err != nil {
		return err
	}
	return workflow.SetQueryHandler(d.ctx, wire.ReceiptQuery, func(nonce string) (wire.Receipt, error) {
		if i := slices.IndexFunc(d.Receipts, func(r wire.Receipt) bool { return r.Nonce == nonce }); i >= 0 {
			return d.Receipts[i], nil
		}
		return wire.Receipt{}, nil
	})
}

// nextSignal takes a signal raw, since the SDK would silently drop one that it cannot decode.
func (d *driver) nextSignal() (payload []byte, ok bool) {
	if len(d.backlog) > 0 {
		payload, d.backlog = d.backlog[0], d.backlog[1:]
		return payload, true
	}
	var raw converter.RawValue
	ok = d.signals.ReceiveAsync(&raw)
	return raw.Payload().GetData(), ok
}

func (d *driver) drainSignals() error {
	for payload, ok := d.nextSignal(); ok; payload, ok = d.nextSignal() {
		if err := d.receive(payload); err != nil {
			return err
		}
	}
	return nil
}

// address finds the open request that a signal is for. It returns as much of
// the signal as could be read even when it fails.
func (d *driver) address(payload []byte) (*sign.Signal, record.Opened, error) {
	s, err := sign.Parse(payload)
	if err != nil {
		return s, record.Opened{}, err
	}
	opened, err := d.Machine.Request(s.Request)
	return s, opened, err
}

// receive takes a signal as a decision, or refuses it.
func (d *driver) receive(payload []byte) error {
	s, opened, why := d.address(payload)
	if why == nil {
		var judged wire.Judged
		call := d.Machine.Call(opened.ID)
		deciding := wire.Deciding{Scope: d.Scope, Signal: payload, Opened: opened, Rules: call.Rules, Run: call.Run, Setting: d.Machine.Setting(opened.ID)}
		if err := d.locally(wire.DecideActivity, "check a decision", deciding, &judged); err != nil {
			return err
		}
		why = d.take(judged)
	}
	receipt := wire.Receipt{Nonce: s.Nonce}
	if why != nil {
		refusal := approval.Refuse(s.Request, s.By, d.tick(), why)
		receipt.Refusal, d.stale = &refusal, true
		d.Refused = append(d.Refused[max(0, len(d.Refused)+1-shownRefusals):], refusal)
		if d.Refusals < maxRefusals {
			d.Refusals++
			if err := d.apply(record.New(record.KindRefusal, refusal)); err != nil {
				return fmt.Errorf("record a refusal: %w", err)
			}
		}
	}
	if receipt.Next = d.journal.next(); s.Nonce != "" {
		d.Receipts = append(d.Receipts[max(0, len(d.Receipts)+1-keptReceipts):], receipt)
	}
	return nil
}

// take gives the Machine a decision that a worker has checked, and returns why it is refused, if it is.
func (d *driver) take(judged wire.Judged) error {
	if judged.Policy != nil {
		if err := d.apply(record.New(record.KindPolicyRead, judged.Policy)); err != nil {
			return err
		}
	}
	if judged.Refusal != nil {
		return judged.Refusal.Err()
	}
	return d.apply(record.New(record.KindDecision, judged.Decided))
}
