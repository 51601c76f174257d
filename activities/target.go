package activities

import (
	"context"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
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

// bind works out where a planned call leads in this process, as a keyed digest and as a name to show.
// The digest's parts are joined by dots, and a part that can be recognised in two ways has both, joined by a bar.
func (r *run) bind(ctx context.Context, p *plan) (err error) {
	to := binding.ToolDestination(graph.Tool{HTTP: p.target.HTTP, Exec: p.target.Exec, Env: p.target.Env}, p.dir)
	if p.target.MCP != nil {
		to = binding.ServerDestination(*p.target.MCP, p.dir)
	}
	digest := func(text []byte) string { return r.vault.Derive("destination", text)[:32] }
	p.Binding = digest(append(jsonv.Encode(p.target), strings.Join(to.Values, "\x00\x00")...))
	for _, place := range []binding.Place{to.Program, to.Folder} {
		if place.Path != "" {
			p.Binding += "." + digest([]byte(place.Path)) + "|" + digest([]byte(place.Contents))
		}
	}
	p.Destination, err = r.message(ctx, to.Name)
	return err
}

// leadsTo reports whether a plan has the destination of an earlier digest. One
// from the first release covers only the binding as written, and stays good for that.
func (r *run) leadsTo(p plan, earlier string) bool {
	return earlier == r.vault.Derive("binding", jsonv.Encode(p.target)) ||
		slices.EqualFunc(strings.Split(earlier, "."), strings.Split(p.Binding, "."), func(was, now string) bool {
			wasAt, wasOf, two := strings.Cut(was, "|")
			nowAt, nowOf, _ := strings.Cut(now, "|")
			return wasAt == nowAt || two && wasOf == nowOf
		})
}
