// Package catalog is what a worker serves: graphs, the Go code and providers that
// they name, and the roster. Files are read again when they change, so policy is
// always today's.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
)

// Why a graph is not served.
var (
	ErrUnknownGraph = errors.New("no worker serves that graph")
	ErrBadGraph     = errors.New("the graph cannot run")
)

// Code is a Go tool or function, on real JSON values.
type Code struct {
	// Description and Input are a tool's, where its graph gives none.
	Description string
	Input       json.RawMessage
	// Pure is set on a function that has no effects.
	Pure bool
	Call func(ctx context.Context, in json.RawMessage) (json.RawMessage, error)
}

// Catalog is safe for concurrent use once its fields are set.
type Catalog struct {
	Tools, Funcs map[string]Code
	// Providers are the user's own, by the name that graphs give as provider.
	Providers map[string]model.Provider
	// Approvers is the roster's file, or empty.
	Approvers string
	// Memory, if set, supplies the graphs and the roster that earlier commands were given.
	Memory *Memory
	// Unbound skips the check of what bindings need, for workers that never use them.
	Unbound bool

	mu          sync.Mutex
	names       map[string]string // graph name to source
	graphs      map[string]*Graph // by source
	roster      rosterCache
	credentials []string
}

// Graph is a definition that is ready to run.
type Graph struct {
	*graph.Definition
	// Source is the name that runs find it by.
	Source string
	// Names is a digest of the names of its tools, servers, models, functions and inner graphs.
	Names string

	credentials []string
	origin      Origin
	stamps      []stamp
}

// Add serves a graph that was built in Go.
func (c *Catalog) Add(def *graph.Definition) error {
	if err := def.Validate(); err != nil {
		return err
	}
	g, err := c.prepare(def, "")
	if err != nil {
		return err
	}
	g.Source = def.Name
	return c.serve(g)
}

// AddFile serves a graph file, and has Memory remember it.
func (c *Catalog) AddFile(o Origin) (*Graph, error) {
	g, err := c.Load(o)
	if err != nil {
		return nil, err
	}
	if g.Source = g.Name; c.Memory != nil {
		if g.Source, err = c.Memory.remember(g.Name, g.origin); err != nil {
			return nil, err
		}
	}
	return g, c.serve(g)
}

func (c *Catalog) serve(g *Graph) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if source, taken := c.names[g.Name]; taken && (g.origin.File == "" || c.graphs[source].origin != g.origin) {
		return fmt.Errorf("two graphs are named %s; give each its own name", g.Name)
	}
	if c.names == nil {
		c.names = map[string]string{}
	}
	c.names[g.Name] = g.Source
	c.keep(g)
	return nil
}

func (c *Catalog) keep(g *Graph) {
	if c.graphs == nil {
		c.graphs = map[string]*Graph{}
	}
	c.graphs[g.Source] = g
	c.credentials = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.credentials, g.credentials))))
}

// Credentials returns the values that the bindings of any graph served so far
// hold. Callers share the result and must not change it.
func (c *Catalog) Credentials() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.credentials
}

// Graph returns a graph as it is now, by its name or its source.
func (c *Catalog) Graph(name string) (*Graph, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	source, origin := name, Origin{}
	if s, ok := c.names[name]; ok {
		source = s
	}
	g := c.graphs[source]
	if g == nil && c.Memory != nil {
		var err error
		if source, origin, err = c.Memory.recall(name); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadGraph, err)
		}
		g = c.graphs[source]
	}
	switch {
	case g != nil && fresh(g.stamps):
		return g, nil
	case g != nil:
		origin = g.origin
	case origin.File == "":
		return nil, c.unknown()
	}
	g, err := c.Load(origin)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadGraph, err)
	}
	g.Source = source
	c.keep(g)
	return g, nil
}

func (c *Catalog) unknown() error {
	names := slices.Collect(maps.Keys(c.names))
	if c.Memory != nil {
		names = append(names, c.Memory.names()...)
	}
	if slices.Sort(names); len(names) == 0 {
		return ErrUnknownGraph
	}
	return fmt.Errorf("%w; the graphs served are %s", ErrUnknownGraph, strings.Join(slices.Compact(names), ", "))
}
