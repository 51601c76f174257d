package activities

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// planner holds calls and their grants against today's graph and roster.
type planner struct {
	*Config
	graphs  *graphs
	servers *servers
	voters  *voters
}

// plan is a call as today's graph would have it made.
type plan struct {
	record.Verdict
	target target
	policy graph.Policy
	dir    string
	// args are the values that the tool gets.
	args json.RawMessage
}

// terms are what the planned call is held against. book may be nil.
func (r *run) terms(cmd record.ToolCall, p plan, book *tally.Book) witness.Terms {
	return witness.Terms{Policy: p.policy, Moved: r.locator().moved(cmd, p), Run: tally.RunVar(r.row), Book: book}
}

// book opens the totals of a call's tool. It reads nothing.
func (pl *planner) book(r *run, cmd record.ToolCall) *tally.Book {
	b := &tally.Book{Store: pl.Store, Keys: pl.Keys, Run: r.row.ID, Earlier: r.scope.Earlier}
	if r.scope.Issuer == sign.TokenIssuer {
		b.Own = &r.row
	}
	if r.served != nil {
		b.Tool = tally.Name(r.served.Definition, cmd.Node, cmd.Tool)
	}
	return b
}

// present gives a plan what a request for it shows.
func (r *run) present(ctx context.Context, cmd record.ToolCall, p *plan) (err error) {
	if p.Subject, err = r.Subject(ctx, cmd, witness.Terms{Policy: p.policy, Run: tally.RunVar(r.row)}); err != nil {
		return err
	}
	return r.locator().bind(ctx, p)
}

// plan holds a call against today's graph. A call that can never be made has Refused set.
// An MCP server's recent list of tools is enough to let a free call go, and for nothing else.
func (pl *planner) plan(ctx context.Context, r *run, cmd record.ToolCall, book *tally.Book) (plan, error) {
	p, err := pl.planBy(ctx, r, cmd, book, cmd.Grant == nil)
	if _, down := errors.AsType[unreachable](err); p.target.MCP != nil && cmd.Grant == nil && !down && (err != nil || p.Refused != "" || p.Rule != nil) {
		return pl.planBy(ctx, r, cmd, book, false)
	}
	return p, err
}

func (pl *planner) planBy(ctx context.Context, r *run, cmd record.ToolCall, book *tally.Book, recent bool) (p plan, err error) {
	def, err := pl.graphs.today(ctx, r, cmd.Node)
	if err != nil {
		return p, err
	}
	if err := p.locate(def, cmd.Tool); err != nil {
		return p, err
	}
	input, err := pl.schemaOf(ctx, r, def, cmd.Tool, recent)
	if err != nil {
		return p, err
	}
	p.Verdict, p.args, err = r.Check(ctx, cmd, input, r.terms(cmd, p, book))
	p.Adds = p.Refused == "" && r.scope.Names == ""
	return p, err
}

// locate finds a tool's binding and policy.
func (p *plan) locate(def *graph.Definition, name string) error {
	p.dir, p.policy = def.Dir, def.PolicyOf(name)
	if t, ok := def.Tools[name]; ok {
		p.target = target{HTTP: t.HTTP, Exec: t.Exec, Env: t.Env, Func: t.Func, Reveal: t.Reveal}
		return nil
	}
	serverName, remote, _ := strings.Cut(name, ".")
	server, ok := def.MCP[serverName]
	if !ok {
		return record.Failf("the graph no longer has the tool %s", name)
	}
	server.Tools = nil
	p.target = target{MCP: &server, Remote: remote, Reveal: p.policy.Reveal}
	return nil
}

// schemaOf returns the schema of a tool's arguments.
func (pl *planner) schemaOf(ctx context.Context, r *run, def *graph.Definition, name string, recent bool) (json.RawMessage, error) {
	if t, ok := def.Tools[name]; ok {
		return t.Input, nil
	}
	serverName, remote, _ := strings.Cut(name, ".")
	listed, err := pl.servers.list(ctx, r, def, serverName, recent)
	if err != nil {
		return nil, err
	}
	if t := find(listed, remote); t != nil {
		return t.Input, nil
	}
	return nil, record.Failf("MCP server %s lists no tool %q", serverName, remote)
}
