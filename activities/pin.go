package activities

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// pin puts a graph, and the tools that its MCP servers list, into a run's first event.
func (a *admission) pin(ctx context.Context, r *run, s *record.Started, def *graph.Definition) (err error) {
	// A graph's text is older than the run's noLog values, so it is not searched for them.
	config := r.masking
	config.NoLog = false
	p := &pinner{ctx: ctx, prose: mask.New(r.vault, config)}
	config.Analyzer = nil
	p.code = mask.New(r.vault, config)

	pinned := new(graph.Definition)
	if err := json.Unmarshal(jsonv.Encode(def), pinned); err != nil {
		return err
	}
	pinned.Redact = withKinds(pinned.Redact) // for a retry, which takes its parent's
	for _, def := range pinned.Graphs() {
		p.graph(def)
		if def.Redact, err = conceal(ctx, r.vault, def.Redact); err != nil {
			return err
		}
	}
	s.Graph, s.Listed = jsonv.Encode(pinned), map[string][]record.Tool{}

	for scope, def := range def.Graphs() {
		for _, server := range slices.Sorted(maps.Keys(def.MCP)) {
			listed, err := a.servers.list(ctx, r, def, server, false)
			if err != nil {
				return err
			}
			// A misspelt name would leave the real tool without its role or quorum.
			for _, name := range slices.Sorted(maps.Keys(def.MCP[server].Tools)) {
				if find(listed, name) == nil {
					return record.Failf("mcp.%s.tools has a policy for %q, but the server lists no such tool; correct the name or remove it", server, name)
				}
			}
			for _, t := range listed {
				t = a.servers.offered(server, t)
				s.Listed[scope+server] = append(s.Listed[scope+server], record.Tool{Name: t.Name, Description: p.text(t.Description), Input: p.schema(t.Input)})
			}
		}
	}
	s.FailedOpen = p.prose.FailedOpen()
	return p.err
}

// pinner masks the text of a graph in place, and leaves the names that give it its
// shape. It keeps its first error.
type pinner struct {
	ctx context.Context
	// Only prose goes to an analyzer, which would take parts of code for names.
	prose, code *mask.Boundary
	err         error
}

func (p *pinner) graph(def *graph.Definition) {
	def.Description = p.text(def.Description)
	update(def.Channels, p.channel)
	update(def.Models, func(_ string, m graph.Model) graph.Model {
		m.BaseURL, m.APIKey = p.field("", m.BaseURL), p.field("apiKey", m.APIKey)
		update(m.Headers, p.field)
		return m
	})
	update(def.Tools, p.tool)
	update(def.MCP, func(_ string, s graph.MCP) graph.MCP {
		s.URL = p.field("", s.URL)
		p.words(s.Command)
		update(s.Env, p.field)
		update(s.Headers, p.field)
		update(s.Tools, p.policy)
		return s
	})
	update(def.Nodes, p.node)
}

func update[V any](m map[string]V, change func(string, V) V) {
	for key, v := range m {
		m[key] = change(key, v)
	}
}

func (p *pinner) channel(name string, c graph.Channel) graph.Channel {
	c.Description = p.text(c.Description)
	if len(c.Default) == 0 || p.err != nil {
		return c
	}
	if c.NoLog {
		c.Default, p.err = mask.In(p.ctx, p.code, c.Default, mask.Source{Field: name, Hide: placeholder.NoLog})
	} else {
		c.Default, p.err = mask.In(p.ctx, p.prose, c.Default, mask.Source{Field: name})
	}
	return c
}

func (p *pinner) tool(name string, t graph.Tool) graph.Tool {
	t.Description, t.Input, t.Policy = p.text(t.Description), p.schema(t.Input), p.policy(name, t.Policy)
	if h := t.HTTP; h != nil {
		h.URL, h.Query, h.Body = p.template("", h.URL), p.templates("", h.Query), p.templates("", h.Body)
		update(h.Headers, p.template)
	}
	p.words(t.Exec)
	update(t.Env, p.template)
	return t
}

// words masks a command line, where each word says what the next may be.
func (p *pinner) words(argv []string) {
	before := ""
	for i, word := range argv {
		argv[i], before = p.template(strings.TrimLeft(before, "-"), word), word
	}
}

func (p *pinner) policy(_ string, policy graph.Policy) graph.Policy {
	policy.Approval, policy.Subject = policy.Approval.Rewrite(func(text string) string { return p.field("", text) }), p.template("", policy.Subject)
	return policy
}

func (p *pinner) node(_ string, n graph.Node) graph.Node {
	if a := n.Agent; a != nil {
		a.System, a.Prompt, a.Schema = p.parts(a.System, p.text), p.parts(a.Prompt, p.text), p.schema(a.Schema)
		for i, source := range a.Attach {
			a.Attach[i] = p.field("", source)
		}
	}
	if n.Tool != nil {
		n.Tool.Args = p.templates("", n.Tool.Args)
	}
	if n.Gate != nil {
		n.Gate.Subject = p.parts(n.Gate.Subject, p.text)
	}
	if a := n.Ask; a != nil {
		a.Prompt, a.Schema = p.parts(a.Prompt, p.text), p.schema(a.Schema)
	}
	if n.Each != nil {
		n.Each.In = p.field("", n.Each.In)
	}
	if n.Graph != nil {
		update(n.Graph.Input, p.templates)
	}
	update(n.Set, p.templates)
	n.Reject = p.parts(n.Reject, p.text)
	for i, route := range n.Next {
		n.Next[i].When = p.field("", route.When)
	}
	return n
}

func (p *pinner) text(text string) string {
	if p.err == nil && text != "" {
		text, p.err = mask.In(p.ctx, p.prose, text, mask.Source{Graph: true})
	}
	return text
}

// field masks text that stands under a key.
func (p *pinner) field(key, text string) string {
	if p.err != nil || text == "" {
		return text
	}
	text, p.err = mask.In(p.ctx, p.code, text, mask.Source{Field: key, Own: true, Whole: true})
	return text
}

func (p *pinner) template(key, template string) string {
	return p.parts(template, func(text string) string { return p.field(key, text) })
}

// parts masks a template piece by piece, so that no placeholder swallows a brace.
func (p *pinner) parts(template string, mask func(string) string) string {
	parts, err := expr.Split(template)
	if err != nil {
		return mask(template)
	}
	var b strings.Builder
	changed := false
	for _, part := range parts {
		var masked string
		if part.Expr {
			masked = p.field("", part.Text)
			b.WriteString("{{ " + masked + " }}")
		} else {
			masked = mask(part.Text)
			b.WriteString(masked)
		}
		changed = changed || masked != part.Text
	}
	if changed {
		return b.String()
	}
	return template
}

// templates masks a JSON value whose strings are templates.
func (p *pinner) templates(key string, value json.RawMessage) json.RawMessage {
	return jsonv.MapLeaves(key, value, func(key string) string { return p.field("", key) }, func(key string, leaf json.RawMessage) json.RawMessage {
		if text, ok := jsonv.AsString(leaf); ok {
			return jsonv.Encode(p.template(key, text))
		}
		if p.err == nil {
			leaf, p.err = mask.In(p.ctx, p.code, leaf, mask.Source{Field: key})
		}
		return leaf
	})
}

// schema masks the strings of a JSON Schema. Its keys and numbers must stay what they are.
func (p *pinner) schema(value json.RawMessage) json.RawMessage {
	return jsonv.MapLeaves("", value, func(key string) string { return key }, func(key string, leaf json.RawMessage) json.RawMessage {
		text, ok := jsonv.AsString(leaf)
		switch {
		case !ok:
			return leaf
		case key == "description":
			return jsonv.Encode(p.text(text))
		}
		return jsonv.Encode(p.field("", text))
	})
}
