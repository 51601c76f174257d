package runs

import (
	"context"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Standing drops from open requests the approvals that today's roster no longer backs, as a worker will at the
// next decision. Where the roster cannot be read they stay as recorded, and that decision's refusal says why.
func (l Ledger) Standing(ctx context.Context, requests []approval.Request) error {
	if !slices.ContainsFunc(requests, func(q approval.Request) bool { return len(q.Approvals) > 0 }) {
		return nil
	}
	read := l.Roster
	if read == nil {
		read = (&catalog.Catalog{Approvers: l.Home.Approvers, Memory: catalog.MemoryOf(l.Home.Home)}).Roster
	}
	roster, _ := read()
	if roster == nil {
		return nil
	}
	keys, err := l.Home.AttestorKeys(ctx)
	for i, q := range requests {
		standing := append([]approval.Vote{}, sign.StandingIn(q, sign.Trust{Roster: roster, Workers: keys})...)
		requests[i].Approvals = slices.DeleteFunc(standing, func(v approval.Vote) bool { return !q.Heeds(v) })
	}
	return err
}
