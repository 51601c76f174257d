package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// peek returns the live host of an embedded home, if it has one. It starts nothing.
func peek(s home.Settings) (home.Host, bool) { return home.PeekHost(filepath.Join(s.Home, hostDir)) }

func newCatalog(s home.Settings) *catalog.Catalog {
	return &catalog.Catalog{Approvers: s.Approvers, Memory: catalog.MemoryOf(s.Home)}
}

// Peek returns the live host and the roster of an embedded home. Either is zero if there is none, or it cannot be read.
func (s *Site) Peek() (host home.Host, roster *approval.Roster) {
	if outside, err := isOutside(); err == nil && !outside {
		host, _ = peek(s.options.Settings)
		roster, _ = newCatalog(s.options.Settings).Roster()
	}
	return host, roster
}

// Unhosted reports whether the home is embedded and no process carries its runs on.
func (s *Site) Unhosted() bool {
	if outside, err := isOutside(); s.badSettings != nil || err != nil || outside {
		return false
	}
	_, hosted := peek(s.options.Settings)
	return !hosted
}

// CanCarry reports what this process lacks, if it would have to host a run whose graph it cannot serve.
func (s *Site) CanCarry(ctx context.Context, reader wire.Reader, run string) error {
	if !s.Unhosted() {
		return nil
	}
	first, err := runs.Read(ctx, reader, run, 1, nil)
	if err != nil || first.Graph == nil {
		return nil
	}
	_, err = newCatalog(s.options.Settings).Graph(first.Started.Source)
	return err
}

// FindGraph returns the graph if it can be read without a server, and its file if one was named.
func (s *Site) FindGraph(name, model string) (*graph.Definition, []catalog.Origin, error) {
	outside, err := isOutside()
	if err != nil {
		return nil, nil, err
	}
	info, missing := os.Stat(name)
	isFile := strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
	switch {
	case isFile && outside:
		return nil, nil, errors.New("with a Temporal address set, GRAPH is the name of a graph that a worker serves, not a file; " +
			"serve the file with worker and give its name, or unset the address to run it here")
	case isFile && missing == nil && info.IsDir():
		return nil, nil, errFolder(name)
	case isFile || !outside && missing == nil && !info.IsDir():
		def, err := graph.Load(name)
		return def, []catalog.Origin{{File: name, Model: model}}, err
	case model != "":
		return nil, nil, errors.New("--model needs a graph file, since a served graph's models are its worker's choice")
	case outside:
		return nil, nil, nil
	case !s.Unhosted():
		return nil, nil, s.badSettings
	}
	remembered := newCatalog(s.options.Settings)
	remembered.Unbound = true
	g, err := remembered.Graph(name)
	switch {
	case errors.Is(err, catalog.ErrUnknownGraph) && missing == nil:
		return nil, nil, errFolder(name)
	case errors.Is(err, catalog.ErrUnknownGraph):
		return nil, nil, fmt.Errorf("there is no file %s, and %w", name, err)
	case err != nil:
		return nil, nil, err
	}
	return g.Definition, nil, nil
}

func errFolder(name string) error {
	return fmt.Errorf("%s is a folder; name a graph file, such as %s", name, filepath.Join(name, "graph.yaml"))
}
