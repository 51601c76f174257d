// Package tally keeps the totals of approval rules, across runs and workers.
//
// A claim adds its call to the tool's list in the ledger, and only if no other has been added since the
// totals were read. Each total follows that list at its own pace, so a new one counts earlier calls.
// The ledger sees a group only as a keyed hash, and amounts only encrypted.
package tally

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// page is how many calls are read at once.
const page = 500

// Name is what a tool is listed under: it stays the same however else the graph is edited.
func Name(root *graph.Definition, node, tool string) string {
	inner := cmp.Or(root.GraphAt(node), root)
	return cmp.Or(inner.Name, root.Name) + "/" + tool
}

// data is what a list keeps of a call, masked.
type data struct {
	Args json.RawMessage `json:"args"`
	Run  record.RunVar   `json:"run"`
	// First is the first of the runs that the call's own goes on from.
	First string `json:"first,omitempty"`
}

// Entry is a call as its tool's list has it. earlier is as in a Book.
func Entry(tool string, row ledger.Run, earlier []string, cmd record.ToolCall, at time.Time) *ledger.Call {
	run := RunVar(row)
	_ = json.Unmarshal(cmd.Run, &run) // the command may have none
	run.Calls = nil
	return &ledger.Call{Tool: tool, Run: row.ID, Number: cmd.Call, At: at, Data: jsonv.Encode(data{cmd.Args, run, cmp.Or(earlier...)})}
}

// RunVar is what the ledger alone knows of the variable run.
func RunVar(row ledger.Run) record.RunVar {
	return record.RunVar{ID: row.ID, StartedAt: row.Started, StartedBy: row.StartedBy}
}

// A Book reads the totals of one tool for one call. It is not safe for concurrent use.
type Book struct {
	Store ledger.Store
	Keys  *mask.Keys
	Tool  string
	// Run is the ID of the call's run. Earlier lists those that it goes on from, oldest first, which count as the same.
	Run     string
	Earlier []string
	// Own is set to the run's row if a token started it. The token reads the run, so a total names no call of another starter or graph.
	Own *ledger.Run
	// After is the length of the tool's list that all totals read so far have counted, and nil before the first.
	After *int64

	vault *mask.Vault
	read  []graph.Total
}

// amount is a share or a sum. Masked counts the shares in it that must not be shown.
type amount struct {
	N      *big.Rat `json:"n"`
	Masked int      `json:"masked,omitempty"`
}

// Count says where a total stands for a call, which has its real values. With masked set, its amount must not be shown.
func (b *Book) Count(ctx context.Context, t graph.Total, call policy.Call, masked bool) (*approval.Total, error) {
	share, per := call.Share(t)
	if _, counts := b.Store.(ledger.Counter); !counts {
		// With no ledger there has been no call, and of one that keeps no totals there is no telling.
		if b.Store == nil && share != nil {
			return &approval.Total{Before: "0", Over: policy.Over(t, new(big.Rat), share)}, nil
		}
		return &approval.Total{Over: true, Unknown: true}, nil
	}
	tallied, err := b.follow(ctx, t, per)
	if err != nil {
		return nil, err
	}
	if b.read = append(b.read, t); b.After == nil || tallied.Next < *b.After {
		b.After = &tallied.Next
	}
	if share == nil {
		return &approval.Total{Over: true, Unknown: true}, nil
	}
	sum, err := b.open(tallied.Sum)
	if err != nil {
		return nil, err
	}
	total := &approval.Total{Over: policy.Over(t, sum.N, share)}
	if !masked && sum.Masked == 0 {
		total.Before = policy.Digits(sum.N)
	}
	for _, s := range tallied.Latest {
		if b.Own != nil {
			if row, err := b.Store.Run(ctx, s.Run); err != nil {
				return nil, err
			} else if row.Erased || row.Graph != b.Own.Graph || !approval.SameName(row.StartedBy, b.Own.StartedBy) {
				continue
			}
		}
		counted := approval.Counted{Run: s.Run, At: s.At}
		if a, err := b.open(s.Amount); err != nil {
			return nil, err
		} else if !masked && a.Masked == 0 && t.Of != "" {
			counted.Amount = policy.Digits(a.N)
		}
		total.Latest = append(total.Latest, counted)
	}
	return total, nil
}

// Update has the totals that were read take in the calls since, which erasing their runs then cannot undo.
func (b *Book) Update(ctx context.Context) error {
	for _, t := range b.read {
		if _, err := b.follow(ctx, t, ""); err != nil {
			return err
		}
	}
	return nil
}

// Void takes a call out of all totals.
func (b *Book) Void(ctx context.Context, call int) error {
	counter, ok := b.Store.(ledger.Counter)
	if !ok {
		return nil
	}
	var calls []ledger.Call
	for _, run := range append([]string{b.Run}, b.Earlier...) { // only one of them has a call of that number
		calls = append(calls, ledger.Call{Tool: b.Tool, Run: run, Number: call, At: time.Now(), Void: true})
	}
	return counter.List(ctx, calls)
}

// follow brings a total to the end of the list, and returns one group's sum.
func (b *Book) follow(ctx context.Context, t graph.Total, per string) (tallied ledger.Tallied, err error) {
	counter := b.Store.(ledger.Counter)
	if b.vault == nil {
		if err := b.begin(ctx, counter); err != nil {
			return tallied, err
		}
		if b.vault, err = b.Keys.Totals(ctx, b.Store); err != nil {
			return tallied, err
		}
	}
	name := fmt.Appendf(nil, "%q %q %q %d %t", b.Tool, expr.Bare(t.Of), expr.Bare(t.Per), t.Window(), t.Within == graph.WithinRun)
	tally := ledger.Tally{Total: b.vault.Derive("total", name)[:32], Group: b.group(t, cmp.Or(cmp.Or(b.Earlier...), b.Run), per), Add: b.add}
	if t.Window() > 0 {
		tally.Since = time.Now().Add(-t.Window())
	}
	for {
		if tallied, err = counter.Tally(ctx, tally); err != nil {
			return tallied, err
		}
		calls, err := counter.Listed(ctx, b.Tool, tallied.Next, page)
		if err != nil || len(calls) == 0 {
			return tallied, err
		}
		tally.From, tally.To, tally.Shares = tallied.Next, tallied.Next+int64(len(calls)), nil
		for _, c := range calls {
			if c.Void {
				tally.Shares = append(tally.Shares, ledger.Share{Call: c})
			} else if c.Data != nil && !c.At.Before(tally.Since) {
				if tally.Shares, err = b.appendShare(ctx, tally.Shares, t, c); err != nil {
					return tallied, err
				}
			}
		}
	}
}

func (b *Book) group(t graph.Total, run, per string) string {
	if t.Within != graph.WithinRun {
		run = ""
	}
	return b.vault.Derive("group "+run, []byte(per))[:32]
}

// appendShare adds none for a call that the total cannot be evaluated on.
func (b *Book) appendShare(ctx context.Context, shares []ledger.Share, t graph.Total, c ledger.Call) ([]ledger.Share, error) {
	var d data
	if err := json.Unmarshal(c.Data, &d); err != nil {
		return nil, fmt.Errorf("the ledger's list of the calls of %s is damaged: %w", b.Tool, err)
	}
	call, a := policy.Call{Args: d.Args, Run: jsonv.Encode(d.Run), Made: true}, amount{}
	if call.Hides(t) {
		a.Masked = 1
	}
	if a.Masked > 0 || t.Per != "" && !expr.Clear(expr.Bare(t.Per), call.Vars()) {
		row, err := b.Store.Run(ctx, c.Run)
		var v *mask.Vault
		if err == nil {
			v, err = b.Keys.Vault(b.Store, row)
		}
		if err == nil {
			call.Args, err = mask.Out(ctx, mask.New(v, mask.Config{}), d.Args, mask.Worker)
		}
		if errors.Is(err, ledger.ErrErased) {
			return shares, nil
		} else if err != nil {
			return nil, err
		}
	}
	var per string
	if a.N, per = call.Share(t); a.N == nil {
		return shares, nil
	}
	return append(shares, ledger.Share{Call: c, Group: b.group(t, cmp.Or(d.First, c.Run), per), Amount: b.vault.Encrypt("amount", jsonv.Encode(a))}), nil
}

func (b *Book) open(box []byte) (amount, error) {
	a := amount{N: new(big.Rat)}
	if len(box) == 0 {
		return a, nil
	}
	plain, err := b.vault.Decrypt("amount", box)
	if err == nil {
		err = json.Unmarshal(plain, &a)
	}
	return a, err
}

func (b *Book) add(sumBox, shareBox []byte, away bool) ([]byte, error) {
	sum, err := b.open(sumBox)
	share, shareErr := b.open(shareBox)
	if away {
		share = amount{share.N.Neg(share.N), -share.Masked}
	}
	return b.vault.Encrypt("amount", jsonv.Encode(amount{sum.N.Add(sum.N, share.N), sum.Masked + share.Masked})), cmp.Or(err, shareErr)
}
