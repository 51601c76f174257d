package paraphtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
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
	def = catalog.Clone(def) // tests share their app
	if err := c.Script.replaceModels(def, dir); err != nil {
		return nil, "", err
	}
	// A misspelt stub would let the real tool be called.
	if unused := stub(def, c.Stubs, served.Tools); len(unused) > 0 {
		return nil, "", fmt.Errorf("graph %s has no tool for the stubs %q", def.Name, unused)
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

// stub points a graph's tools at their stubs, which it adds to code, and returns the names of those left over.
func stub(def *graph.Definition, stubs map[string]paraph.Tool, code map[string]catalog.Code) (unused []string) {
	left := maps.Clone(stubs)
	for _, def := range def.Graphs() {
		for name, t := range def.Tools {
			stub, ok := stubs[name]
			if !ok {
				continue
			}
			delete(left, name)
			stubbed := code[t.Func]
			stubbed.Call = stub.Call
			t.HTTP, t.Exec, t.Env, t.Func = nil, nil, nil, fmt.Sprintf("paraphtest_stub_%d", len(code))
			def.Tools[name], code[t.Func] = t, stubbed
		}
	}
	return slices.Sorted(maps.Keys(left))
}
