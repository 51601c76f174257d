package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Origin is a graph file, with the PROVIDER:MODEL that replaces its models, if any.
type Origin struct {
	File  string `json:"file"`
	Model string `json:"model,omitempty"`
}

// stamp tells whether a file has changed.
type stamp struct {
	path    string
	size    int64
	changed time.Time
}

// settle is how long a file's time stamp may stay the same over two writes.
const settle = 20 * time.Millisecond

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() < settle {
		return stamp{path: path, size: -1}
	}
	return stamp{path, info.Size(), info.ModTime()}
}

func fresh(stamps []stamp) bool {
	return !slices.ContainsFunc(stamps, func(s stamp) bool {
		now := stampOf(s.path)
		return s.size < 0 || now.size != s.size || !now.changed.Equal(s.changed)
	})
}

// Load reads a graph file and checks that this catalog could run it, without serving it.
func (c *Catalog) Load(o Origin) (*Graph, error) {
	path, err := filepath.Abs(o.File)
	if err != nil {
		return nil, err
	}
	stamps := []stamp{stampOf(path)}
	def, err := graph.Load(o.File)
	if err != nil {
		return nil, err
	}
	g, err := c.prepare(def, o.Model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.File, err)
	}
	for _, file := range Includes(def) {
		stamps = append(stamps, stampOf(file))
	}
	g.origin, g.stamps = Origin{File: path, Model: o.Model}, stamps
	return g, nil
}

// Includes lists the files of the graphs inside one that was loaded, at any depth.
func Includes(def *graph.Definition) (files []string) {
	for _, def := range def.Graphs() {
		for _, n := range def.Nodes {
			if n.Graph != nil && n.Graph.File != "" {
				files = append(files, filepath.Join(n.Inner().Dir, filepath.Base(n.Graph.File)))
			}
		}
	}
	return files
}

// prepare completes a copy of def from the catalog, and reports all that it lacks.
func (c *Catalog) prepare(def *graph.Definition, override string) (*Graph, error) {
	def = Clone(def)
	roster, err := c.RosterFile()
	if err != nil {
		return nil, err
	}
	for _, def := range def.Graphs() {
		if override != "" {
			if err := replaceModels(def, override); err != nil {
				return nil, err
			}
		}
		err = errors.Join(err, c.bindCode(def), c.checkProviders(def), checkRules(def, roster != ""))
	}
	if err == nil && !c.Unbound {
		err = CheckBindings(def)
	}
	return &Graph{Definition: def, Names: NamesOf(def), credentials: Credentials(def)}, err
}

// Clone copies a definition far enough that its models and tools, and those of the graphs inside it, can be changed.
func Clone(def *graph.Definition) *graph.Definition {
	d := *def
	d.Models, d.Tools, d.Nodes = maps.Clone(d.Models), maps.Clone(d.Tools), maps.Clone(d.Nodes)
	for name, n := range d.Nodes {
		if n.Inner() != nil {
			sub := *n.Graph
			sub.Definition = Clone(sub.Definition)
			n.Graph = &sub
			d.Nodes[name] = n
		}
	}
	return &d
}

// replaceModels applies --model. A model of the same provider keeps its address, key and other settings.
func replaceModels(def *graph.Definition, override string) error {
	provider, name, _ := strings.Cut(override, ":")
	if name == "" || !builtIn(provider) {
		return errors.New("--model takes openai:MODEL, anthropic:MODEL or scripted:FILE")
	}
	for key, m := range def.Models {
		if m.Provider != provider {
			m = graph.Model{Provider: provider}
		}
		m.Fallback = "" // every entry is now the same model
		if provider == record.ProviderScripted {
			m.Script = name
		} else {
			m.Model = name
		}
		def.Models[key] = m
	}
	return nil
}

func builtIn(provider string) bool {
	return provider == OpenAI || provider == Anthropic || provider == record.ProviderScripted
}

func (c *Catalog) checkProviders(def *graph.Definition) error {
	var errs []error
	for _, name := range sorted(def.Models) {
		if p := def.Models[name].Provider; !builtIn(p) && c.Providers[p] == nil {
			errs = append(errs, fmt.Errorf("model %s: there is no provider %q; use openai, anthropic or scripted, or register your own", name, p))
		}
	}
	return errors.Join(errs...)
}

func (c *Catalog) bindCode(def *graph.Definition) error {
	var errs []error
	for _, name := range sorted(def.Tools) {
		t := def.Tools[name]
		if t.Func == "" {
			continue
		}
		code, ok := c.Tools[t.Func]
		if !ok {
			errs = append(errs, fmt.Errorf("tool %s: no Go tool %q is registered; serve this graph with paraph.Register", name, t.Func))
		}
		if t.Description = cmp.Or(t.Description, code.Description); len(t.Input) == 0 {
			t.Input = code.Input
		}
		def.Tools[name] = t
	}
	for _, name := range sorted(def.Nodes) {
		if f := def.Nodes[name].Func; f != "" && c.Funcs[f].Call == nil {
			errs = append(errs, fmt.Errorf("node %s: no Go function %q is registered; serve this graph with paraph.Register", name, f))
		}
	}
	return errors.Join(errs...)
}

// Lacks lists what would stop a worker with this roster file, in this environment, from serving a graph file.
func Lacks(file string, def *graph.Definition, approvers string) []string {
	c := &Catalog{Approvers: approvers, Unbound: true}
	roster, rosterErr := c.Roster()
	_, serveErr := c.Load(Origin{File: file})
	lacks := []string{}
	if err := errors.Join(rosterErr, serveErr, CheckBindings(def)); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			lacks = append(lacks, strings.TrimPrefix(line, file+": "))
		}
	}
	return append(lacks, Shortfalls(def, roster)...)
}
