package mask

import (
	"context"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/ledger"
)

// NoteKind is the kind of what a run keeps in its vault for its own use. A note is no item: no placeholder names it, and no seal lists it.
const NoteKind = "note"

func isNote(name string) bool { return !strings.HasPrefix(name, "[") }

func (v *Vault) note(name string, plain []byte) ledger.Value {
	return ledger.Value{Name: name, Kind: NoteKind, Digest: v.names.sum(NoteKind, plain), Box: v.values.lock(name, plain)}
}

// PutNote stores bytes under a name that no other bytes have.
func (v *Vault) PutNote(ctx context.Context, name string, plain []byte) error {
	_, err := v.store.PutValues(ctx, v.run, []ledger.Value{v.note(name, plain)})
	return err
}

// Notes returns those of the named notes that exist.
func (v *Vault) Notes(ctx context.Context, names ...string) ([][]byte, error) {
	stored, err := v.store.Values(ctx, v.run, ledger.ValueFilter{Names: names})
	notes := make([][]byte, len(stored))
	for i, e := range stored {
		if notes[i], err = v.values.open(e.Name, e.Box); err != nil {
			return nil, fmt.Errorf("run %q: cannot decrypt %s: %w", v.run, e.Name, err)
		}
	}
	return notes, err
}
