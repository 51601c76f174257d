package witness

import (
	"context"
	"errors"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Terms are what a worker holds a call against today.
type Terms struct {
	graph.Policy
	// Moved is policy.Facts.Moved.
	Moved bool
	// Run stands in for a command's, if that has none.
	Run record.RunVar
	// Book reads totals. Without one, the rules that have a total are left out.
	Book *tally.Book
}

// Weigh holds a call, on its real values, against the pinned rules that it names and today's.
func (w Witness) Weigh(ctx context.Context, cmd record.ToolCall, today Terms) (v record.Verdict, err error) {
	pinned, err := policy.Pinned(cmd)
	if err != nil {
		return v, record.Failf("the run's rules cannot be read: %v", err)
	}
	if cmd.Run == nil {
		cmd.Run = jsonv.Encode(today.Run)
	}
	rules := slices.Concat(pinned, today.Approval.List())
	masked := policy.Call{Args: cmd.Args, Run: cmd.Run}
	call, err := w.restore(ctx, rules, len(pinned), masked)
	if err != nil {
		return v, err
	}
	for i, rule := range rules {
		same := func(had graph.Approval) bool { return expr.Bare(had.When) == expr.Bare(rule.When) }
		// The run was not asked for the calls that a later rule reads, and having none of them must not pass for there being none.
		if !slices.ContainsFunc(rules[:len(pinned)], same) && !call.HasCalls(rule.When) {
			rules[i].When, rules[i].Why = "null", rule.Rule().Why
		}
	}
	found, err := Find(ctx, rules, call, masked, today.Book)
	if err != nil {
		return v, err
	}
	if n := len(pinned); cmd.Rules != nil {
		v.Facts = found[:n]
	} else if n > 0 {
		// The command names only the condition of that rule, so the Machine applies it.
		v.When, rules, found = found[0].When, rules[1:], found[1:]
	}
	verdict := policy.Decide(rules, call, policy.Facts{Found: found, Moved: today.Moved})
	text := func(plain string) (text string) {
		if err == nil && plain != "" {
			text, err = mask.In(ctx, w.Boundary, plain, mask.Source{Own: true, Whole: true})
		}
		return text
	}
	v.Denied, v.Editable = text(verdict.Denied), new(today.Edits(cmd.FromModel))
	var asks []approval.Rule
	for _, rule := range verdict.Rules {
		rule.Why = text(rule.Why)
		if !slices.ContainsFunc(asks, func(had approval.Rule) bool { had.Total = rule.Total; return had == rule }) {
			asks = append(asks, rule)
		}
	}
	if len(asks) > 0 {
		v.Rule, v.More = &asks[0], asks[1:]
	}
	return v, err
}

// restore gives real values to a call, if any rule looks at it, and to the first rules, which are pinned.
func (w Witness) restore(ctx context.Context, rules []graph.Approval, pinned int, call policy.Call) (_ policy.Call, err error) {
	for i := range pinned {
		rules[i] = rules[i].Rewrite(func(masked string) (text string) {
			if err == nil {
				text, err = mask.Out(ctx, w.Boundary, masked, mask.Worker)
			}
			return text
		})
	}
	if err == nil && slices.ContainsFunc(rules, func(rule graph.Approval) bool { return rule.When != "" || rule.Total != nil }) {
		if call.Args, err = mask.Out(ctx, w.Boundary, call.Args, mask.Worker); err == nil {
			call.Run, err = mask.Out(ctx, w.Boundary, call.Run, mask.Worker)
		}
	}
	return call, err
}

// Find reads the facts for each rule. masked is the call as the records have it.
func Find(ctx context.Context, rules []graph.Approval, call, masked policy.Call, book *tally.Book) (found []record.Fact, err error) {
	for _, rule := range rules {
		fact, _ := call.Meets(rule.When)
		switch {
		case rule.Total == nil:
		case book == nil:
			fact.Total = new(approval.Total)
		default:
			// Read even if the condition fails, since the call counts all the same.
			if fact.Total, err = book.Count(ctx, *rule.Total, call, masked.Hides(*rule.Total)); err != nil {
				return nil, err
			} else if !fact.When {
				fact.Total = nil
			}
		}
		found = append(found, fact)
	}
	return found, nil
}

// Subject words a request for a call. It is empty if the tool has no template, or that cannot be filled in.
func (w Witness) Subject(ctx context.Context, cmd record.ToolCall, today Terms) (string, error) {
	parts, _ := expr.Split(today.Subject) // the graph is valid
	if cmd.Run == nil {
		cmd.Run = jsonv.Encode(today.Run)
	}
	vars, subject, genuine := policy.Call{Args: cmd.Args, Run: cmd.Run}.Vars(), "", 0
	for _, part := range parts {
		text, err := mask.In(ctx, w.Boundary, part.Text, mask.Source{Own: true, Whole: true})
		if err == nil && part.Expr {
			value, _, derived, failure := expr.Derive(text, vars)
			if !derived {
				value, err = w.compute(ctx, record.Evaluate{Op: record.OpValue, Source: text, Vars: vars})
			}
			if _, failed := errors.AsType[*record.Failure](err); failed || derived && failure != nil {
				return "", nil
			}
			text = jsonv.Text(value)
		}
		if err != nil {
			return "", err
		}
		subject, genuine = subject+text, genuine+len(placeholder.All(text))
	}
	// Parts that join into the name of a placeholder would open it.
	if len(placeholder.All(subject)) > genuine {
		return "", nil
	}
	return subject, nil
}
