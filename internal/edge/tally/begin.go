package tally

import (
	"context"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// begin starts the tool's list, and then adds to it the calls that the chains already have. Two workers may both do so.
func (b *Book) begin(ctx context.Context, counter ledger.Counter) error {
	setting := "listed/" + b.Tool
	if done, err := b.Store.Setting(ctx, setting); err != nil || done != "" {
		return err
	}
	if err := counter.Begin(ctx, b.Tool); err != nil {
		return err
	}
	var calls []ledger.Call
	for filter := (ledger.RunFilter{Limit: page}); ; calls = nil {
		rows, err := b.Store.Runs(ctx, filter)
		if err != nil {
			return err
		} else if len(rows) == 0 {
			break
		}
		for _, row := range rows {
			if filter.After = row.ID; !row.Erased {
				if calls, err = b.appendPast(ctx, calls, row); err != nil {
					return err
				}
			}
		}
		if err := counter.List(ctx, calls); err != nil {
			return err
		}
	}
	_, err := b.Store.SwapSetting(ctx, setting, "", "yes")
	return err
}

// appendPast adds a run's claimed calls of the tool, and then a void entry for each that does not count.
func (b *Book) appendPast(ctx context.Context, calls []ledger.Call, row ledger.Run) ([]ledger.Call, error) {
	var state runstate.Run
	void := func(number int) {
		calls = append(calls, ledger.Call{Tool: b.Tool, Run: row.ID, Number: number, At: row.Updated, Void: true})
	}
	ours := map[int]bool{}
	for filter := (ledger.EntryFilter{Limit: 1}); ; filter.Limit = page {
		entries, err := b.Store.Entries(ctx, row.ID, filter)
		if err != nil || len(entries) == 0 {
			return calls, err
		}
		for _, e := range entries {
			filter.From = e.Record.Seq + 1
			seen, _ := state.Take(record.Of(e.Record, e.Content)) // a record that cannot be read has no content
			if state.Graph == nil || filter.From == 1 && !b.couldCall(&state) {
				return calls, nil
			}
			switch c := seen.Content.(type) {
			case record.ToolCall:
				if ours[c.Undone] {
					void(c.Undone)
				}
				if seen.Kind != record.KindToolCall || Name(state.Graph, c.Node, c.Tool) != b.Tool {
					continue
				}
				if _, ours[c.Call], err = b.Store.Claimed(ctx, row.ID, c.Call); err != nil {
					return nil, err
				} else if ours[c.Call] {
					calls = append(calls, *Entry(b.Tool, row, state.Started.Retries.Runs(), c, seen.Time))
				}
			case record.Returned:
				// The first release did not say which calls were void.
				first := state.Started.Machine == 1 && (c.Failure != nil && !strings.HasPrefix(c.Failure.Message, "the call was made") || strings.HasPrefix(c.Status, "HTTP 4"))
				if ours[c.Call] && (c.Void || c.Withheld != nil || first) {
					void(c.Call)
				}
			}
		}
	}
}

func (b *Book) couldCall(state *runstate.Run) bool {
	var names []string
	for scope := range state.Graph.Graphs() {
		names = append(names, Name(state.Graph, scope, ""))
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(b.Tool, name) })
}
