package machine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// errSuspended unwinds a phase that needs an answer from the boundary.
var errSuspended = errors.New("waiting for an evaluation")

// attested has the boundary do what the Machine cannot, because it needs real
// values. The first time it suspends the phase, which then runs again and finds the answer here.
func (m *Machine) attested(t *thread, e record.Evaluate) (json.RawMessage, error) {
	if t.used < len(t.Evals) {
		answer := t.Evals[t.used]
		t.used++
		if answer.Failure != nil {
			return nil, answer.Failure
		}
		return answer.Value, nil
	}
	hide := e.Hide
	e.Command = m.command(t)
	e.Hide = hide
	if err := m.issue(t, record.KindEvaluate, e.Call, t.labels(), e); err != nil {
		return nil, err
	}
	t.Awaits, t.AwaitsEval = e.Call, true
	return nil, errSuspended
}

func (m *Machine) evaluated(e record.Evaluated) error {
	t := m.s.Threads[m.s.InFlight[e.Call]]
	if t == nil || t.Awaits != e.Call || !t.AwaitsEval {
		return errUnasked
	}
	if e.Failure == nil && len(e.Value) == 0 {
		return errors.New("it has neither a value nor a failure")
	}
	m.emit(record.KindEvaluated, t.labels(), e)
	delete(m.s.InFlight, e.Call)
	t.Awaits, t.AwaitsEval, t.Evals = 0, false, append(t.Evals, e)
	m.wake(t)
	return nil
}

// variables returns all that an expression at t can read.
func (m *Machine) variables(t *thread) record.Values {
	vars := record.Values{}
	for name := range m.graph(t).Channels {
		vars[name], _ = m.channel(t, name)
	}
	maps.Copy(vars, t.Locals)
	return vars
}

// evaluate gives the value of an expression. If want names a JSON type, a
// placeholder is no answer, since only the boundary can tell what it stands for.
func (m *Machine) evaluate(t *thread, op, source, want string, hide bool) (json.RawMessage, error) {
	vars := m.variables(t)
	if vars[graph.RunVar] == nil && m.s.Version > 1 && strings.Contains(source, graph.RunVar) {
		if run := m.runVar(t, graph.RunReads(source)); run != nil {
			vars[graph.RunVar] = run
		}
	}
	value, read, ok, err := expr.Derive(source, vars)
	if _, opaque := placeholder.Whole(value); !ok || err == nil && (opaque && want != "" || hide && !opaque) {
		value, err = m.attested(t, record.Evaluate{Command: record.Command{Hide: hide}, Op: op, Source: source, Vars: read})
	}
	if err == nil && want != "" && jsonv.Type(value) != want {
		err = fmt.Errorf("%s is of type %s, not %s", source, jsonv.Type(value), want)
	}
	return value, err
}

func (m *Machine) condition(t *thread, source string) (bool, error) {
	value, err := m.evaluate(t, record.OpCondition, source, "boolean", false)
	return string(value) == "true", err
}

// render fills in a template. With hide, no value that it computes is recorded.
func (m *Machine) render(t *thread, template json.RawMessage, hide bool) (json.RawMessage, error) {
	genuine := placeholder.All(string(template))
	value, err := expr.Render(template, func(source string) (json.RawMessage, error) {
		v, err := m.evaluate(t, record.OpValue, source, "", hide)
		genuine = append(genuine, placeholder.All(string(v))...)
		return v, err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(genuine)
	for _, name := range placeholder.All(string(value)) {
		if _, ok := slices.BinarySearch(genuine, name); !ok {
			return nil, errors.New("the parts of a template join into text that would pass for a placeholder")
		}
	}
	return value, nil
}

func (m *Machine) text(t *thread, template string) (string, error) {
	value, err := m.render(t, jsonv.Encode(template), false)
	if err != nil {
		return "", err
	}
	return jsonv.Text(value), nil
}

// reduce returns the value of def's channel after a write.
func (m *Machine) reduce(t *thread, def *graph.Definition, w record.Write, current json.RawMessage) (json.RawMessage, error) {
	c, ok := def.Channels[w.Channel]
	if !ok {
		return nil, fmt.Errorf("the graph has no channel %q", w.Channel)
	}
	if c.Reducer == "" || c.Reducer == graph.Replace {
		current = nil
	}
	_, opaque := placeholder.Whole(w.Value)
	_, opaqueCurrent := placeholder.Whole(current)
	if !c.NoLog && c.Type != graph.File && !opaqueCurrent && (!opaque || c.Type == graph.Any && current == nil) && !m.multiplies(w.Value) {
		value, err := c.Reduce(current, w.Value)
		switch {
		case err != nil:
			return nil, fmt.Errorf("channel %s: %w", w.Channel, err)
		case m.s.Version > 1 && jsonv.Depth(w.Value) > record.MaxNesting:
			return nil, record.TooDeep(w.Channel)
		case len(value) <= placeholder.Inline:
			return value, nil
		}
	}
	return m.attested(t, record.Evaluate{
		Command: record.Command{Hide: c.NoLog}, Op: record.OpWrite, Value: w.Value,
		Channel: &record.Channel{Name: w.Channel, Type: string(c.Type), Reducer: string(c.Reducer), Current: current},
	})
}

// multiplies reports whether a value names several that are held by reference, so that only the boundary can tell its size.
func (m *Machine) multiplies(value json.RawMessage) bool {
	references := 0
	for _, kind := range []string{placeholder.Large, placeholder.NoLog, placeholder.Hidden} {
		references += bytes.Count(value, []byte("["+kind+"_"))
	}
	return m.s.Version > 1 && references > 1
}
