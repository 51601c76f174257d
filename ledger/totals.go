package ledger

import (
	"context"
	"errors"
	"time"
)

// ErrOvertaken means that a tool's list is longer than a claim took it to be. Nothing was written.
var ErrOvertaken = errors.New("another call of the tool was claimed first")

// SettingTotalsKey is the key of the totals, wrapped by the data key.
const SettingTotalsKey = "totals-key"

// A Counter is a Store that keeps the totals of approval rules. On one that is not, a rule with a total always holds.
//
// A tool that has ever had a total has a list, which only grows: of its claims, and of notes that one of those is void.
// [Store.Claim] adds Batch.Call to it. Each total is a set of sums that follows such a list, as far as it has been given it.
type Counter interface {
	// Begin starts a tool's list, unless it has one.
	Begin(ctx context.Context, tool string) error
	// List adds calls to their tools' lists. It passes over a tool with no list, what is there already, and a void call that is not.
	List(ctx context.Context, calls []Call) error
	// Listed returns at most limit calls of a tool's list, from a place on. Those of an erased run have no Data.
	Listed(ctx context.Context, tool string, from int64, limit int) ([]Call, error)
	// Tally takes shares into a total, and returns one of its sums. A power cut may undo it.
	Tally(ctx context.Context, t Tally) (Tallied, error)
}

// A Call is an entry in a tool's list.
type Call struct {
	Tool, Run string
	Number    int
	At        time.Time
	Void      bool
	Data      []byte
}

// A Share is what a call adds to one sum of a total. A void one takes back the share of the same run and number.
type Share struct {
	Call
	Group string
	// Amount is opaque to the store.
	Amount []byte
}

// A Tally names a sum. Its Shares come from the places From up to To of the tool's list, and are taken only if the total has come exactly to From.
type Tally struct {
	Total, Group string
	// Since drops the group's older shares, for good.
	Since    time.Time
	From, To int64
	Shares   []Share
	// Add returns a sum, which is nil at first, with an amount added or taken away.
	Add func(sum, amount []byte, away bool) ([]byte, error)
}

// Tallied is a sum that counts the list up to the place Next, with its newest shares.
type Tallied struct {
	Next   int64
	Sum    []byte
	Latest []Share
}
