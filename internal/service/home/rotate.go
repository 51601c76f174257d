package home

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/ledger"
)

// RotateAttestor takes a new attestor key into use: the one that is set, or else one that it makes in place of the home's.
func (h *Home) RotateAttestor(ctx context.Context) (ed25519.PublicKey, error) {
	listed, err := h.AttestorKeys(ctx)
	if err != nil && !errors.Is(err, attest.ErrNoKey) {
		return nil, err
	}
	if h.AttestorKey == "" {
		// The key that goes must be listed first, since it may have signed exports.
		if err := h.enrolAttestor(ctx); err != nil {
			return nil, err
		}
		if err := replaceAttestor(h.AttestorPath()); err != nil {
			return nil, fmt.Errorf("cannot replace the attestor key: %w", err)
		}
		h.Signer, h.attestor = nil, nil
	}
	attestor, err := h.Attestor()
	if err != nil {
		return nil, err
	}
	if lists(listed, attestor.PublicKey()) {
		return nil, badKey("PARAPH_ATTESTOR_KEY names a key that has served this ledger already; make another with ssh-keygen -t ed25519, and point the variable at it")
	}
	return attestor.PublicKey(), h.enrolAttestor(ctx)
}

// replaceAttestor swaps the file in one step. Nothing ever needs the old private key again.
func replaceAttestor(path string) error {
	next := path + "." + rand.Text()
	if err := sign.GenerateKey(next); err != nil {
		return err
	}
	if err := os.Rename(next, path); err != nil {
		return errors.Join(err, os.Remove(next))
	}
	return nil
}

// RotateData adds a data key to the file, switches the ledger to the file's newest, or both. It returns the ID of the key in use.
func (h *Home) RotateData(ctx context.Context, add, use bool) (string, error) {
	if h.Keys == nil {
		return "", ErrNoDataKey
	}
	// A file that is not this ledger's must be refused before it is changed.
	if err := h.Keys.Bind(ctx, h.Store); err != nil {
		return "", badKey("%w", err)
	}
	if add {
		if err := mask.AddKey(h.DataKeyPath()); err != nil {
			return "", err
		}
	}
	if use {
		if err := h.Keys.Rotate(ctx, h.Store); err != nil {
			return "", fmt.Errorf(`%w; to go on, use "starter rotate data --use"`, err)
		}
	}
	return h.Store.Setting(ctx, ledger.SettingDataKey)
}
