package runs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Call is a row of starter calls.
type Call struct {
	runstate.Use
	Graph string `json:"graph"`
}

// CallQuery selects calls. Its period is held against each call's own time.
type CallQuery struct {
	Selection
	// Tool is a tool's name, or an MCP server's for all of its tools.
	Tool string
	// Where is a condition on a row's keys, with the values that To may have.
	Where string
	To    mask.Destination
}

// Passed counts what a query could not look at.
type Passed struct {
	Erased int
	// Undecided counts the calls that the condition cannot be evaluated on, and Cause is why for the first.
	Undecided int
	Cause     error
}

var callKeys = []string{"run", "graph", "node", "tool", "args", "status", "by", "at"}

const sampleCondition = `A condition reads like this: status == "ok" && "bob" in by && args.amount > 50`

// Check says what is wrong with the query's condition.
func (q CallQuery) Check() error {
	_, err := q.condition()
	return err
}

func (q CallQuery) condition() (*expr.Expr, error) {
	if q.Where == "" {
		return nil, nil
	}
	e, err := expr.Compile(expr.Bare(q.Where))
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, sampleCondition)
	}
	for _, name := range e.Vars() {
		if !slices.Contains(callKeys, name) {
			return nil, fmt.Errorf("a call has no %s; it has %s\n%s", name, strings.Join(callKeys, ", "), sampleCondition)
		}
	}
	if _, err := e.Check(map[string]string{"run": "string", "graph": "string", "node": "string", "tool": "string", "status": "string", "args": "object", "by": "array"}); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, sampleCondition)
	}
	return e, nil
}

// index reads a run's from its row, or else from its records.
func (l Ledger) index(ctx context.Context, row ledger.Run) (runstate.Index, error) {
	if x, ok := runstate.ReadIndex(row.Index); ok {
		return x, nil
	}
	state, err := Read(ctx, l, row.ID, End, nil)
	return state.Index(), err
}

// matched is one run's part of an answer.
type matched struct {
	done  bool
	calls []Call
	Passed
}

// Calls visits the calls that a query selects: the newest run's first, and each run's in order.
func (l Ledger) Calls(ctx context.Context, q CallQuery, visit func(Call) error) (passed Passed, _ error) {
	where, err := q.condition()
	if err != nil {
		return passed, err
	}
	err = l.eachPage(ctx, ledger.RunFilter{Graph: q.Graph, Until: q.Until, Indexes: true}, func(page []ledger.Run) error {
		page = slices.DeleteFunc(page, func(r ledger.Run) bool { return r.Updated.Before(q.Since) })
		found := make([]matched, len(page))
		// Runs that are known to be small are read ahead, side by side.
		err := inParallel(len(page), func(i int) (err error) {
			if x := page[i].Index; x != nil && !bytes.Contains(x, []byte("["+placeholder.Large)) {
				found[i].done = true
				found[i].Passed, err = l.match(ctx, q, where, page[i], func(c Call) error { found[i].calls = append(found[i].calls, c); return nil })
			}
			return err
		})
		for i := 0; i < len(page) && err == nil; i++ {
			m := found[i]
			if !m.done {
				m.Passed, err = l.match(ctx, q, where, page[i], visit)
			}
			for j := 0; j < len(m.calls) && err == nil; j++ {
				err = visit(m.calls[j])
			}
			passed = Passed{passed.Erased + m.Erased, passed.Undecided + m.Undecided, cmp.Or(passed.Cause, m.Cause)}
		}
		return err
	})
	return passed, err
}

// inParallel does some work for each number below n, on all processors.
func inParallel(n int, work func(int) error) error {
	var all errgroup.Group
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		all.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				err = work(i)
			}
			return err
		})
	}
	return all.Wait()
}

func (l Ledger) match(ctx context.Context, q CallQuery, where *expr.Expr, row ledger.Run, visit func(Call) error) (passed Passed, _ error) {
	if row.Erased {
		return Passed{Erased: 1}, nil
	}
	x, err := l.index(ctx, row)
	if err != nil {
		return passed, err
	}
	r := l.Restorer(ctx, row.ID, q.To)
	r.row = &row
	for _, u := range x.Calls {
		if !q.Has(u.At) || q.Tool != "" && u.Tool != q.Tool && !strings.HasPrefix(u.Tool, q.Tool+".") {
			continue
		}
		c := Call{*u, row.Graph}
		if where != nil {
			holds, err := c.holds(where, q.Where, r)
			if err != nil {
				passed.Undecided, passed.Cause = passed.Undecided+1, cmp.Or(passed.Cause, err)
			}
			if !holds {
				continue
			}
		}
		if c.Args, c.Why = r.Value(c.Args), r.Text(c.Why); r.Err() != nil {
			break
		}
		if err := visit(c); err != nil {
			return passed, err
		}
	}
	return passed, r.Err()
}

// holds opens the vault only for a condition that reads a masked value. Of one that stays masked there is no telling.
func (c Call) holds(where *expr.Expr, source string, r *Restorer) (bool, error) {
	vars := record.Values{"args": c.Args}
	if slices.ContainsFunc(where.Vars(), func(name string) bool { return name != "args" }) {
		vars = jsonv.Members(jsonv.Encode(c))
	}
	if source = expr.Bare(source); !expr.Clear(source, vars) {
		if vars["args"] = r.Value(c.Args); !expr.Clear(source, vars) {
			return false, fmt.Errorf("in run %s it reads a value that stays masked, or was erased", c.Run)
		}
	}
	result, err := where.Eval(vars)
	if err == nil && jsonv.Type(result) != "boolean" {
		err = fmt.Errorf("it gives a %s, and not true or false", jsonv.Type(result))
	}
	return err == nil && string(result) == "true", err
}
