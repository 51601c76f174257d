package simulate

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Attestor signs every simulated run. Its key comes from a fixed phrase.
func Attestor() *attest.Attestor {
	seed := sha256.Sum256([]byte("paraph simulated attestor"))
	a, err := attest.NewAttestor(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		panic(err) // the key is of the right kind
	}
	return a
}

// Capsule signs Records, whatever a test has done to them, into a chain: sealed
// if the run has a Result, and open if not. reveal discloses all but secrets.
func (r *Run) Capsule(reveal bool) (*attest.Capsule, error) {
	a, head := Attestor(), attest.Head{Run: r.script.Run}
	c := &attest.Capsule{Contents: map[string]attest.Content{}}
	entries := slices.Clone(r.Records)
	if r.Result != nil {
		seal := must(r.vault.Commit(ctx, r.Result.Status, r.Result.Error))
		c.Stream, entries = r.vault.Disclose(ctx, seal, reveal), append(entries, record.Seal(seal, "", r.Now))
		if err := c.Load(); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		content := attest.Content{Salt: salt(r.script.Run, head.Next), Data: string(e.Data)}
		rec := head.Append(e.Time, string(e.Kind), e.Labels, content)
		if rec.NeedsSignature() {
			if err := a.Sign(&rec); err != nil {
				return nil, err
			}
		}
		c.Records, c.Contents[rec.Content] = append(c.Records, rec), content
	}
	last := c.Records[len(c.Records)-1]
	var err error
	if r.Result == nil {
		c.Head, err = a.SignHead(last)
		return c, err
	}
	// The run is alone in its log, so its leaf is the root.
	c.Proof = new(attest.Proof)
	c.Proof.Checkpoint, err = a.SignCheckpoint(attest.Checkpoint{Origin: "paraph/simulated", Size: 1, Root: tlog.RecordHash(attest.Leaf(last))})
	return c, err
}

func salt(run string, seq int64) string {
	sum := sha256.Sum256(fmt.Append(nil, run, " ", seq))
	return fmt.Sprintf("%x", sum[:16])
}

// Evidence writes the run's capsule and opens it again, as an auditor would.
func (r *Run) Evidence() (*attest.Evidence, error) {
	c, err := r.Capsule(false)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if _, err := c.WriteTo(&file); err != nil {
		return nil, err
	}
	return attest.Open(&file, Attestor().PublicKey())
}
