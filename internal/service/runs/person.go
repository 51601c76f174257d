package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/ledger"
)

// Holders are the runs that hold a person's value. Its JSON form is the output of erase --person --json.
type Holders struct {
	// Ended are those whose personal data can be destroyed, or has been. Open ones are left as they are.
	Ended []string `json:"erased"`
	Open  []string `json:"open"`
	// Unmasked are those of Ended whose evidence has the value itself, so that only erasing all of the run removes it.
	Unmasked []string `json:"unmasked"`
	// Elsewhere are those of Ended that ran on another Temporal server, whose history is out of reach.
	Elsewhere []string `json:"elsewhere"`
	// Named are those whose ID has the value. The log of seals holds an ID for good.
	Named []string `json:"named,omitempty"`
}

// Done reports whether an erasure leaves the value nowhere.
func (h Holders) Done() bool {
	return len(h.Open)+len(h.Unmasked)+len(h.Elsewhere)+len(h.Named) == 0
}

// An Erasure is a wish to have one person's data destroyed.
type Erasure struct {
	sought     *mask.Sought
	by, reason string
}

// NewErasure checks what was asked. by and reason are kept for good, so the reason is masked and must not name the person.
func NewErasure(value, by, reason string) (e Erasure, err error) {
	if e.sought, err = mask.Seek(value); err != nil {
		return e, fmt.Errorf("the person's value: %w", err)
	}
	if err := sign.CheckName(by); err != nil {
		return e, fmt.Errorf("who erases: %w", err)
	}
	if e.by, e.reason = by, mask.Scrub(reason); e.sought.Hints(reason) || len(reason) > 1000 {
		return e, errors.New("the reason is kept, so it must be short and must not name the person; give a ticket's number")
	}
	return e, nil
}

// Find reads every run's vault and records.
func (l Ledger) Find(ctx context.Context, e Erasure) (Holders, error) {
	h := Holders{Ended: []string{}, Open: []string{}, Unmasked: []string{}, Elsewhere: []string{}}
	err := l.eachPage(ctx, ledger.RunFilter{}, func(page []ledger.Run) error {
		traces := make([]mask.Trace, len(page))
		err := inParallel(len(page), func(i int) (err error) {
			if !page[i].Erased {
				traces[i].Held, traces[i].Unmasked, err = l.trace(ctx, page[i], e.sought)
			}
			return err
		})
		for i, t := range traces {
			id := page[i].ID
			if e.sought.In(id) {
				h.Named = append(h.Named, id)
			}
			switch {
			case !t.Held:
			case !page[i].Sealed:
				h.Open = append(h.Open, id)
			case t.Unmasked:
				h.Unmasked = append(h.Unmasked, id)
				fallthrough
			default:
				h.Ended = append(h.Ended, id)
			}
		}
		return err
	})
	return h, err
}

func (l Ledger) trace(ctx context.Context, row ledger.Run, s *mask.Sought) (held, unmasked bool, err error) {
	v, err := l.vault(row)
	if err != nil {
		return false, false, err
	}
	t, err := v.Trace(ctx, s)
	if err != nil {
		return false, false, err
	}
	// The names of those who started a run or decided in it are all through its evidence, and stay.
	inVault, acted := *t, s.In(row.StartedBy)
	_, err = Walk(ctx, l, wire.Position{Run: row.ID}, End, func(r record.Record) error {
		t.Record(r.Data)
		acted = acted || slices.ContainsFunc(actors(r), s.In)
		return nil
	})
	if acted {
		t = &inVault
	} else if err == nil {
		err = t.Notes(ctx)
	}
	return t.Held, t.Unmasked, err
}

// actors lists the people whose acts a record tells of.
func actors(r record.Record) []string {
	switch r.Kind {
	case record.KindStarted:
		return cmp.Or(record.Read[record.Started](r).Retries, new(record.Parent)).Starters
	case record.KindDecision:
		vote := record.Read[record.Decided](r).Vote
		return []string{vote.By, vote.Person}
	case record.KindRefusal:
		return []string{record.Read[approval.Refusal](r).By}
	}
	return nil
}

// historiesAtOnce is how many runs Temporal is asked to delete together, since each deletion is awaited.
const historiesAtOnce = 32

// Forget destroys the Temporal histories, masked values and stored results of the ended holders. The histories go
// first: once its values have gone a run is not found again, so until then an interrupted erasure can be repeated.
func (c *Client) Forget(ctx context.Context, l Ledger, e Erasure, h *Holders) error {
	store, ok := l.Home.Store.(ledger.Forgetter)
	if !ok {
		return errors.New("this ledger's store is no ledger.Forgetter, so it can only erase whole runs")
	}
	attestor, err := l.Home.ListedAttestor(ctx)
	if err != nil {
		return err
	}
	runs, elsewhere := make([]ledger.Forgetting, len(h.Ended)), make([]bool, len(h.Ended))
	var all errgroup.Group
	all.SetLimit(historiesAtOnce)
	for i, run := range h.Ended {
		all.Go(func() error {
			row, err := l.row(ctx, run)
			if err == nil {
				_, err = c.EraseHistory(ctx, row)
			}
			if elsewhere[i] = errors.Is(err, errElsewhere); err != nil && !elsewhere[i] {
				return fmt.Errorf("cannot delete the Temporal history of run %s, so no value was destroyed yet; erase again: %w", run, err)
			}
			seal, err := l.seal(ctx, run)
			if err != nil {
				return err
			}
			runs[i].Run = run
			if runs[i].Notice, err = (audit.Notice{Run: run, Seal: seal.Hash(), By: e.by, Reason: e.reason, At: time.Now().UTC()}).Sign(attestor); err != nil {
				return err
			}
			// The run's key would confirm a guess at a value. Only large values, which its capsule must carry, still need it.
			large, err := l.Home.Store.Values(ctx, run, ledger.ValueFilter{Kind: placeholder.Large, MaxBox: 1})
			if err == nil && len(large) == 0 {
				runs[i].Key, err = l.Home.Keys.NewRunKey(run)
			}
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	for i, run := range h.Ended {
		if elsewhere[i] {
			h.Elsewhere = append(h.Elsewhere, run)
		}
	}
	return store.Forget(ctx, placeholder.Large, runs)
}
