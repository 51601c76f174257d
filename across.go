package paraph

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

// Selection picks runs by a period and a graph. A zero field selects all.
type Selection struct {
	// Since is in the period, and Until is not.
	Since, Until time.Time
	Graph        string
}

func (c *Client) ledger(ctx context.Context) (*runs.Client, runs.Ledger, error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, runs.Ledger{}, err
	}
	if r.Ledger().Home == nil {
		err = fmt.Errorf("%w: do this where a worker runs, or set PARAPH_HOME or PARAPH_LEDGER as the workers do", ErrNoLedger)
	}
	return r, r.Ledger(), err
}

// RunSummary is a run as a list shows it.
type RunSummary struct {
	Run, Graph, Status, StartedBy string
	StartedAt, UpdatedAt          time.Time
	Erased                        bool
}

// Runs lists the runs that started in a selection, newest first.
func (c *Client) Runs(ctx context.Context, s Selection) (all []RunSummary, _ error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	listed, _, err := runs.List(ctx, r.Reader(), runs.Selection(s).Narrow(ledger.RunFilter{}), 0)
	for _, s := range listed {
		all = append(all, RunSummary{s.ID, s.Graph, string(s.Status), s.StartedBy, s.StartedAt, s.UpdatedAt, s.Erased})
	}
	return all, err
}

// Call is one call of a tool, whatever became of it. docs/evidence.md lists the statuses.
type Call struct {
	Run, Graph, Node, Tool string
	// Args are those after any edit, with personal data restored.
	Args   json.RawMessage
	Status string
	// By names those whose approvals it was made on.
	By []string
	At time.Time
	// Why says who or what stopped it, or how it failed.
	Why string
}

// Calls yields the calls of a period, newest run first: of one tool, or with "" of all.
// It needs the workers' ledger. An error is the last thing that it yields.
func (c *Client) Calls(ctx context.Context, s Selection, tool string) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		_, l, err := c.ledger(ctx)
		if err == nil {
			_, err = l.Calls(ctx, runs.CallQuery{Selection: runs.Selection(s), Tool: tool, To: mask.Person}, func(c runs.Call) error {
				if !yield(Call{c.Run, c.Graph, c.Node, c.Tool, c.Args, string(c.Status), c.By, c.At, c.Why}, nil) {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(Call{}, err)
		}
	}
}

// Usage is a sum of tokens and cost, with the fields of a row of starter usage.
type Usage = runs.UsageRow

// Usage sums the replies of models in the runs that started in a selection, divided by any
// of "graph", "node" and "model". It needs the workers' ledger.
func (c *Client) Usage(ctx context.Context, s Selection, by ...string) ([]Usage, error) {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return nil, err
	}
	rows, _, err := l.Usage(ctx, runs.Selection(s), by)
	return rows, err
}

// ExportPeriod fills a new or empty folder with the masked capsules of the runs that were
// sealed in a selection, for [VerifyPeriod] or the verify command, and returns how many they are.
func (c *Client) ExportPeriod(ctx context.Context, s Selection, dir string) (int, error) {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return 0, err
	}
	out, err := l.ExportPeriod(ctx, runs.Selection(s), dir, false)
	return out.Runs, err
}

// PeriodFinding is the verdict on a folder, with the fields of verify DIR --json.
type PeriodFinding = audit.FolderFinding

// VerifyPeriod checks an exported folder offline. roster may be nil. An error means that there is no verdict.
func VerifyPeriod(dir string, roster *approval.Roster, trusted ...ed25519.PublicKey) (*PeriodFinding, error) {
	return audit.Folder(dir, audit.Trust{Keys: trusted, Roster: roster})
}

// Erasure says whose personal data to destroy.
type Erasure struct {
	// Person is an address, a name or a number.
	Person string
	// As and Reason are kept. As defaults to the OS user.
	As, Reason string
}

// Holders are the runs that held a person's value. Its method Done reports whether none still does.
type Holders = runs.Holders

// ErasePerson destroys, for good, the personal data of each ended run that holds a value.
// It needs the workers' ledger and both keys. If it fails, call it again.
func (c *Client) ErasePerson(ctx context.Context, e Erasure) (Holders, error) {
	erasure, err := runs.NewErasure(e.Person, cmp.Or(e.As, runs.OSUser()), e.Reason)
	if err != nil {
		return Holders{}, err
	}
	r, l, err := c.ledger(ctx)
	if err != nil {
		return Holders{}, err
	}
	held, err := l.Find(ctx, erasure)
	if err == nil && len(held.Ended) > 0 {
		err = r.Forget(ctx, l, erasure, &held)
	}
	return held, err
}
