package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/inspect"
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
	if errors.Is(err, inspect.ErrUnknownRun) || errors.Is(err, home.ErrNoLedger) {
		err = fmt.Errorf("%w, and there is no file %s either", err, source)
	}
	return rec, err
}

func (a *app) ledgerRecording(run string, keys []ed25519.PublicKey) (rec recording, err error) {
	h, err := a.readHome()
	if err != nil {
		return rec, err
	}
	defer func() { _ = h.Close() }() // only read
	rec.checkedBy = homeKeys
	rec.Evidence, err = inspect.Ledger{Home: h}.Evidence(a.ctx, run)
	if _, damaged := errors.AsType[*attest.RecordError](err); damaged {
		rec.fault, err = err, nil
	}
	if err != nil || rec.fault != nil || len(keys) == 0 {
		return rec, err
	}
	contents := make([]attest.Content, len(rec.Records))
	for i, r := range rec.Records {
		contents[i] = rec.Content(r)
	}
	rec.checkedBy = givenKeys
	rec.Evidence, rec.fault = attest.OpenChain(rec.Records, contents, keys...)
	return rec, nil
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
			rec.Evidence, rec.fault = unsigned(&c)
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
	defer func() { _ = h.Close() }() // only read
	keys, err := a.attestorKeys(h)
	for _, key := range keys {
		id := attest.KeyID(key)
		if c.Head != nil && c.Head.Key == id || slices.ContainsFunc(c.Records, func(r attest.Record) bool { return r.Key == id }) {
			return keys, nil
		}
	}
	return nil, err
}

// unsigned takes a capsule as a test case, not as evidence. Its hashes show damage, and nothing shows forgery.
func unsigned(c *attest.Capsule) (*attest.Evidence, error) {
	last := c.Records[len(c.Records)-1]
	e := &attest.Evidence{
		Run: last.Run, Records: c.Records, Contents: c.Contents,
		Erased: last.Kind == attest.KindErased, Sealed: last.Kind == attest.KindSeal || last.Kind == attest.KindErased,
	}
	prev := ""
	for i, r := range c.Records {
		if r.Seq != int64(i) || r.Prev != prev || !e.Erased && e.Content(r).Digest() != r.Content {
			return nil, &attest.RecordError{Seq: int64(i), Reason: "its hashes do not hold: the capsule was changed"}
		}
		prev = r.Hash()
	}
	switch {
	case !e.Sealed && (c.Head == nil || c.Head.Seq != last.Seq):
		return nil, &attest.RecordError{Seq: last.Seq + 1, Reason: "missing: the capsule was cut short"}
	case last.Kind == attest.KindSeal && json.Unmarshal([]byte(e.Content(last).Data), &e.Seal) != nil:
		return nil, &attest.RecordError{Seq: last.Seq, Reason: "its content is not a seal"}
	}
	return e, nil
}
