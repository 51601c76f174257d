package activities

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// plan is a call as today's graph would have it made.
type plan struct {
	record.Verdict
	target target
	policy graph.Policy
	dir    string
	// args are the values that the tool gets.
	args json.RawMessage
}

// check tells the Machine whether a call can be made, and who must allow it.
func (a *Activities) check(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.ToolCall](ctx, a.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	p, err := plan{}, errAbandoned
	if !job.Abandon {
		p, err = r.plan(ctx, cmd)
	}
	if err == nil && p.Refused == "" {
		err = r.bind(ctx, &p)
	}
	checked := record.ToolChecked{Verdict: p.Verdict}
	checked.Answer, err = r.answer(ctx, cmd.Call, err)
	return wire.Done{Event: jsonv.Encode(checked)}, err
}

// plan holds a call against today's graph. A call that can never be made has Refused set.
func (r *run) plan(ctx context.Context, cmd record.ToolCall) (p plan, err error) {
	def, err := r.today(ctx, cmd.Node)
	if err != nil {
		return p, err
	}
	if err := p.locate(def, cmd.Tool); err != nil {
		return p, err
	}
	input, err := r.schemaOf(ctx, def, cmd.Tool)
	if err != nil {
		return p, err
	}
	if refused, err := r.failure(ctx, r.prepare(ctx, cmd, input, &p)); refused != nil {
		return plan{Verdict: record.Verdict{Refused: refused.Message}}, err
	} else if err != nil {
		return p, err
	}
	p.Editable, p.Adds = new(p.policy.Edits(cmd.FromModel)), r.scope.Names == ""
	if cmd.When != "" {
		if p.When, err = r.holds(ctx, cmd.When, cmd.Args); err != nil {
			return p, err
		}
	}
	if p.Rule, err = r.rule(ctx, p.policy.Approval, cmd.Args); p.Rule == nil && r.moved(cmd, p) {
		p.Rule = new(approval.Rule)
	}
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
		return failf("the graph no longer has the tool %s", name)
	}
	server.Tools = nil
	p.target = target{MCP: &server, Remote: remote, Reveal: p.policy.Reveal}
	return nil
}

// schemaOf returns the schema of a tool's arguments.
func (r *run) schemaOf(ctx context.Context, def *graph.Definition, name string) (json.RawMessage, error) {
	if t, ok := def.Tools[name]; ok {
		return t.Input, nil
	}
	serverName, remote, _ := strings.Cut(name, ".")
	listed, err := r.list(ctx, def, serverName)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(listed, func(t tool.Listed) bool { return t.Name == remote }); i >= 0 {
		return listed[i].Input, nil
	}
	return nil, failf("MCP server %s lists no tool %q", serverName, remote)
}

// prepare checks a call's real arguments, and restores as much of them as the tool may see.
func (r *run) prepare(ctx context.Context, cmd record.ToolCall, input json.RawMessage, p *plan) error {
	holds, err := r.boundary.Inspect(ctx, cmd.Args)
	if err != nil {
		return err
	}
	reveal := revealFor(p.policy.Reveal, cmd.FromModel)
	if len(holds.Secrets) > 0 && cmd.FromModel && !reveal.Secrets {
		return failf("the arguments hold a masked value of kind %s, and only a tool with reveal: [secrets] takes one from a model", strings.Join(holds.Secrets, ", "))
	}
	args, err := r.boundary.Restore(ctx, cmd.Args, everything)
	if err != nil {
		return err
	}
	if jsonv.Type(args) != "object" {
		return failf("the arguments must be an object")
	}
	misfit := schema.Check(input, args)
	if misfit != nil && file.In(args) {
		// Many tools take a file as one string.
		asText := everything
		asText.Files = mask.FilesAsText
		if flat, err := r.boundary.Restore(ctx, cmd.Args, asText); err != nil {
			return err
		} else if schema.Check(input, flat) == nil {
			misfit, reveal.Files = nil, asText.Files
		}
	}
	if misfit != nil {
		// The message names keys, so it is kept back if any of those is noLog.
		shown, err := r.boundary.Restore(ctx, cmd.Args, mask.Reveal{Personal: true, Secrets: true, Literal: true}.WithFiles())
		if err != nil {
			return err
		}
		if !maps.Equal(keysIn(shown), keysIn(args)) {
			return failf("the arguments do not fit the tool's schema")
		}
		return failf("the arguments do not fit the tool's schema: %v", misfit)
	}
	if p.args = args; reveal != everything {
		p.args, err = r.boundary.Restore(ctx, cmd.Args, reveal)
	}
	if err == nil && jsonv.Type(p.args) != "object" {
		return failf("the arguments are masked as a whole, and the tool's reveal keeps them from it")
	}
	return err
}

// revealFor says what a tool gets, given its reveal. Only one that lists secrets gets those that a model named.
func revealFor(listed []string, fromModel bool) mask.Reveal {
	some, cited := listed == nil || len(listed) > 0, slices.Contains(listed, "secrets")
	return mask.Reveal{
		NoLog: some, Hidden: some, Personal: listed == nil || slices.Contains(listed, "personal"),
		Secrets: cited || some && !fromModel, Cited: cited, Literal: true,
	}.WithFiles()
}

// rule returns the rule that a call with these arguments needs, or nil if it is free.
func (r *run) rule(ctx context.Context, a graph.Approval, args json.RawMessage) (*approval.Rule, error) {
	if a.Never {
		return nil, nil
	}
	if a.When != "" {
		if holds, err := r.holds(ctx, expr.Bare(a.When), args); err != nil || !holds {
			return nil, err
		}
	}
	return new(a.Rule()), nil
}

// holds evaluates an approval condition. One that cannot be evaluated asks.
func (r *run) holds(ctx context.Context, when string, args json.RawMessage) (bool, error) {
	restored, err := r.boundary.Restore(ctx, args, everything)
	if err != nil || ambiguous(when, restored) {
		return true, err
	}
	value, _, err := r.eval(ctx, when, record.Values{"args": args}, everything)
	if _, failed := errors.AsType[*record.Failure](err); failed {
		return true, nil
	}
	return string(value) != "false", err
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

// ambiguous reports whether args has a key that differs only in case from one that a
// condition may read. Many servers would take it for that one, and the condition would not.
func ambiguous(when string, args json.RawMessage) bool {
	words := word.FindAllString(when, -1)
	for key := range keysIn(args) {
		for _, part := range word.FindAllString(key, -1) {
			if !slices.Contains(words, part) && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, part) }) {
				return true
			}
		}
	}
	return false
}

// keysIn returns a value's keys, at any depth.
func keysIn(value json.RawMessage) map[string]bool {
	keys := map[string]bool{}
	mapLeaves("", value, func(key string) string { keys[key] = true; return key }, func(_ string, leaf json.RawMessage) json.RawMessage { return leaf })
	return keys
}
