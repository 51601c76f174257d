package graph

import (
	"fmt"
	"maps"
	"slices"
)

// Builder states a graph in Go. Its methods chain, and Compile reports their
// mistakes. Raw JSON may be in any spelling. Relative paths start from the
// working directory, unless the compiled Definition is given a Dir.
type Builder struct {
	def      Definition
	findings []finding
}

// New starts a graph.
func New(name string) *Builder { return &Builder{def: Definition{Name: name}} }

// Description says what the graph is for.
func (b *Builder) Description(text string) *Builder {
	b.def.Description = text
	return b
}

// Channel adds a piece of state.
func (b *Builder) Channel(name string, c Channel) *Builder {
	return declare(b, "channels", &b.def.Channels, name, c)
}

// Model adds a model. Agents that name none use the one called "default".
func (b *Builder) Model(name string, m Model) *Builder {
	return declare(b, "models", &b.def.Models, name, m)
}

// Tool adds a tool.
func (b *Builder) Tool(name string, t Tool) *Builder {
	return declare(b, "tools", &b.def.Tools, name, t)
}

// MCP adds a Model Context Protocol server.
func (b *Builder) MCP(name string, s MCP) *Builder {
	return declare(b, "mcp", &b.def.MCP, name, s)
}

// Node adds a step. The first one is the start, unless Start names another.
func (b *Builder) Node(name string, n Node) *Builder {
	if b.def.Start == "" {
		b.def.Start = name
	}
	return declare(b, "nodes", &b.def.Nodes, name, n)
}

// Start names the node that runs first.
func (b *Builder) Start(node string) *Builder {
	b.def.Start = node
	return b
}

// Limits bounds each run.
func (b *Builder) Limits(l Limits) *Builder {
	b.def.Limits = l
	return b
}

// Redact tunes what each run masks.
func (b *Builder) Redact(r Redact) *Builder {
	b.def.Redact = r
	return b
}

func declare[V any](b *Builder, section string, into *map[string]V, name string, value V) *Builder {
	if _, taken := (*into)[name]; taken {
		b.findings = append(b.findings, finding{at: keyPath(section).key(name), message: fmt.Sprintf("%q is added twice; rename or remove one", name)})
		return b
	}
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[name] = value
	return b
}

// Compile validates the graph and returns a Definition that shares nothing with
// the Builder. It loads the file of each graph node that has no Definition.
// Mistakes come back as Errors.
func (b *Builder) Compile() (*Definition, error) {
	def, findings, l := b.def, slices.Clone(b.findings), newLoader()
	def.Nodes = maps.Clone(def.Nodes)
	for _, name := range sortedNames(def.Nodes) {
		n := def.Nodes[name]
		if n.Graph == nil || n.Graph.Definition != nil || n.Graph.File == "" {
			continue
		}
		sub := *n.Graph
		if err := l.fill(&sub, "."); err != nil {
			findings = append(findings, finding{at: keyPath("nodes").key(name, "graph", "file"), message: err.Error()})
		}
		n.Graph = &sub
		def.Nodes[name] = n
	}
	v := validator{def: &def, trusted: l.trusted, findings: &findings}
	v.graph()
	if err := append(unplaced(findings), l.errs...).sorted(); err != nil {
		return nil, err
	}
	stored, err := def.stored()
	if err != nil {
		return nil, Errors{{Message: err.Error()}}
	}
	return stored, nil
}
