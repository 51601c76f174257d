package paraphtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// serve makes the catalog of the case's graph, with the script and stubs in place.
func serve(dir string, app paraph.App, c Case, roster string) (served *catalog.Catalog, name string, err error) {
	def, err := choose(app, c.Graph)
	if err != nil {
		return nil, "", err
	}
	served = &catalog.Catalog{Tools: map[string]catalog.Code{}, Funcs: map[string]catalog.Code{}, Providers: app.Providers, Approvers: roster}
	for name, t := range app.Tools {
		served.Tools[name] = catalog.Code{Description: t.Description, Input: t.Input, Call: t.Call}
	}
	for name, f := range app.Funcs {
		served.Funcs[name] = catalog.Code{Pure: f.Pure, Call: f.Call}
	}
	r := rewiring{tools: served.Tools, stubs: c.Stubs, unused: maps.Clone(c.Stubs)}
	if len(c.Script) > 0 {
		if r.script, err = c.Script.write(dir); err != nil {
			return nil, "", err
		}
	}
	def = r.rewire(def)
	// A misspelt stub would let the real tool be called.
	if len(r.unused) > 0 {
		return nil, "", fmt.Errorf("graph %s has no tool for the stubs %q", def.Name, slices.Sorted(maps.Keys(r.unused)))
	}
	return served, def.Name, served.Add(def)
}

func choose(app paraph.App, name string) (*graph.Definition, error) {
	defs := slices.Clone(app.Graphs)
	for _, file := range app.Files {
		def, err := graph.Load(file)
		if err != nil {
			return nil, err
		}
		defs = append(defs, def)
	}
	var names []string
	for _, def := range defs {
		if def == nil {
			return nil, errors.New("a graph of the app is nil: check the error of Compile or Load")
		}
		if def.Name == name || name == "" && len(defs) == 1 {
			return def, nil
		}
		names = append(names, def.Name)
	}
	return nil, fmt.Errorf("set Case.Graph to one of the app's graphs: %q", names)
}

// rewiring points a graph at a script and at stubs.
type rewiring struct {
	script        string
	tools         map[string]catalog.Code
	stubs, unused map[string]paraph.Tool
}

// rewire works on a copy, since tests share their app.
func (r rewiring) rewire(original *graph.Definition) *graph.Definition {
	def := *original
	def.Models, def.Tools, def.Nodes = maps.Clone(def.Models), maps.Clone(def.Tools), maps.Clone(def.Nodes)
	if r.script != "" {
		for name := range def.Models {
			def.Models[name] = graph.Model{Provider: record.ProviderScripted, Script: r.script}
		}
	}
	for name, t := range def.Tools {
		stub, ok := r.stubs[name]
		if !ok {
			continue
		}
		delete(r.unused, name)
		code := r.tools[t.Func]
		code.Call = stub.Call
		t.HTTP, t.Exec, t.Env, t.Func = nil, nil, nil, fmt.Sprintf("paraphtest_stub_%d", len(r.tools))
		def.Tools[name], r.tools[t.Func] = t, code
	}
	for name, n := range def.Nodes {
		if n.Inner() != nil {
			inner := *n.Graph
			inner.Definition = r.rewire(inner.Definition)
			n.Graph = &inner
			def.Nodes[name] = n
		}
	}
	return &def
}
