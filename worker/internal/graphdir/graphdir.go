// Package graphdir finds the graphs to serve among files and folders. A folder
// also holds scripts, rosters, inputs and subgraphs, which are left out; a file
// that may be a broken graph is an error.
package graphdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

// maxFile is well past the limits of graphs, scripts and inputs.
const maxFile = 32 << 20

// Found is what to serve, and what was passed over.
type Found struct {
	Graphs  []string
	Skipped []Skipped
}

// Skipped is a YAML or JSON file in a folder that is not served.
type Skipped struct{ File, Why string }

type candidate struct {
	file  string
	named bool // on the command line, and so served whatever it is
}

// Find reports every broken graph at once. It does not look into a folder's
// folders, nor at its hidden files.
func Find(paths []string) (Found, error) {
	var found Found
	var candidates []candidate
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			candidates = append(candidates, candidate{path, true})
			continue
		}
		graphs, skipped, err := list(path)
		if err != nil {
			return Found{}, err
		}
		candidates, found.Skipped = append(candidates, graphs...), append(found.Skipped, skipped...)
	}
	includers, err := load(candidates)
	if err != nil {
		return Found{}, err
	}
	served := map[string]bool{}
	for _, c := range candidates {
		// Started by its own name, a subgraph would run without the gates that lead to it.
		if parent := includers[textfile.RealPath(c.file)]; parent != "" && !c.named {
			found.Skipped = append(found.Skipped, Skipped{c.file, "a subgraph of " + parent})
		} else if !served[textfile.RealPath(c.file)] {
			served[textfile.RealPath(c.file)] = true
			found.Graphs = append(found.Graphs, c.file)
		}
	}
	found.Skipped = slices.DeleteFunc(found.Skipped, func(s Skipped) bool { return served[textfile.RealPath(s.File)] })
	return found, nil
}

func list(dir string) (graphs []candidate, skipped []Skipped, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		name, file := strings.ToLower(e.Name()), filepath.Join(dir, e.Name())
		if strings.HasPrefix(name, ".") || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) || e.IsDir() {
			continue
		}
		if !strings.HasSuffix(name, ".capsule.json") && mayBeGraph(file) {
			graphs = append(graphs, candidate{file: file})
		} else {
			skipped = append(skipped, Skipped{file, "not a graph"})
		}
	}
	if len(graphs) == 0 {
		return nil, nil, fmt.Errorf("there is no graph file directly in %s: name the files, or the folders that hold them", dir)
	}
	return graphs, skipped, nil
}

// mayBeGraph holds for what cannot be read, and for a graph with a key or two
// misspelt. A script's nodes may have any name, but their values are lists.
func mayBeGraph(file string) bool {
	data, err := textfile.Read(file, maxFile)
	if err != nil {
		return true
	}
	root, _ := yamljson.Parse(file, data)
	if root == nil || root.Kind != yamljson.Object && root.Kind != yamljson.Array {
		return true
	}
	signs := 0
	for _, f := range root.Fields {
		switch key := strings.ToLower(f.Key); {
		case key == "nodes" && f.Value.Kind == yamljson.Object:
			return true
		case f.Value.Kind != yamljson.Array && slices.Contains([]string{"name", "start", "nodes", "channels", "models", "tools", "mcp"}, key):
			signs++
		}
	}
	return signs >= 2
}

// load maps each file that a candidate includes to that candidate.
func load(candidates []candidate) (map[string]string, error) {
	includers := map[string]string{}
	var faults []string
	guessed := false
	for _, c := range candidates {
		def, err := graph.Load(c.file)
		if err != nil {
			guessed = guessed || !c.named
			// A broken subgraph is reported by each graph that includes it, too.
			for line := range strings.SplitSeq(err.Error(), "\n") {
				if !slices.Contains(faults, line) {
					faults = append(faults, line)
				}
			}
			continue
		}
		for _, file := range catalog.Includes(def) {
			includers[textfile.RealPath(file)] = c.file
		}
	}
	if guessed {
		faults = append(faults, "correct each file or, if it is no graph, move it out of the folder or name the graphs one by one")
	}
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "\n"))
	}
	return includers, nil
}
