package activities

import (
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// voters establishes whose decisions count.
type voters struct{ *Config }

// trust is what earlier decisions are judged against now. Any key that has served
// the ledger may have vouched for one.
func (v *voters) trust(ctx context.Context, r *run) (sign.Trust, error) {
	roster, err := v.Catalog.Roster()
	if err != nil {
		return sign.Trust{}, err
	}
	if roster == nil && r.scope.Roster {
		return sign.Trust{}, errors.New("the run started under a roster, and this worker has none; set PARAPH_APPROVERS")
	}
	keys, err := v.AttestorKeys(ctx)
	if err != nil {
		return sign.Trust{}, err
	}
	return sign.Trust{Roster: roster, Workers: keys, StartKey: r.scope.StartKey, EarlierKeys: r.scope.EarlierKeys, Open: v.Keys.Unseal}, nil
}

// author verifies a signal. Only the attestor key in use vouches for a new sign-in,
// so rotating a key that leaked takes that power from it.
func (v *voters) author(payload []byte, trust sign.Trust) (approval.Vote, error) {
	attestor, err := v.Attestor()
	if err != nil {
		return approval.Vote{}, err
	}
	trust.Workers = []ed25519.PublicKey{attestor.PublicKey()}
	s, _ := sign.Parse(payload) // Verify repeats its error
	return s.Verify(trust)
}
