package home

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/ledger"
)

// DataKeyPath is the file of the data key.
func (h *Home) DataKeyPath() string { return cmp.Or(h.DataKey, filepath.Join(h.Home, dataKeyFile)) }

// AttestorPath is the file of the attestor key, or how ssh-agent knows it.
func (h *Home) AttestorPath() string {
	return cmp.Or(h.AttestorKey, filepath.Join(h.Home, attestorFile))
}

// bindDataKey makes a data key only for a ledger that has none: a new key would open nothing in any other.
func (h *Home) bindDataKey(ctx context.Context) error {
	bound, err := h.Store.Setting(ctx, ledger.SettingDataKey)
	if err != nil {
		return err
	}
	if path := h.DataKeyPath(); h.DataKey == "" && !exists(path) {
		if bound != "" {
			return fmt.Errorf("the ledger has a data key, and %s is missing: restore that file, or set PARAPH_DATA_KEY to a copy", path)
		}
		if err := mask.GenerateKeys(path); err != nil {
			return err
		}
	}
	if h.Keys, err = mask.LoadKeys(h.DataKeyPath()); err != nil {
		return err
	}
	return h.Keys.Bind(ctx, h.Store)
}

// enrolAttestor makes the attestor key on first use, and lists it in the ledger.
func (h *Home) enrolAttestor(ctx context.Context) error {
	if h.Signer == nil && h.AttestorKey == "" && !exists(h.AttestorPath()) {
		if err := sign.GenerateKey(h.AttestorPath()); err != nil {
			return err
		}
	}
	a, err := h.Attestor()
	if err != nil {
		return err
	}
	line := strings.TrimSpace(attest.FormatKey(a.PublicKey()))
	return h.update(ctx, ledger.SettingAttestorKeys, func(listed string) string {
		if slices.Contains(strings.Split(listed, "\n"), line) {
			return listed
		}
		return strings.TrimSpace(line + "\n" + listed)
	})
}

// Attestor loads the attestor key, the first time that it is needed.
func (h *Home) Attestor() (a *attest.Attestor, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.attestor != nil {
		return h.attestor, nil
	}
	if h.Signer == nil {
		if h.Signer, err = sign.Ed25519Key(h.AttestorPath(), h.Ask); err != nil {
			return nil, badKey("attestor key: %w", err)
		}
	}
	h.attestor, err = attest.NewAttestor(h.Signer)
	return h.attestor, err
}

// AttestorKeys returns the public key of every attestor that has served the
// ledger, newest first. The ledger vouches for this list, so it is for the
// operator's own checks; an auditor brings their own keys.
func (h *Home) AttestorKeys(ctx context.Context) ([]ed25519.PublicKey, error) {
	listed, err := h.Store.Setting(ctx, ledger.SettingAttestorKeys)
	if err != nil {
		return nil, err
	}
	return attest.ParseKeys([]byte(listed))
}

func badKey(format string, args ...any) error {
	return fmt.Errorf("%w%w", ErrKey, fmt.Errorf(format, args...))
}

func lists(keys []ed25519.PublicKey, key ed25519.PublicKey) bool {
	return slices.ContainsFunc(keys, func(listed ed25519.PublicKey) bool { return listed.Equal(key) })
}

// KnownKeys is AttestorKeys with the present key first. Where no private key is at hand, that is the one that the ledger listed last.
func (h *Home) KnownKeys(ctx context.Context) ([]ed25519.PublicKey, error) {
	keys, listErr := h.AttestorKeys(ctx)
	attestor, err := h.Attestor()
	switch {
	case err != nil && h.AttestorKey != "":
		return nil, err
	case listErr != nil && (err != nil || !errors.Is(listErr, attest.ErrNoKey)):
		return nil, badKey("the ledger's list of attestor keys: %w", listErr)
	case err != nil:
		return keys, nil
	}
	present := attestor.PublicKey()
	return slices.Insert(slices.DeleteFunc(keys, func(key ed25519.PublicKey) bool { return key.Equal(present) }), 0, present), nil
}

// ListedAttestor refuses a key that the ledger does not know: a record that it signed would spoil a chain for good.
func (h *Home) ListedAttestor(ctx context.Context) (*attest.Attestor, error) {
	attestor, err := h.Attestor()
	if err != nil {
		return nil, err
	}
	keys, err := h.AttestorKeys(ctx)
	if err == nil && !lists(keys, attestor.PublicKey()) {
		err = badKey(`the attestor key %s has never served this ledger; use the workers' key, or take this one into use with "starter rotate attestor"`, h.AttestorPath())
	}
	return attestor, err
}
