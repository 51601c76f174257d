package audit

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/ledger"
)

const runsPage = 500

// Ledger is a ledger to audit, and what to hold it to.
type Ledger struct {
	Store ledger.Store
	Keys  []ed25519.PublicKey
	// Since, if set, is a checkpoint that the auditor kept.
	Since *attest.Checkpoint
	// DataKeys, if set, let each vault be checked against its run's seal.
	DataKeys *mask.Keys

	// forged is why the checkpoint that HoldTo was given does not verify.
	forged error
}

const maxCheckpointFile = 64 << 10

// HoldTo sets Since from a file. A checkpoint that Keys did not sign is no error here, but the audit's first problem.
func (l *Ledger) HoldTo(file string) error {
	text, err := textfile.Read(file, maxCheckpointFile)
	if err != nil {
		return fmt.Errorf("cannot read the checkpoint: %w", err)
	}
	switch kept, err := attest.OpenCheckpoint(text, l.Keys...); {
	case errors.Is(err, attest.ErrUnreadable):
		return fmt.Errorf("%s: %w", file, err)
	case err != nil:
		l.forged = fmt.Errorf("%s: %w", file, err)
	default:
		l.Since = &kept
	}
	return nil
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
	Erased []string `json:"erased"`
	// Forgotten names those whose personal data was erased, under a signed notice.
	Forgotten     []string `json:"personalDataErased"`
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
	s.Problems, s.Erased, s.Forgotten, s.ValuesChecked = []Problem{}, []string{}, []string{}, l.DataKeys != nil
	// The size is read first, so every run that it counts is listed as sealed.
	var err error
	if s.Sealed, err = l.Store.LogSize(ctx); err != nil {
		return nil, err
	}
	for page := (ledger.RunFilter{Limit: runsPage, Indexes: true}); ; {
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
	if l.forged != nil {
		s.Problems = slices.Insert(s.Problems, 0, Problem{Reason: l.forged.Error()})
	}
	s.OK = len(s.Problems) == 0
	return &s.Survey, nil
}

func (s *surveyor) problem(run, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{run, fmt.Sprintf(format, args...)})
}

func (s *surveyor) run(ctx context.Context, row ledger.Run) error {
	c, err := s.Run(ctx, row)
	if row.Sealed && c.seal != nil && row.LogIndex < s.Sealed {
		if _, taken := s.leaves[row.LogIndex]; taken || row.LogIndex < 0 {
			s.problem(row.ID, "it claims place %d in the log, which is not its own", row.LogIndex)
		} else {
			s.leaves[row.LogIndex] = tlog.RecordHash(attest.Leaf(*c.seal))
		}
	}
	for _, reason := range c.Problems {
		s.problem(row.ID, "%s", reason)
	}
	if len(c.Problems) == 0 && c.Evidence != nil && c.Evidence.Erased {
		s.Erased = append(s.Erased, row.ID)
	} else if c.Forgotten != nil {
		s.Forgotten = append(s.Forgotten, row.ID)
	}
	return err
}
