package workflows

import (
	"encoding/json"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	// An execution hands on well before Temporal's limits, while its history is quick to replay.
	maxHistoryEvents = 4000
	maxHistoryBytes  = 8 << 20
	// What it hands on must fit one payload of 2 MiB, so a larger state goes by way of the vault. It comes back through the next history, which holds 50 MiB.
	maxCarriedState   = 1400 << 10
	maxState          = 24 << 20
	maxCarriedSignals = 256 << 10
	maxCarriedCommand = 512
)

// tired reports whether the execution should start no more activities, and hand on
// once those in flight have landed. A stopped run is about to end anyway.
func (d *driver) tired() bool {
	info := workflow.GetInfo(d.ctx)
	return !d.Stopped && (info.GetCurrentHistoryLength() > maxHistoryEvents || info.GetCurrentHistorySize() > maxHistoryBytes+d.unparked)
}

// continueAsNew records a handover and ends the execution. It returns nil if
// the run is to end here instead.
func (d *driver) continueAsNew() error {
	d.recallNotices()
	d.recallRests()
	d.tick()
	for i := range d.Queue {
		if q := &d.Queue[i]; q.Seq > 0 && len(q.Data) > maxCarriedCommand {
			q.shrink()
		}
	}
	state := jsonv.Encode(d.carried)
	carried, limit := wire.Carried{State: state}, maxCarriedState
	if len(state) > limit && workflow.GetVersion(d.ctx, "park-state", workflow.DefaultVersion, 1) == 1 {
		limit = maxState
	}
	if len(state) > limit {
		why := fmt.Sprintf("the run's state takes %d KiB, and the limit is %d KiB", len(state)>>10, limit>>10)
		return d.stop(record.Stopped{Status: record.Failed, Error: why})
	}
	if len(state) > maxCarriedState {
		carried.State = nil
		if err := d.locally(wire.ParkActivity, "store the run's state", []byte(state), &carried.Parked); err != nil {
			return err
		}
	}
	if err := d.apply(record.New(record.KindHandover, record.Handover{State: wire.Digest(state)})); err != nil {
		return err
	}
	for len(d.journal.unsent) > 0 {
		if err := d.flush(); err != nil {
			return err
		}
	}
	if d.outer.Err() != nil {
		return nil
	}
	carried.Head, carried.Signals, carried.Visits = d.journal.head, d.leftoverSignals(), d.leftoverVisits()
	return workflow.NewContinueAsNewError(d.ctx, wire.RunWorkflow, wire.Start{Carried: &carried})
}

// leftoverSignals drains the signals that came since the handover. If a flood
// has left more than fit, those that name an open request go first.
func (d *driver) leftoverSignals() [][]byte {
	var plausible, junk, kept [][]byte
	for payload, ok := d.nextSignal(); ok; payload, ok = d.nextSignal() {
		if _, _, err := d.address(payload); err == nil {
			plausible = append(plausible, payload)
		} else {
			junk = append(junk, payload)
		}
	}
	room := maxCarriedSignals
	for _, payload := range append(plausible, junk...) {
		if cost := len(payload) + 8; cost <= room {
			kept, room = append(kept, payload), room-cost
		}
	}
	return kept
}

// resume takes over from the execution before, once the ledger has confirmed the state.
func (d *driver) resume(start wire.Start) error {
	c := start.Carried
	resuming := wire.Resuming{From: workflow.GetInfo(d.ctx).ContinuedExecutionRunID, State: c.Parked.Digest, Head: c.Head}
	// Queries are answered while the ledger is asked, so a state that is at hand is read first.
	if d.parked = c.Parked.Parts > 0; !d.parked {
		resuming.State = wire.Digest(c.State)
		if err := d.restore(c.State); err != nil {
			return err
		}
	}
	var resumed wire.Resumed
	if err := d.locally(wire.ResumeActivity, "take over from the last execution", resuming, &resumed); err != nil {
		return err
	}
	d.owner, d.announces = resumed.Execution, resumed.Notify
	d.journal.head, d.backlog, d.visited, d.stale = c.Head, c.Signals, c.Visits, true
	if !d.parked {
		return nil
	}
	return d.unpark(c.Parked)
}

func (d *driver) unpark(parked wire.Parked) error {
	var state []byte
	for i := range parked.Parts {
		var part []byte
		if err := workflow.ExecuteActivity(withOptions(d.ctx, "read the run's state"), wire.UnparkActivity, parked.Note(i)).Get(d.ctx, &part); err != nil {
			return final(err)
		}
		state = append(state, part...)
	}
	// Anyone could have completed those activities.
	if wire.Digest(state) != parked.Digest {
		state = nil
	}
	d.parked, d.unparked = false, workflow.GetInfo(d.ctx).GetCurrentHistorySize()
	return d.restore(state)
}

func (d *driver) restore(state []byte) error {
	if err := json.Unmarshal(state, &d.carried); err != nil || d.Machine == nil {
		return wire.Final(fmt.Errorf("%w: its state is unreadable", wire.ErrForeign))
	}
	return nil
}
