package graph

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

const (
	// maxFileSize leaves room for comments, indentation and UTF-16.
	maxFileSize = 4 << 20
	// maxDefinitionSize keeps a run's first record well inside Temporal's payload limit.
	maxDefinitionSize = 512 << 10
)

// Load reads and validates a YAML or JSON graph file, with the files that its
// graph nodes name. Mistakes in them come back as Errors.
func Load(path string) (*Definition, error) {
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the graph: %w", err)
	}
	return Parse(path, data)
}

// Parse is Load for a file that is already in memory. Errors cite name, and
// relative paths start from its folder.
func Parse(name string, data []byte) (*Definition, error) {
	l := newLoader()
	def := l.parse(name, data)
	if err := l.errs.sorted(); err != nil {
		return nil, err
	}
	return def, nil
}

// loader reads a graph and the files that it includes.
type loader struct {
	// including is the chain of files being read, to catch a cycle.
	including []string
	// loaded holds nil for a file with mistakes, so that they are reported once.
	loaded map[string]*Definition
	// trusted holds the graph nodes whose file has been checked, or reported, on its own.
	trusted map[*Subgraph]bool
	errs    Errors
}

func newLoader() *loader {
	return &loader{loaded: map[string]*Definition{}, trusted: map[*Subgraph]bool{}}
}

// parse returns nil if the file, or one that it includes, has mistakes.
func (l *loader) parse(name string, data []byte) *Definition {
	d := fileDecoder{file: name, misread: map[keyPath]bool{}, hasMisread: map[keyPath]bool{}}
	defer func() { l.errs = append(l.errs, d.errs...) }()
	if len(data) > maxFileSize {
		d.report(yamljson.Position{Line: 1, Column: 1}, fmt.Sprintf("the file is larger than the limit of %d MiB", maxFileSize>>20))
		return nil
	}
	root, faults := yamljson.Parse(name, data)
	for _, f := range faults {
		d.report(f.Position, f.Message)
	}
	if root == nil {
		return nil
	}
	def := new(Definition)
	d.positions = map[keyPath]yamljson.Position{"": root.Position}
	d.decode(root, reflect.ValueOf(def).Elem(), "")

	l.including = append(l.including, textfile.RealPath(name))
	findings := l.include(def, filepath.Dir(name), "")
	l.including = l.including[:len(l.including)-1]

	// A link that could not be read may be the one that reaches a node.
	v := validator{def: def, trusted: l.trusted, linksLost: len(d.misread)+len(d.hasMisread) > 0, findings: &findings}
	v.graph()
	for _, f := range findings {
		d.place(f)
	}
	if len(d.errs)+len(l.errs) > 0 {
		return nil
	}
	stored, err := def.stored()
	if err != nil {
		d.report(root.Position, err.Error())
	}
	return stored
}

// include sets def's folder, and fills its graph nodes from their files.
func (l *loader) include(def *Definition, dir string, at keyPath) (findings []finding) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return []finding{{at: at, message: "cannot find the graph's folder: " + err.Error()}}
	}
	def.Dir = abs
	for _, name := range sortedNames(def.Nodes) {
		sub, at := def.Nodes[name].Graph, at.key("nodes", name, "graph")
		switch {
		case sub == nil:
		case sub.Definition != nil && sub.File != "":
			findings = append(findings, l.include(sub.Definition, filepath.Dir(joinPath(dir, sub.File)), at.key("definition"))...)
		case sub.Definition != nil:
			findings = append(findings, l.include(sub.Definition, dir, at.key("definition"))...)
		case sub.File != "":
			if err := l.fill(sub, dir); err != nil {
				findings = append(findings, finding{at: at.key("file"), message: err.Error()})
			}
		}
	}
	return findings
}

// fill loads sub's file. Mistakes inside that file go to l.errs.
func (l *loader) fill(sub *Subgraph, dir string) error {
	l.trusted[sub] = true
	path := joinPath(dir, sub.File)
	if i := slices.Index(l.including, textfile.RealPath(path)); i >= 0 {
		var chain []string
		for _, file := range l.including[i:] {
			chain = append(chain, filepath.Base(file))
		}
		return fmt.Errorf("a graph cannot include itself: %s -> %s", strings.Join(chain, " -> "), chain[0])
	}
	if _, seen := l.loaded[path]; !seen {
		data, err := textfile.Read(path, maxFileSize)
		if err != nil {
			return fmt.Errorf("cannot read the graph: %w", err)
		}
		l.loaded[path] = l.parse(path, data)
	}
	sub.Definition = l.loaded[path]
	return nil
}

func joinPath(dir, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}

// encode returns d's JSON, within the size limit.
func (d *Definition) encode() ([]byte, error) {
	data, err := json.Marshal(d)
	if err == nil && len(data) > maxDefinitionSize {
		err = fmt.Errorf("the graph takes %d KiB as JSON, inner graphs included, and the limit is %d KiB; pass long texts as input",
			(len(data)+1023)>>10, maxDefinitionSize>>10)
	}
	return data, err
}

// stored returns a deep copy of a valid Definition in its one form: raw values
// as jsonv stores them, and nil for whatever its JSON leaves out.
func (d *Definition) stored() (*Definition, error) {
	data, err := d.encode()
	if err == nil {
		data, err = jsonv.Canonical(data)
	}
	if err != nil {
		return nil, err
	}
	out := new(Definition)
	if err := json.Unmarshal(data, out); err != nil {
		return nil, err
	}
	for scope, inner := range d.Graphs() {
		out.GraphAt(scope).Dir = inner.Dir
	}
	return out, nil
}
