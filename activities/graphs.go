package activities

import (
	"context"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// graphs finds what a run's graph says today.
type graphs struct {
	*Config
	servers *servers
	pinned  *lru.Cache[string, *graph.Definition]
}

// heldAt returns unserved, having set it if the run could come from this node to something
// that today's graph no longer has. It is better held now than failed after its next effect.
func (g *graphs) heldAt(ctx context.Context, r *run, node string) error {
	if r.unserved != nil || r.scope.Names == r.served.Names || r.row.Next == 0 {
		return r.unserved
	}
	pinned, err := cached(g.pinned, []byte(r.row.ID), func() (*graph.Definition, error) {
		var state runstate.Run
		first, err := g.recordAt(ctx, r.row.ID, 0)
		if err == nil {
			_, err = state.Take(first)
		}
		if err == nil && state.Graph == nil {
			err = fmt.Errorf("the ledger's first record of run %s is damaged", r.row.ID)
		}
		return state.Graph, err
	})
	if err != nil {
		return err
	}
	unlisted := func(def *graph.Definition, server, name string) bool {
		listed, err := g.servers.list(ctx, r, def, server, false)
		return err == nil && find(listed, name) == nil
	}
	if missing := g.Catalog.Missing(pinned, r.served.Definition, node, unlisted); len(missing) > 0 {
		r.unserved = fmt.Errorf("the run is held, since it may still need %s, which graph %s no longer has; put that back, beside any new name, or cancel the run",
			strings.Join(missing, " and "), pinned.Name)
	}
	return r.unserved
}

// today returns the graph that holds a node, as the worker serves it now.
func (g *graphs) today(ctx context.Context, r *run, node string) (*graph.Definition, error) {
	if err := g.heldAt(ctx, r, node); err != nil {
		return nil, err
	}
	def := r.served.GraphAt(node)
	if def == nil {
		return nil, record.Failf("the graph no longer has the inner graph that this node is in")
	}
	return def, nil
}
