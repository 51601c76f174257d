package paraph

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/redact"
)

// App is what a worker serves. Every worker of a task queue must serve the same one.
type App struct {
	// Graphs come from a graph.Builder or from graph.Load.
	Graphs []*graph.Definition
	// Files are graph files. Unlike Graphs they are read again when they change,
	// so a tightened rule applies to waiting runs without a restart.
	Files []string

	// Tools and Funcs go by the names that graphs give as func.
	Tools map[string]Tool
	Funcs map[string]Func
	// Providers go by the names that graphs give as a model's provider.
	Providers map[string]model.Provider

	// Analyzer finds more values to mask, beside the built-in detectors.
	Analyzer redact.Analyzer
	// Rewriter filters the text that leaves for a model.
	Rewriter redact.Rewriter
}

// catalog checks the app, and reports all that is wrong with it at once.
func (a App) catalog(approvers string) (*catalog.Catalog, error) {
	c := &catalog.Catalog{
		Tools: map[string]catalog.Code{}, Funcs: map[string]catalog.Code{},
		Providers: maps.Clone(a.Providers), Approvers: approvers,
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(a.Tools)) {
		t := a.Tools[name]
		if err := t.check(); err != nil {
			errs = append(errs, fmt.Errorf("tool %s: %w", name, err))
		}
		c.Tools[name] = catalog.Code{Description: t.Description, Input: t.Input, Call: t.Call}
	}
	for name, f := range a.Funcs {
		c.Funcs[name] = catalog.Code{Pure: f.Pure, Call: f.Call}
	}
	if len(a.Graphs)+len(a.Files) == 0 {
		errs = append(errs, errors.New("the app has no graph: set Graphs or Files"))
	}
	for i, def := range a.Graphs {
		if def == nil {
			errs = append(errs, fmt.Errorf("graph %d of the app is nil: check the error of Compile or Load", i+1))
		} else if err := c.Add(def); err != nil {
			errs = append(errs, fmt.Errorf("graph %s: %w", def.Name, err))
		}
	}
	for _, file := range a.Files {
		_, err := c.AddFile(catalog.Origin{File: file})
		errs = append(errs, err)
	}
	_, err := c.Roster()
	return c, errors.Join(append(errs, err)...)
}
