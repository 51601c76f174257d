package audit

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/vault"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/replay"
)

const runsPage = 500

// Ledger is a ledger to audit, and what to hold it to.
type Ledger struct {
	Store ledger.Store
	Keys  []ed25519.PublicKey
	// Since, if set, is a checkpoint that the auditor kept.
	Since *attest.Checkpoint
	// DataKeys, if set, let each vault be checked against its run's seal.
	DataKeys *vault.Keys
}

// Survey is what an audit of a ledger found.
type Survey struct {
	OK       bool      `json:"ok"`
	Problems []Problem `json:"problems"`
	Runs     int       `json:"runs"`
	// Sealed is the size of the log, and Since its size at the kept checkpoint.
	Sealed int64  `json:"sealed"`
	Since  *int64 `json:"since,omitempty"`
	// Erased names the runs whose contents gave way to a signed tombstone.
	Erased        []string `json:"erased"`
	ValuesChecked bool     `json:"valuesChecked"`
}

// Problem is a fault in one run or, with no Run, in the log.
type Problem struct {
	Run    string `json:"run,omitempty"`
	Reason string `json:"reason"`
}

type surveyor struct {
	Ledger
	Survey
	// leaves are the log's entries, as the runs' own seals give them.
	leaves map[int64]tlog.Hash
}

// Audit checks and replays every run, and rebuilds the Merkle log from their seals.
// Workers may write meanwhile. An error means that the ledger could not be read.
func (l Ledger) Audit(ctx context.Context) (*Survey, error) {
	s := &surveyor{Ledger: l, leaves: map[int64]tlog.Hash{}}
	s.Problems, s.Erased, s.ValuesChecked = []Problem{}, []string{}, l.DataKeys != nil
	// The size is read first, so every run that it counts is listed as sealed.
	var err error
	if s.Sealed, err = l.Store.LogSize(ctx); err != nil {
		return nil, err
	}
	for page := (ledger.RunFilter{Limit: runsPage}); ; {
		rows, err := l.Store.Runs(ctx, page)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			break
		}
		for _, row := range rows {
			if err := s.run(ctx, row); err != nil {
				return nil, err
			}
		}
		s.Runs, page.After = s.Runs+len(rows), rows[len(rows)-1].ID
	}
	if err := s.log(ctx); err != nil {
		return nil, err
	}
	s.OK = len(s.Problems) == 0
	return &s.Survey, nil
}

func (s *surveyor) problem(run, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{run, fmt.Sprintf(format, args...)})
}

func (s *surveyor) run(ctx context.Context, row ledger.Run) error {
	entries, err := s.Store.Entries(ctx, row.ID, ledger.EntryFilter{})
	if err != nil || len(entries) == 0 && row.Next == 0 && !row.Sealed {
		return err
	}
	records, contents := make([]attest.Record, len(entries)), make([]attest.Content, len(entries))
	var seal *attest.Record
	for i, e := range entries {
		if records[i], contents[i] = e.Record, e.Content; e.Record.Kind == attest.KindSeal {
			seal = &records[i]
		}
	}
	if row.Sealed && seal != nil && row.LogIndex < s.Sealed {
		if _, taken := s.leaves[row.LogIndex]; taken || row.LogIndex < 0 {
			s.problem(row.ID, "it claims place %d in the log, which is not its own", row.LogIndex)
		} else {
			s.leaves[row.LogIndex] = tlog.RecordHash(attest.Leaf(*seal))
		}
	}
	e, err := attest.OpenChain(records, contents, s.Keys...)
	switch {
	case errors.Is(err, attest.ErrNoKey):
		return err
	case err != nil:
		s.problem(row.ID, "%v", err)
	case e.Run != row.ID:
		s.problem(row.ID, "its records are those of run %s", e.Run)
	case int64(len(records)) < row.Next || row.Sealed && (!e.Sealed || row.Status != e.Seal.Status) || row.Erased && !e.Erased:
		s.problem(row.ID, "the ledger lists it as %s with %d records, which its chain does not bear out", row.Status, row.Next)
	case e.Erased:
		s.Erased = append(s.Erased, row.ID)
	default:
		return s.contents(ctx, row, e)
	}
	return nil
}

func (s *surveyor) contents(ctx context.Context, row ledger.Run, e *attest.Evidence) error {
	replayed, err := replay.Run(e)
	if err != nil {
		return err
	}
	for _, m := range replayed.Mismatches {
		s.problem(row.ID, "%s", Explain(m))
	}
	if e.Sealed {
		err = s.outsideLog(ctx, row)
	}
	if err != nil || s.DataKeys == nil || len(e.Seal.Values) == 0 {
		return err
	}
	fault := s.vault(ctx, row, e.Seal)
	if fault == nil {
		return nil
	}
	// An erasure since the records were read empties the vault, and is no fault.
	now, err := s.Store.Run(ctx, row.ID)
	if err == nil && !now.Erased {
		s.problem(row.ID, "%v", fault)
	}
	return err
}

// outsideLog reports a run whose chain is sealed and whose seal the log lacks. It reads both
// again first, since the run may have ended after the audit began.
func (s *surveyor) outsideLog(ctx context.Context, row ledger.Run) error {
	if row.Sealed && row.LogIndex < s.Sealed {
		return nil
	}
	row, err := s.Store.Run(ctx, row.ID)
	if err != nil {
		return err
	}
	size, err := s.Store.LogSize(ctx)
	if err == nil && (!row.Sealed || row.LogIndex >= size) {
		s.problem(row.ID, "it is sealed, and the log has no place for its seal")
	}
	return err
}

func (s *surveyor) vault(ctx context.Context, row ledger.Run, seal attest.Seal) error {
	v, err := s.DataKeys.Vault(s.Store, row)
	if err != nil {
		return err
	}
	items, err := v.List(ctx, "")
	if err != nil {
		return err
	}
	intact := 0
	for _, item := range items {
		if seal.Values[item.Name] == v.Opening(item).Digest() {
			intact++
		}
	}
	if lost := len(seal.Values) - intact; lost > 0 {
		return fmt.Errorf("%d of the %d values that its seal commits to are missing from its vault, or changed", lost, len(seal.Values))
	}
	return nil
}
