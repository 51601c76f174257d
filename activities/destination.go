package activities

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// target is a tool's binding as it is written, with no variable expanded.
type target struct {
	HTTP   *graph.HTTP       `json:"http,omitempty"`
	Exec   []string          `json:"exec,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	Func   string            `json:"func,omitempty"`
	MCP    *graph.MCP        `json:"mcp,omitempty"`
	Remote string            `json:"remote,omitempty"`
	Reveal []string          `json:"reveal,omitzero"`
}

func (p plan) resolve() catalog.Destination {
	if p.target.MCP != nil {
		return catalog.ServerDestination(*p.target.MCP, p.dir)
	}
	return catalog.ToolDestination(graph.Tool{HTTP: p.target.HTTP, Exec: p.target.Exec, Env: p.target.Env}, p.dir)
}

// locator recognises the destinations of one run.
type locator struct{ *run }

func (r *run) locator() locator { return locator{r} }

// digest is a keyed digest of a destination, and of what is written of it. Its parts are joined
// by dots, and a part that can be recognised in two ways has both, joined by a bar.
func (r locator) digest(written []byte, to catalog.Destination) string {
	digest := func(text []byte) string { return r.vault.Lasting("destination", text)[:32] }
	all := digest(append(written, strings.Join(to.Values, "\x00\x00")...))
	for _, place := range []catalog.Place{to.Program, to.Folder} {
		if place.Path != "" {
			all += "." + digest([]byte(place.Path)) + "|" + digest([]byte(place.Contents))
		}
	}
	return all
}

func sameDestination(a, b string) bool {
	return slices.EqualFunc(strings.Split(a, "."), strings.Split(b, "."), func(was, now string) bool {
		wasAt, wasOf, two := strings.Cut(was, "|")
		nowAt, nowOf, _ := strings.Cut(now, "|")
		return wasAt == nowAt || two && wasOf == nowOf
	})
}

// bind works out where a planned call leads in this process, as a digest and as a name to show.
func (r locator) bind(ctx context.Context, p *plan) (err error) {
	to := p.resolve()
	p.Binding = r.digest(jsonv.Encode(p.target), to)
	p.Destination, err = r.Message(ctx, to.Name)
	return err
}

// leadsTo reports whether a plan has the destination of an earlier digest. One
// from the first release covers only the binding as written, and stays good for that.
func (r locator) leadsTo(p plan, earlier string) bool {
	return earlier == r.vault.Derive("binding", jsonv.Encode(p.target)) || sameDestination(earlier, p.Binding)
}

// destinations pins where a graph's calls lead, if it has a gate: whoever passes one allows the free calls behind it.
func (r locator) destinations(def *graph.Definition) map[string]string {
	pinned, gated := map[string]string{}, false
	for _, def := range def.Graphs() {
		for _, n := range def.Nodes {
			gated = gated || n.Gate != nil
		}
	}
	for scope, def := range def.Graphs() {
		for _, name := range slices.Concat(slices.Collect(maps.Keys(def.Tools)), slices.Collect(maps.Keys(def.MCP))) {
			if p := new(plan); gated && p.locate(def, name) == nil {
				pinned[scope+name] = r.place(*p)
			}
		}
	}
	return pinned
}

// place is a digest of where a call leads, whatever else its binding says.
func (r locator) place(p plan) string {
	to := p.resolve()
	return r.digest([]byte(to.Name), to)
}

// moved reports whether a call no longer leads where it was pinned to.
func (r locator) moved(cmd record.ToolCall, p plan) bool {
	name, _, _ := strings.Cut(cmd.Tool, ".")
	pinned, ok := r.scope.Destinations[cmd.Node[:strings.LastIndex(cmd.Node, "/")+1]+name]
	return ok && !sameDestination(pinned, r.place(p))
}
