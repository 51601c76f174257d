// Package outage decides what a run does when a model fails in a way that may pass:
// wait and ask again, turn to the model's fallback, or give up.
package outage

import (
	"cmp"
	"time"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

const (
	// patience is how long a run waits for a provider that has answered it.
	patience = 10 * time.Minute
	// takeover is how long a model that has a fallback may be unavailable.
	takeover = 30 * time.Second
	// leastRetries are made however long they take, and are all that a host gets which has never answered.
	leastRetries = 4
	// unreachable is how long a run tries to connect to such a host.
	unreachable = 8 * time.Second
	longestWait = 15 * time.Second
)

// Failure is one failed attempt.
type Failure struct {
	Took, RetryAfter time.Duration
	// Known is set if the model's host has answered in this run, even with this failure.
	Known bool
	// Silent is set if the attempt reached no server.
	Silent bool
}

// Choices is what the graph allows.
type Choices struct {
	// First is the agent's own model, and Fallback that of the model which failed, if it has one.
	First, Fallback string
	// Retry is the node's. Zero leaves it to this package, and less allows none.
	Retry int
}

// Next returns the state for the next attempt and the wait before it, or false to give up.
// It counts only attempts and waits, so time with no worker running uses up no patience.
func Next(o wire.Outage, f Failure, c Choices) (_ wire.Outage, wait time.Duration, ok bool) {
	o.Tries, o.Waited, o.Total, o.Known = o.Tries+1, o.Waited+f.Took, o.Total+f.Took, o.Known || f.Known
	wait = cmp.Or(f.RetryAfter, min(250*time.Millisecond<<min(o.Tries, 7), longestWait))

	spent := o.Tries > c.Retry
	if c.Retry == 0 {
		spent = o.Tries > leastRetries && (!f.Known || o.Total >= patience) || !f.Known && f.Silent && o.Waited >= unreachable
		// One long wait is sat out as told, but no second.
		spent = spent || f.RetryAfter > 0 && o.Total >= patience
	}
	other := c.Fallback
	if other == "" && o.Model != c.First && c.Retry == 0 && o.Known && o.Total < patience {
		other = c.First // it may be back by now
	}
	switch {
	case other != "" && (spent || o.Waited+wait >= takeover):
		if wait = max(takeover-o.Waited, 0); spent {
			wait = 0
		}
		return wire.Outage{Model: other, Total: o.Total + wait, Known: o.Known}, wait, true
	case spent:
		return o, 0, false
	}
	o.Waited, o.Total = o.Waited+wait, o.Total+wait
	return o, wait, true
}
