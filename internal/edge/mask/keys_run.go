package mask

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/ledger"
)

const (
	bindTimeout  = 10 * time.Second
	rotatePage   = 1000
	rotateAtOnce = 32 // concurrent writes share their commits
)

// Bind ties the keys to a ledger. A new ledger takes the newest key; one whose key is not held gives [ErrUnknownKey].
func (k *Keys) Bind(ctx context.Context, s ledger.Store) error {
	_, err := k.bind(ctx, s)
	return err
}

func (k *Keys) bind(ctx context.Context, s ledger.Store) (*dataKey, error) {
	id, err := s.Setting(ctx, ledger.SettingDataKey)
	if err == nil && id == "" {
		if _, err = s.SwapSetting(ctx, ledger.SettingDataKey, "", k.inUse().id); err == nil {
			id, err = s.Setting(ctx, ledger.SettingDataKey)
		}
	}
	if err != nil {
		return nil, err
	}
	key, err := k.find(id)
	if err != nil {
		return nil, fmt.Errorf("cannot use the ledger: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current, k.bound = key, s
	return key, nil
}

// NewRunKey makes a run's key, wrapped for [ledger.Run]. Bound keys first ask their ledger which
// data key is current, so a worker that outlives a rotation starts no run under the retired key.
func (k *Keys) NewRunKey(run string) (wrapped []byte, err error) { return k.newRunKey(run, nil) }

func (k *Keys) newRunKey(run string, first []byte) (wrapped []byte, err error) {
	k.mu.Lock()
	key, s := k.current, k.bound
	k.mu.Unlock()
	if s != nil {
		ctx, cancel := context.WithTimeout(context.Background(), bindTimeout)
		defer cancel()
		if key, err = k.bind(ctx, s); err != nil {
			return nil, err
		}
	}
	return key.wrap(run, append(randomKey(), first...)), nil
}

func (key *dataKey) wrap(run string, secret []byte) []byte {
	return append(header(key.public), key.wrapper.lock(run, secret)...)
}

// unwrap returns a run's key and the data key that wrapped it.
func (k *Keys) unwrap(r ledger.Run) (secret []byte, key *dataKey, err error) {
	if r.Erased {
		return nil, nil, fmt.Errorf("run %q: %w", r.ID, ledger.ErrErased)
	}
	id, box, err := cutHeader(r.Key)
	if err == nil {
		key, err = k.find(id)
	}
	if err == nil {
		secret, err = key.wrapper.open(r.ID, box)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open the key of run %q: %w", r.ID, err)
	}
	return secret, key, nil
}

// Rotate makes the newest key the ledger's, and rewraps every run's key with it. Runs carry on
// meanwhile. If it stops early, run it again. A run that cannot be rewrapped does not hold up the others.
func (k *Keys) Rotate(ctx context.Context, s ledger.Store) error {
	old, err := k.bind(ctx, s)
	if err != nil {
		return err
	}
	key, err := k.newest()
	if err != nil {
		return err
	}
	if _, err := s.SwapSetting(ctx, ledger.SettingDataKey, old.id, key.id); err != nil {
		return err
	}
	if now, err := k.bind(ctx, s); err != nil {
		return err
	} else if now.id != key.id {
		return errors.New("another rotation of the data key is under way; try again when it ends")
	}
	_, err = k.totalsKey(ctx, s, key, false)
	return errors.Join(err, k.rewrapAll(ctx, s, key))
}

// totalsName stands where a run's ID does. No run's has a slash.
const totalsName = "paraph/totals"

// Totals returns the vault that keys and encrypts a ledger's totals. It stores no values, and its key outlasts rotation.
func (k *Keys) Totals(ctx context.Context, s ledger.Store) (*Vault, error) {
	key, err := k.bind(ctx, s)
	if err != nil {
		return nil, err
	}
	secret, err := k.totalsKey(ctx, s, key, true)
	if err != nil {
		return nil, err
	}
	return NewVault(nil, totalsName, secret), nil
}

// totalsKey reads the key of the totals, and leaves it wrapped by key.
func (k *Keys) totalsKey(ctx context.Context, s ledger.Store, key *dataKey, create bool) (secret []byte, err error) {
	for swapped := false; !swapped && err == nil; {
		var stored string
		if stored, err = s.Setting(ctx, ledger.SettingTotalsKey); err != nil || stored == "" && !create {
			return nil, err
		}
		if secret = randomKey(); stored != "" {
			wrapped, _ := hex.DecodeString(stored) // unwrap refuses what is damaged
			var by *dataKey
			if secret, by, err = k.unwrap(ledger.Run{ID: totalsName, Key: wrapped}); err != nil || by.id == key.id || create {
				return secret, err
			}
		}
		swapped, err = s.SwapSetting(ctx, ledger.SettingTotalsKey, stored, hex.EncodeToString(key.wrap(totalsName, secret)))
	}
	return secret, err
}

func (k *Keys) rewrapAll(ctx context.Context, s ledger.Store, key *dataKey) error {
	var stuck []error
	for page := (ledger.RunFilter{Limit: rotatePage}); ; {
		runs, err := s.Runs(ctx, page)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			break
		}
		page.After = runs[len(runs)-1].ID
		var writes errgroup.Group
		writes.SetLimit(rotateAtOnce)
		for _, r := range runs {
			if len(r.Key) == 0 {
				continue
			}
			if secret, by, err := k.unwrap(r); err != nil {
				stuck = append(stuck, err)
			} else if by.id != key.id {
				writes.Go(func() error { return s.Rewrap(ctx, r.ID, r.Key, key.wrap(r.ID, secret)) })
			}
		}
		if err := writes.Wait(); err != nil {
			return err
		}
	}
	if len(stuck) > 0 {
		return fmt.Errorf("the data key is rotated, except for %d of the runs: %w", len(stuck), stuck[0])
	}
	return nil
}
