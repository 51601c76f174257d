package mask

import (
	"context"
	"fmt"

	"github.com/paraph-go/paraph/ledger"
)

// HeirKey is NewRunKey for a run that goes on from another, whose placeholders it keeps.
func (k *Keys) HeirKey(run string, parent ledger.Run) (wrapped []byte, err error) {
	theirs, _, err := k.unwrap(parent)
	if err != nil {
		return nil, err
	}
	return k.newRunKey(run, theirs[len(theirs)-keySize:])
}

// Lasting is Derive for what stays the same in the runs that go on from this one.
func (v *Vault) Lasting(purpose string, data []byte) string { return v.lasting.sum(purpose, data) }

// Inherit copies a parent's values and notes under v's own key, so that erasing either run leaves the other whole.
func (v *Vault) Inherit(ctx context.Context, parent *Vault) error {
	const batchBytes = 4 << 20
	listed, err := parent.store.Values(ctx, parent.run, ledger.ValueFilter{MaxBox: listedBox})
	if err != nil {
		return err
	}
	var batch []ledger.Value
	size := 0
	for i, value := range listed {
		if value.Box == nil {
			whole, err := parent.store.Values(ctx, parent.run, ledger.ValueFilter{Names: []string{value.Name}})
			if err != nil {
				return err
			} else if len(whole) == 0 {
				return fmt.Errorf("run %q: %w", parent.run, ledger.ErrErased)
			}
			value = whole[0]
		}
		plain, err := parent.values.open(value.Name, value.Box)
		if err != nil {
			return fmt.Errorf("run %q: cannot decrypt %s: %w", parent.run, value.Name, err)
		}
		value.Box = v.values.lock(value.Name, plain)
		if batch, size = append(batch, value), size+len(plain); size > batchBytes || i == len(listed)-1 {
			if _, err := v.store.PutValues(ctx, v.run, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return nil
}
