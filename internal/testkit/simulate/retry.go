package simulate

import (
	"maps"

	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Retry starts the run that goes on from r, as if r had been sealed as failed just now, with its commands in flight
// unclaimed but for those given. It is started by as, and shares r's vault and script.
func (r *Run) Retry(as string, claimed ...record.Returned) (*Run, error) {
	var salvage machine.Salvage
	for _, next := range r.Records {
		if err := salvage.Take(next); err != nil {
			return nil, err
		}
	}
	state, err := salvage.State()
	if err != nil {
		return nil, err
	}
	s := record.Read[record.Started](r.Records[0])
	parent := &record.Parent{Run: s.Run, Before: s.Retries.Runs(), Starters: []string{s.StartedBy}, State: state, Claimed: claimed}
	if s.Retries != nil {
		parent.Starters = append(s.Retries.Starters, s.StartedBy)
	}
	next := *r
	next.Machine, next.Records, next.InFlight, next.Result, next.played = new(machine.Machine), nil, nil, nil, maps.Clone(r.played)
	next.script.Run += "r"
	s.Machine, s.Run, s.StartedBy, s.Nonce, s.Input, s.Retries = record.Version, next.script.Run, as, nonce(next.script.Run), record.Values{}, parent
	return &next, next.Apply(record.KindStarted, s)
}
