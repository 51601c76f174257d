// Package home is an installation: its settings, its folder, its ledger, its two keys, and
// the election of the one process that hosts its embedded server.
package home

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

// Files in a home.
const (
	ledgerFile   = "ledger.db"
	dataKeyFile  = "data.key"
	attestorFile = "attestor.key"
)

// settingTemporal names the Temporal namespace that a worker last served this ledger on.
const settingTemporal = "temporal"

// ErrNoLedger means that nothing has run in this home, and no other ledger is set.
var ErrNoLedger = errors.New("there is no ledger")

// ErrKey marks a key that cannot be used as it was given, and adds nothing to the message.
var ErrKey = errors.New("")

// ErrNoDataKey means that real values were asked for where the data key is not at hand.
var ErrNoDataKey = errors.New("real values need the ledger and the data key (PARAPH_LEDGER, PARAPH_DATA_KEY)")

// Options says what to open.
type Options struct {
	Settings
	// Store and Signer, if set, stand in for the ledger and the attestor key that Settings names.
	Store  ledger.Store
	Signer crypto.Signer
	// Ask gets a key file's passphrase. It may be nil.
	Ask func(prompt string) ([]byte, error)
}

// Home is an open installation.
type Home struct {
	Options
	// Keys is nil in a home that was opened for reading and has no data key.
	Keys *mask.Keys

	ownsStore bool
	mu        sync.Mutex
	attestor  *attest.Attestor
}

// Create opens a home for a worker, making the folder, ledger and keys on first use.
func Create(ctx context.Context, o Options) (*Home, error) {
	if err := MakeDir(o.Home); err != nil {
		return nil, err
	}
	return open(ctx, o, func(h *Home) error {
		if err := h.bindDataKey(ctx); err != nil {
			return err
		}
		return h.enrolAttestor(ctx)
	})
}

// Read opens a home as it is, and gives ErrNoLedger if there is none to open.
func Read(ctx context.Context, o Options) (*Home, error) {
	if o.Store == nil && o.Ledger == "" && !exists(filepath.Join(o.Home, ledgerFile)) {
		return nil, fmt.Errorf("%w in %s", ErrNoLedger, o.Home)
	}
	return open(ctx, o, func(h *Home) (err error) {
		if h.DataKey != "" || exists(h.DataKeyPath()) {
			h.Keys, err = mask.LoadKeys(h.DataKeyPath())
		}
		return err
	})
}

func open(ctx context.Context, o Options, prepare func(*Home) error) (*Home, error) {
	dir, err := filepath.Abs(o.Home)
	if err != nil {
		return nil, err
	}
	h := &Home{Options: o, ownsStore: o.Store == nil}
	h.Home = dir
	if h.ownsStore {
		if h.Store, err = sqlstore.Open(ctx, cmp.Or(o.Ledger, filepath.Join(dir, ledgerFile))); err != nil {
			if o.Ledger == "" {
				err = Blame(dir, err)
			}
			return nil, err
		}
	}
	if err := prepare(h); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// MakeDir makes a home's folder private and git-ignored, if it is new or empty.
// A folder that holds other things, such as a project, is left as it is.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("make the home: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		return err
	}
	// A mounted volume may refuse this. Every file in it is private anyway.
	_ = os.Chmod(dir, 0o700)
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// Close closes the ledger, unless it was the caller's.
func (h *Home) Close() error {
	if !h.ownsStore {
		return nil
	}
	return h.Store.Close()
}

// Serve notes that a worker serves this ledger in the Temporal namespace with this ID.
func (h *Home) Serve(ctx context.Context, namespaceID string) error {
	return h.update(ctx, settingTemporal, func(string) string { return namespaceID })
}

// Serves reports whether this is the ledger of the workers in that namespace.
func (h *Home) Serves(ctx context.Context, namespaceID string) (bool, error) {
	if h.Ledger != "" {
		return true, nil
	}
	last, err := h.Store.Setting(ctx, settingTemporal)
	return last == namespaceID, err
}

// update changes a setting of the ledger, however many processes do so at once.
func (h *Home) update(ctx context.Context, name string, change func(string) string) error {
	for {
		old, err := h.Store.Setting(ctx, name)
		if err != nil || change(old) == old {
			return err
		}
		if done, err := h.Store.SwapSetting(ctx, name, old, change(old)); done || err != nil {
			return err
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
