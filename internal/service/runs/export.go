package runs

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/ledger"
)

// Evidence reads a run's chain and checks it against keys, or with none the ledger's own.
func (l Ledger) Evidence(ctx context.Context, id string, keys ...ed25519.PublicKey) (*attest.Evidence, error) {
	row, err := l.row(ctx, id)
	if err == nil && len(keys) == 0 {
		keys, err = l.Home.AttestorKeys(ctx)
	}
	if err != nil {
		return nil, err
	}
	entries, err := l.Home.Store.Entries(ctx, id, ledger.EntryFilter{})
	if err != nil {
		return nil, err
	}
	// Unchecked, a chain that has lost its end would be signed afresh, as that of an open run.
	if n := int64(len(entries)); n < row.Next || row.Sealed && !slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Record.Kind == attest.KindSeal }) {
		return nil, damage(id, &attest.RecordError{Seq: n, Reason: "it is missing"})
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("run %s has no records yet", id)
	}
	records, contents := make([]attest.Record, len(entries)), make([]attest.Content, len(entries))
	for i, e := range entries {
		records[i], contents[i] = e.Record, e.Content
	}
	evidence, err := attest.OpenChain(records, contents, keys...)
	if err != nil {
		return nil, damage(id, err)
	}
	return evidence, nil
}

// Damaged reports whether an error is that a run's records do not verify.
func Damaged(err error) bool { return is[*attest.RecordError](err) }

func damage(run string, err error) error {
	return fmt.Errorf("the ledger's copy of run %s is damaged: %w", run, err)
}

// Export builds a run's capsule. With reveal it discloses the run's personal data
// and noLog values. No capsule ever holds a secret. The values are read as it is written.
func (l Ledger) Export(ctx context.Context, id string, reveal bool) (*attest.Capsule, error) {
	return l.export(ctx, id, reveal, nil)
}

// export proves the seal under head or, if that is nil, under the log's head as it is now.
func (l Ledger) export(ctx context.Context, id string, reveal bool, head *signedHead) (*attest.Capsule, error) {
	e, err := l.Evidence(ctx, id)
	if err != nil {
		return nil, err
	}
	attestor, err := l.Home.Attestor()
	if err != nil {
		return nil, err
	}
	c := &attest.Capsule{Format: attest.Format, Records: e.Records, Contents: e.Contents}
	if !e.Sealed {
		if reveal {
			return nil, errors.New("values can be disclosed once the run has ended, since its seal is what commits to them")
		}
		c.Head, err = attestor.SignHead(e.Records[len(e.Records)-1])
		return c, err
	}
	row, err := l.row(ctx, id)
	if err != nil {
		return nil, err
	}
	if head == nil {
		if head, err = l.signHead(ctx); err != nil {
			return nil, err
		}
	}
	if c.Proof, err = l.prove(ctx, head, row.LogIndex); err != nil {
		return nil, err
	}
	if !e.Erased && (reveal || len(e.Seal.Attached) > 0) {
		v, err := l.vault(row)
		if err != nil {
			return nil, err
		}
		c.Stream = func(write func(string, attest.Content) error) error {
			err := v.Disclose(ctx, e.Seal, reveal)(write)
			if errors.Is(err, mask.ErrLost) {
				err = damage(id, &attest.RecordError{Seq: int64(len(e.Records) - 1), Reason: err.Error()})
			}
			return err
		}
	}
	return c, nil
}

// Hashes reads the ledger's Merkle log.
func (l Ledger) Hashes(ctx context.Context) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) { return l.Home.Store.LogHashes(ctx, indexes) })
}

// Checkpoint returns the present head of the ledger's Merkle log.
func (l Ledger) Checkpoint(ctx context.Context) (c attest.Checkpoint, err error) {
	if c.Origin, err = l.Home.Store.Setting(ctx, ledger.SettingOrigin); err != nil {
		return c, err
	}
	if c.Size, err = l.Home.Store.LogSize(ctx); err != nil {
		return c, err
	}
	c.Root, err = tlog.TreeHash(c.Size, l.Hashes(ctx))
	return c, err
}

// signedHead is a checkpoint with its signed text.
type signedHead struct {
	attest.Checkpoint
	signed   string
	attestor *attest.Attestor
}

func (l Ledger) signHead(ctx context.Context) (h *signedHead, err error) {
	h = new(signedHead)
	if h.attestor, err = l.Home.Attestor(); err != nil {
		return nil, err
	}
	if h.Checkpoint, err = l.Checkpoint(ctx); err != nil {
		return nil, err
	}
	h.signed, err = h.attestor.SignCheckpoint(h.Checkpoint)
	return h, err
}

func (l Ledger) prove(ctx context.Context, head *signedHead, index int64) (*attest.Proof, error) {
	path, err := tlog.ProveRecord(head.Size, index, l.Hashes(ctx))
	if err != nil {
		return nil, err
	}
	proof := &attest.Proof{Index: index, Checkpoint: head.signed, Hashes: make([]string, len(path))}
	for i, h := range path {
		proof.Hashes[i] = h.String()
	}
	return proof, nil
}

// Supersedes says why a file's contents must not give way to c. They may only if they are a capsule of the same run, and c has all that they have.
func Supersedes(c *attest.Capsule, file io.Reader) error {
	var old struct {
		Format           string
		Records          []attest.Record
		Contents, Values map[string]struct{}
	}
	if json.UnmarshalRead(file, &old, json.MatchCaseInsensitiveNames(true)) != nil || old.Format != attest.Format || len(old.Records) == 0 || old.Records[0].Run != c.Records[0].Run {
		return errors.New("it is no capsule of this run")
	}
	for name := range c.Values {
		delete(old.Values, name)
	}
	if c.Stream != nil && len(old.Values) > 0 {
		if err := c.Stream(func(name string, _ attest.Content) error { delete(old.Values, name); return nil }); err != nil {
			return err
		}
	}
	last := len(old.Records) - 1
	switch {
	case last >= len(c.Records) || old.Records[last].Hash() != c.Records[last].Hash():
		return errors.New("it holds records that this ledger's run does not")
	case len(old.Contents) > len(c.Contents):
		return errors.New("it holds contents that have since been erased")
	case len(old.Values) > 0:
		return errors.New("it discloses values that this capsule would not")
	}
	return nil
}
