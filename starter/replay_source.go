package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const maxCapsuleFile = 2 << 30

// keySource says what a recording's signatures were checked against.
type keySource string

const (
	givenKeys keySource = "key"
	homeKeys  keySource = "home"
	unchecked keySource = "unchecked"
)

// A recording is a run to replay, or the fault for which its evidence did not open.
type recording struct {
	*attest.Evidence
	fault     error
	checkedBy keySource
	fromFile  bool
}

// recording reads a capsule if source names a file, and otherwise a run in the ledger.
func (a *app) recording(source string, given []string) (recording, error) {
	keys, err := audit.Keys(given)
	if err != nil {
		return recording{}, exit.Usage(err)
	}
	// No run's ID has a slash, so such a source can only be a file.
	if info, err := os.Stat(source); err == nil && !info.IsDir() || strings.ContainsAny(source, `/\`) {
		return a.capsuleRecording(source, keys)
	}
	rec, err := a.ledgerRecording(source, keys)
	if errors.Is(err, wire.ErrUnknownRun) || errors.Is(err, home.ErrNoLedger) {
		err = fmt.Errorf("%w, and there is no file %s either", err, source)
	}
	return rec, err
}

func (a *app) ledgerRecording(run string, keys []ed25519.PublicKey) (rec recording, err error) {
	h, err := a.readHome()
	if err != nil {
		return rec, err
	}
	if rec.checkedBy = homeKeys; len(keys) > 0 {
		rec.checkedBy = givenKeys
	}
	rec.Evidence, err = runs.Ledger{Home: h}.Evidence(a.ctx, run, keys...)
	if runs.Damaged(err) {
		rec.fault, err = err, nil
	}
	return rec, err
}

func (a *app) capsuleRecording(file string, keys []ed25519.PublicKey) (recording, error) {
	data, err := textfile.Read(file, maxCapsuleFile)
	if err != nil {
		return recording{}, exit.Usagef("cannot read the capsule: %w", err)
	}
	rec := recording{checkedBy: givenKeys, fromFile: true}
	if len(keys) == 0 {
		var c attest.Capsule
		if err := json.Unmarshal(data, &c); err != nil || c.Format != attest.Format || len(c.Records) == 0 {
			return rec, exit.Usagef(`%s is not a %s file, such as "starter export" writes`, file, attest.Format)
		}
		if keys, err = a.homeKeysFor(&c); err != nil {
			return rec, err
		}
		if rec.checkedBy = homeKeys; len(keys) == 0 {
			rec.checkedBy = unchecked
			rec.Evidence, rec.fault = audit.Unsigned(&c)
			return rec, nil
		}
	}
	if rec.Evidence, rec.fault = attest.Open(bytes.NewReader(data), keys...); errors.Is(rec.fault, attest.ErrUnreadable) {
		return rec, exit.Usagef("%s: %w", file, rec.fault)
	}
	return rec, nil
}

// homeKeysFor returns the home's keys if the capsule claims a signature by any of them.
func (a *app) homeKeysFor(c *attest.Capsule) ([]ed25519.PublicKey, error) {
	h, err := a.readHome()
	if errors.Is(err, home.ErrNoLedger) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	keys, err := h.KnownKeys(a.ctx)
	if audit.Claims(c, keys) {
		return keys, nil
	}
	return nil, err
}
