// Package ledgertest checks that a [ledger.Store] keeps the rules that runs depend on.
//
//	func TestStore(t *testing.T) {
//		ledgertest.Run(t, func(t *testing.T) ledger.Store { return openEmptyStore(t) })
//	}
//
// It races goroutines on one Store. It cannot cut the power or start other
// processes, so durability and sharing need tests of their own.
package ledgertest

import (
	"testing"

	"github.com/paraph-go/paraph/ledger"
)

// Run runs each check as a subtest. Every check calls open once for a new, empty store, and closes it.
func Run(t *testing.T, open func(t *testing.T) ledger.Store) {
	for _, c := range []struct {
		name  string
		check func(*suite)
	}{
		{"Create", checkCreate},
		{"UnknownRun", checkUnknownRun},
		{"ListRuns", checkListRuns},
		{"Handover", checkHandover},
		{"Rewrap", checkRewrap},
		{"Append", checkAppend},
		{"AppendRepeats", checkAppendRepeats},
		{"AppendRefuses", checkAppendRefuses},
		{"ExactBytes", checkExactBytes},
		{"Seal", checkSeal},
		{"Requests", checkRequests},
		{"Claims", checkClaims},
		{"ClaimRefuses", checkClaimRefuses},
		{"Values", checkValues},
		{"Erase", checkErase},
		{"Forget", checkForget},
		{"Index", checkIndex},
		{"Settings", checkSettings},
		{"CancelAndClose", checkCancelAndClose},
		{"Stream", checkStream},
		{"RaceCreate", raceCreate},
		{"RaceClaim", raceClaim},
		{"RaceAppend", raceAppend},
		{"RaceHandover", raceHandover},
		{"RaceValues", raceValues},
		{"RaceSetting", raceSetting},
		{"RaceSeals", raceSeals},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &suite{t: t, ctx: t.Context(), store: open(t)}
			defer func() { s.ok(s.store.Close()) }()
			c.check(s)
		})
	}
}
