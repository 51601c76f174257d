package api

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	// sweepEvery is how soon a request that sends nothing is ended once its token is revoked.
	sweepEvery = 250 * time.Millisecond
	readWait   = 5 * time.Second
)

// tokens reads the ledger's, for many requests at a time.
type tokens struct {
	ledger runs.Ledger

	reading sync.Mutex
	set     runs.TokenSet
	err     error
	// asOf is when the last read began.
	asOf time.Time

	mu       sync.Mutex
	watched  map[*holder]bool
	sweeping bool
}

// A holder is a token, for the length of one request.
type holder struct {
	runs.Token
	hash string
	end  context.CancelCauseFunc
}

func newTokens(l runs.Ledger) *tokens { return &tokens{ledger: l, watched: map[*holder]bool{}} }

// find returns a token as it was at some time after since, or errBadToken.
func (ts *tokens) find(hash string, since time.Time) (runs.Token, error) {
	ts.reading.Lock()
	defer ts.reading.Unlock()
	if !ts.asOf.After(since) {
		ctx, cancel := context.WithTimeout(context.Background(), readWait)
		defer cancel()
		ts.asOf = time.Now()
		ts.set, ts.err = ts.ledger.Tokens(ctx, ts.set)
	}
	t, ok := ts.set.Tokens[hash]
	switch {
	case ok && t.Expired(time.Now()), !ok && ts.err == nil:
		return runs.Token{}, errBadToken
	case ts.err != nil:
		return runs.Token{}, ts.err
	}
	return t, nil
}

// ended reports whether a token is known to be revoked or expired, and if so ends its request.
// A ledger that cannot be read ends none, since it has nothing to tell them either.
func (ts *tokens) ended(h *holder, since time.Time) bool {
	_, err := ts.find(h.hash, since)
	ended := errors.Is(err, errBadToken)
	if ended {
		h.end(errBadToken)
	}
	return ended
}

// watch ends a request when its token ends, until stop is called.
func (ts *tokens) watch(h *holder) (stop func()) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.watched[h] = true; !ts.sweeping {
		ts.sweeping = true
		time.AfterFunc(sweepEvery, ts.sweep)
	}
	return func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		delete(ts.watched, h)
	}
}

// sweep takes one read of the ledger, however many requests are open, and none while there are none.
func (ts *tokens) sweep() {
	ts.mu.Lock()
	open := slices.Collect(maps.Keys(ts.watched))
	ts.sweeping = len(open) > 0
	ts.mu.Unlock()
	now := time.Now()
	for _, h := range open {
		ts.ended(h, now)
	}
	if len(open) > 0 {
		time.AfterFunc(sweepEvery, ts.sweep)
	}
}
