package workflows

import (
	"go.temporal.io/sdk/converter"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// nextVisit takes an outside agent's next message. One that cannot be read is empty.
func (d *driver) nextVisit() (sealed []byte, ok bool) {
	if len(d.visited) > 0 {
		sealed, d.visited = d.visited[0], d.visited[1:]
		return sealed, true
	}
	var raw converter.RawValue
	if ok = d.visits.ReceiveAsync(&raw); ok {
		_ = converter.GetDefaultDataConverter().FromPayload(raw.Payload(), &sealed)
	}
	return sealed, ok
}

// visit gives the Machine an outside agent's message. One that it does not take leaves no
// record, since its gateway reads what became of it from the chain, and sends it again if need be.
func (d *driver) visit(sealed []byte) error {
	if !d.Machine.Serving() || len(sealed) == 0 {
		return nil
	}
	var heard *record.Visit
	err := d.locally(wire.HearActivity, "hear the agent", wire.Hearing{Scope: d.Scope, Sealed: sealed}, &heard)
	if err == nil && heard != nil {
		_ = d.apply(record.New(record.KindVisit, heard))
	}
	return err
}

// leftoverVisits drains the messages that came since the handover, as far as they fit.
func (d *driver) leftoverVisits() (kept [][]byte) {
	room := maxCarriedSignals / 2
	for sealed, ok := d.nextVisit(); ok; sealed, ok = d.nextVisit() {
		if room -= len(sealed) + 8; room >= 0 {
			kept = append(kept, sealed)
		}
	}
	return kept
}
