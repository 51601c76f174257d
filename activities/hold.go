package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// heldAt returns unserved, having set it if the run could come from this node to something
// that today's graph no longer has. It is better held now than failed after its next effect.
func (r *run) heldAt(ctx context.Context, node string) error {
	if r.unserved != nil || r.scope.Names == r.served.Names || r.row.Next == 0 {
		return r.unserved
	}
	pinned, err := cached(r.pinned, []byte(r.row.ID), func() (*graph.Definition, error) { return r.pinnedGraph(ctx) })
	if err != nil {
		return err
	}
	unlisted := func(def *graph.Definition, server, name string) bool {
		listed, err := r.list(ctx, def, server)
		return err == nil && !slices.ContainsFunc(listed, func(t tool.Listed) bool { return t.Name == name })
	}
	if missing := r.config.Catalog.Missing(pinned, r.served.Definition, node, unlisted); len(missing) > 0 {
		r.unserved = fmt.Errorf("the run is held, since it may still need %s, which graph %s no longer has; put that back, beside any new name, or cancel the run",
			strings.Join(missing, " and "), pinned.Name)
	}
	return r.unserved
}

func (r *run) pinnedGraph(ctx context.Context) (*graph.Definition, error) {
	entries, err := r.store().Entries(ctx, r.row.ID, ledger.EntryFilter{Limit: 1})
	if err != nil {
		return nil, err
	}
	var started record.Started
	def := new(graph.Definition)
	if len(entries) == 0 || json.Unmarshal([]byte(entries[0].Content.Data), &started) != nil || json.Unmarshal(started.Graph, def) != nil {
		return nil, fmt.Errorf("the ledger's first record of run %s is damaged", r.row.ID)
	}
	return def, nil
}
