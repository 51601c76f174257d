package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// UsageKey is what usage is summed by. A part that it is not divided by is empty.
type UsageKey struct {
	Graph string `json:"graph,omitempty"`
	Node  string `json:"node,omitempty"`
	Model string `json:"model,omitempty"`
}

// UsageRow is a row of starter usage. Cached is part of Input, and Reasoning of Output.
type UsageRow struct {
	UsageKey
	Runs      int `json:"runs"`
	Calls     int `json:"calls"`
	Input     int `json:"input"`
	Output    int `json:"output"`
	Cached    int `json:"cached"`
	Reasoning int `json:"reasoning"`
	// Cost is of the calls whose model had a price. Unpriced counts the tokens of the others.
	Cost     float64 `json:"cost,omitempty"`
	Unpriced int     `json:"unpriced,omitempty"`
}

// UsageBy lists what usage can be divided by.
var UsageBy = []string{"graph", "node", "model"}

// CheckUsageBy refuses any other.
func CheckUsageBy(by []string) error {
	for _, part := range by {
		if !slices.Contains(UsageBy, part) {
			return fmt.Errorf("usage is divided by %s, and not by %.40q", strings.Join(UsageBy, ", "), part)
		}
	}
	return nil
}

// Usage sums the replies of models in the runs that started in a selection, and counts those that were erased.
func (l Ledger) Usage(ctx context.Context, s Selection, by []string) (rows []UsageRow, erased int, err error) {
	if err := CheckUsageBy(by); err != nil {
		return nil, 0, err
	}
	part := func(name, value string) string {
		if slices.Contains(by, name) {
			return value
		}
		return ""
	}
	sums := map[UsageKey]UsageRow{}
	err = l.eachPage(ctx, s.Narrow(ledger.RunFilter{Indexes: true}), func(page []ledger.Run) error {
		for _, row := range page {
			if row.Erased {
				erased++
				continue
			}
			x, err := l.index(ctx, row)
			if err != nil {
				return err
			}
			seen := map[UsageKey]bool{}
			for node, all := range x.Usage {
				for model, u := range all.Models {
					key := UsageKey{part("graph", row.Graph), part("node", node), part("model", model)}
					sums[key], seen[key] = sums[key].plus(key, u, !seen[key]), true
				}
			}
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(sums), func(a, b UsageRow) int {
		return cmp.Or(cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Model, b.Model))
	}), erased, err
}

func (r UsageRow) plus(key UsageKey, u record.Usage, newRun bool) UsageRow {
	if r.UsageKey = key; newRun {
		r.Runs++
	}
	if u.Cost == 0 {
		r.Unpriced += u.Input + u.Output
	}
	r.Calls, r.Input, r.Output, r.Cached, r.Reasoning = r.Calls+u.Calls, r.Input+u.Input, r.Output+u.Output, r.Cached+u.Cached, r.Reasoning+u.Reasoning
	r.Cost = record.AddCost(r.Cost, u.Cost)
	return r
}
