package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Checked is what a ledger holds of one run.
type Checked struct {
	// Evidence is nil if the run has no records, or if its chain or a signature failed.
	Evidence *attest.Evidence
	Problems []string
	// Forgotten is set if the run's personal data was erased.
	Forgotten *Notice
	// seal is the record that the run's place in the log must hold, whether or not it verifies.
	seal *attest.Record
}

func (c *Checked) problem(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

// Run checks one run as verify does its capsule, and then its row, its place in the log and
// its vault. Workers may write meanwhile. An error means that the ledger could not be read.
func (l Ledger) Run(ctx context.Context, row ledger.Run) (c Checked, err error) {
	entries, err := l.Store.Entries(ctx, row.ID, ledger.EntryFilter{})
	if bad, ok := errors.AsType[*attest.RecordError](err); ok {
		c.problem("%v", bad)
		return c, nil
	}
	if err != nil || len(entries) == 0 && row.Next == 0 && !row.Sealed && !record.Status(row.Status).Over() {
		return c, err
	}
	records, contents := make([]attest.Record, len(entries)), make([]attest.Content, len(entries))
	for i, e := range entries {
		if records[i], contents[i] = e.Record, e.Content; e.Record.Kind == attest.KindSeal {
			c.seal = &records[i]
		}
	}
	e, err := attest.OpenChain(records, contents, l.Keys...)
	switch {
	case errors.Is(err, attest.ErrNoKey):
		return c, err
	case err != nil:
		c.problem("%v", err)
		return c, nil
	case e.Run != row.ID:
		c.problem("its records are those of run %s", e.Run)
		return c, nil
	}
	f := &Finding{Facts: noFacts()}
	if err := f.examine(e, Trust{Keys: l.Keys}); err != nil {
		return c, err
	}
	c.Evidence = e
	for _, m := range f.Mismatches {
		c.problem("%s", Explain(m))
	}
	// The run may have ended since its row was read.
	if e.Sealed && int64(len(records)) > row.Next {
		if row, err = l.Store.Run(ctx, row.ID); err != nil {
			return c, err
		}
	}
	l.notice(row.Forgotten, &c)
	lost := l.vault(ctx, row, e, c.Forgotten != nil)
	if !bearsOut(row, e, f.Facts) || lost != nil {
		// Or it may have been erased, which empties its vault and is no fault.
		now, err := l.Store.Run(ctx, row.ID)
		if err != nil {
			return c, err
		}
		if now.Erased && !e.Erased && l.grown(ctx, e) || len(now.Forgotten) > len(row.Forgotten) {
			return l.Run(ctx, now)
		}
	}
	switch {
	case !bearsOut(row, e, f.Facts):
		c.problem("the ledger lists it as a run of %s by %s, %s with %d records, which its chain does not bear out", row.Graph, row.StartedBy, row.Status, row.Next)
	case runstate.Current(row.Index) && !bytes.Equal(row.Index, f.index):
		c.problem("the ledger's index of its calls and usage is not what its chain gives")
	case lost != nil:
		c.problem("%v", lost)
	}
	if e.Sealed {
		err = l.logged(ctx, row, &c)
	}
	return c, err
}

// grown reports whether a chain has records now that it lacked when it was read.
func (l Ledger) grown(ctx context.Context, e *attest.Evidence) bool {
	later, err := l.Store.Entries(ctx, e.Run, ledger.EntryFilter{From: e.Records[len(e.Records)-1].Seq + 1, Limit: 1})
	return err == nil && len(later) > 0
}

// bearsOut compares a row, from which lists and pages are made, with the chain.
func bearsOut(row ledger.Run, e *attest.Evidence, f Facts) bool {
	count := int64(len(e.Records))
	if f.Graph != "" && row.Graph != f.Graph || f.Started != nil && row.StartedBy != f.Started.By || row.Erased != e.Erased {
		return false
	}
	if !e.Sealed {
		return row.Next <= count && !row.Sealed && !record.Status(row.Status).Over()
	}
	return row.Next == count && row.Status == e.Seal.Status && row.Updated.Equal(e.Records[count-1].At())
}

// logged checks that the log holds a run's seal where its row says.
func (l Ledger) logged(ctx context.Context, row ledger.Run, c *Checked) error {
	size, err := l.Store.LogSize(ctx)
	if err != nil {
		return err
	}
	if !row.Sealed || row.LogIndex < 0 || row.LogIndex >= size {
		c.problem("it is sealed, and the log has no place for its seal")
		return nil
	}
	stored, err := l.Store.LogHashes(ctx, []int64{tlog.StoredHashIndex(0, row.LogIndex)})
	if errors.Is(err, ledger.ErrNotFound) || err == nil && stored[0] != tlog.RecordHash(attest.Leaf(*c.seal)) {
		c.problem("place %d in the log does not hold its seal", row.LogIndex)
		return nil
	}
	return err
}

// vault says what is wrong with the values that a seal commits to, as far as can be told.
func (l Ledger) vault(ctx context.Context, row ledger.Run, e *attest.Evidence, forgotten bool) error {
	if e.Erased || !e.Sealed {
		return nil
	}
	intact, want := 0, e.Seal.Values
	if forgotten {
		want = maps.Clone(want)
		maps.DeleteFunc(want, func(name, _ string) bool { return !isLarge(name) })
	}
	if l.DataKeys == nil {
		values, err := l.Store.Values(ctx, row.ID, ledger.ValueFilter{MaxBox: 1})
		if err != nil {
			return err
		}
		for _, value := range values {
			if want[value.Name] != "" {
				intact++
			}
		}
	} else {
		v, err := l.DataKeys.Vault(l.Store, row)
		if err != nil {
			return err
		}
		err = v.Each(ctx, "", func(item mask.Item) error {
			if want[item.Name] == v.Opening(item).Digest() {
				intact++
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if lost := len(want) - intact; lost > 0 {
		return fmt.Errorf("%d of the %d values that its seal commits to are missing from its vault, or changed", lost, len(want))
	}
	return nil
}
