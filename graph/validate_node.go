package graph

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func (v *validator) node(at keyPath, name string, n Node, ways []arrival) {
	switch {
	case name == End:
		v.fail(at, "end is the name that finishes a graph; rename the node")
	case name == "" || len(name) > maxNameLength || name != strings.TrimSpace(name) || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '/' || !unicode.IsPrint(r) }):
		v.fail(at, "a node's name has 1 to 64 bytes of printable text, with no / and no space at either end")
	}
	v.exactlyOne(at, n.kinds())
	s := v.nodeScope(ways)
	if n.Agent != nil {
		v.agent(at.key("agent"), *n.Agent, s)
	}
	if n.Tool != nil {
		v.toolCall(at.key("tool"), *n.Tool, s)
	}
	if n.Gate != nil {
		v.gate(at.key("gate"), *n.Gate, s)
	}
	if n.Set != nil {
		v.set(at.key("set"), n.Set, s)
	}
	if n.Parallel != nil {
		v.parallel(at.key("parallel"), n.Parallel)
	}
	if n.Each != nil {
		v.each(at.key("each"), *n.Each, s)
	}
	if n.Graph != nil {
		v.subgraph(at.key("graph"), n.Graph, s)
	}
	if n.Ask != nil {
		v.ask(at.key("ask"), *n.Ask, s)
	}
	if n.Serve != nil {
		v.serve(at.key("serve"), name, *n.Serve, ways)
	}
	v.notNegative(at.key("wait"), int64(n.Wait))
	v.conversations(at, n)
	v.template(at.key("reject"), n.Reject, s)
	v.routes(at.key("next"), n, s)
	if n.Retry != NoRetry {
		v.atMost(at.key("retry"), n.Retry, maxRetry)
	}
	v.notNegative(at.key("timeout"), int64(n.Timeout))
	for key, given := range map[string]bool{"retry": n.Retry > 0, "timeout": n.Timeout > 0} {
		if given && n.Agent == nil && n.Tool == nil && n.Func == "" && n.Serve == nil {
			v.fail(at.key(key), "only agent, tool, func and serve nodes take %s", key)
		}
	}
}

func (v *validator) routes(at keyPath, n Node, s exprScope) {
	if n.Reject != "" && len(n.Next) > 0 {
		v.fail(at, "reject ends the run, so nothing comes next")
	}
	for i, r := range n.Next {
		v.given(at.index(i), "to", r.To)
		if r.When != "" {
			v.typed(at.index(i).key("when"), r.When, s, Boolean)
		}
		if i > 0 && n.Next[i-1].When == "" {
			v.lacks(at.index(i-1), "this route has no when, so the ones after it are never tried")
		}
	}
}

// output checks that a channel, if one is named, can take a value of the given type.
func (v *validator) output(at keyPath, channel, gives string) {
	if channel != "" && v.hasChannel(at, v.def, channel) {
		if c := v.def.Channels[channel]; c.Reducer != Append {
			v.fits(at, channel, c, gives)
		}
	}
}

func (v *validator) hasChannel(at keyPath, in *Definition, name string) bool {
	_, ok := in.Channels[name]
	return ok || v.oneOf(at, "channel", name, sortedNames(in.Channels))
}

func (v *validator) fits(at keyPath, name string, c Channel, gives string) {
	numeric := func(t string) bool { return t == string(Number) || t == string(Integer) }
	switch takes := string(c.Type); {
	case gives == anyType, takes == anyType, gives == takes, numeric(gives) && numeric(takes):
	case c.Type == File && (gives == string(Object) || gives == "null"):
	case slices.Contains(channelTypes, takes):
		v.fail(at, "this gives %s, but channel %q holds %s", withArticle(gives), name, withArticle(takes))
	}
}

func (v *validator) agent(at keyPath, a Agent, s exprScope) {
	if _, ok := v.def.Models[cmp.Or(a.Model, "default")]; !ok && a.Model == "" {
		v.fail(at, "there is no model called default; add one under models, or name one with model")
	} else if !ok {
		v.oneOf(at.key("model"), "model", a.Model, sortedNames(v.def.Models))
	}
	v.given(at, "prompt", a.Prompt)
	v.template(at.key("prompt"), a.Prompt, s)
	v.template(at.key("system"), a.System, s)
	v.offered(at.key("tools"), a.Tools)
	for i, source := range a.Attach {
		if gives := v.expression(at.key("attach").index(i), expr.Bare(source), s); gives != anyType && gives != string(Array) {
			v.fail(at.key("attach").index(i), "must give a file or a list of files, but gives %s", withArticle(gives))
		}
	}
	if len(a.Attach) > 0 && !slices.ContainsFunc(append(slices.Clip(v.outer), v.def), (*Definition).sendsFiles) {
		v.fail(at.key("attach"), "masking cannot look inside a picture or a PDF; to send them as they are, add redact: {files: send}. For a file of text, name its channel in the prompt")
	}
	v.notNegative(at.key("maxTurns"), int64(a.MaxTurns))
	gives := string(String)
	if len(a.Schema) > 0 {
		gives = cmp.Or(v.jsonSchema(at.key("schema"), a.Schema).Type, anyType)
	}
	v.output(at.key("output"), a.Output, gives)
}

func (v *validator) offered(at keyPath, tools []string) {
	for i, name := range tools {
		if _, wholeServer := v.def.MCP[name]; !wholeServer {
			v.toolName(at.index(i), name)
		}
	}
}

// toolName checks a TOOL or SERVER.TOOL. Which tools a server has is known only once it runs.
func (v *validator) toolName(at keyPath, name string) {
	server, tool, qualified := strings.Cut(name, ".")
	if _, ok := v.def.MCP[server]; ok && tool == "" {
		v.fail(at, "name one of the server's tools, as %s.TOOL", server)
	} else if qualified {
		v.oneOf(at, "MCP server", server, sortedNames(v.def.MCP))
	} else if _, ok := v.def.Tools[name]; !ok {
		v.oneOf(at, "tool", name, append(sortedNames(v.def.Tools), sortedNames(v.def.MCP)...))
	}
}

func (v *validator) toolCall(at keyPath, c ToolCall, s exprScope) {
	if v.given(at, "name", c.Name) {
		v.toolName(at.key("name"), c.Name)
	}
	if gives := v.value(at.key("args"), c.Args, s); gives != anyType && gives != string(Object) {
		v.fail(at.key("args"), "must be a mapping, or one {{ }} that gives an object")
	}
	if args := jsonv.Members(c.Args); args != nil || len(c.Args) == 0 {
		for _, name := range outline(v.def.Tools[c.Name].Input).Required {
			if args[name] == nil {
				v.fail(at.key("args"), "tool %s requires the argument %q", c.Name, name)
			}
		}
	}
	v.output(at.key("output"), c.Output, anyType)
}

func (v *validator) gate(at keyPath, g Gate, s exprScope) {
	v.given(at, "subject", g.Subject)
	v.template(at.key("subject"), g.Subject, s)
	v.rule(at, g.Approval())
	v.output(at.key("output"), g.Output, string(Object))
}

func (v *validator) set(at keyPath, values map[string]json.RawMessage, s exprScope) {
	if len(values) == 0 {
		v.fail(at, "needs at least one channel")
	}
	for name, raw := range values {
		v.assignment(at.key(name), v.def, name, raw, s, v.def.Channels[name].Reducer)
	}
}

// assignment checks a template that is written to a channel of the graph in.
func (v *validator) assignment(at keyPath, in *Definition, name string, raw json.RawMessage, s exprScope, by Reducer) {
	gives := v.value(at, raw, s)
	if len(raw) == 0 {
		v.fail(at, "needs a value")
	}
	if !v.hasChannel(at, in, name) || by == Append {
		return
	}
	c := in.Channels[name]
	if v.fits(at, name, c, gives); c.Type == Integer && gives == string(Number) {
		if literal, _ := jsonv.Canonical(raw); jsonv.Type(literal) == gives && c.Check(literal) != nil {
			v.fail(at, "this has a fraction, but channel %q holds an integer", name)
		}
	}
}

func (v *validator) parallel(at keyPath, nodes []string) {
	if len(nodes) == 0 {
		v.fail(at, "needs at least one node")
	}
	for i, name := range nodes {
		if slices.Contains(nodes[:i], name) {
			v.fail(at.index(i), "%q is listed twice; use each to run a node several times", name)
		}
	}
}

func (v *validator) each(at keyPath, e Each, s exprScope) {
	if v.given(at, "in", e.In) {
		v.typed(at.key("in"), e.In, s, Array)
	}
	v.given(at, "node", e.Node)
	v.atMost(at.key("limit"), e.Limit, maxEachLimit)
	v.output(at.key("output"), e.Output, string(Array))
}

func (v *validator) subgraph(at keyPath, g *Subgraph, s exprScope) {
	v.output(at.key("output"), g.Output, string(Object))
	inner, outer := g.Definition, append(slices.Clip(v.outer), v.def)
	switch {
	case v.trusted[g]:
	case inner == nil && v.given(at, "file", g.File):
		v.fail(at.key("file"), "the file is not loaded; use Load or a Builder, or set Definition")
	case slices.Contains(outer, inner):
		v.fail(at, "a graph cannot include itself")
		return
	case inner != nil:
		nested := *v
		nested.def, nested.root, nested.outer = inner, at.key("definition"), outer
		nested.graph()
	}
	if inner == nil {
		for name, raw := range g.Input {
			v.value(at.key("input", name), raw, s)
		}
		return
	}
	v.innerMasking(at, inner)
	for name, raw := range g.Input {
		v.assignment(at.key("input", name), inner, name, raw, s, Replace)
	}
	for name, c := range inner.Channels {
		if _, given := g.Input[name]; c.Required && !given {
			v.fail(at.key("input"), "graph %s requires the channel %q", inner.Name, name)
		}
	}
}
