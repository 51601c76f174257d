package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	defaultWidth = 8
	// heldOutputs is how many bytes of outputs an each node, or one turn of an
	// agent, holds before it keeps the rest by reference.
	heldOutputs = 256 << 10
	// referenceSize is about what a reference takes, so a smaller value gains nothing from one.
	referenceSize = 24
)

// fan tracks the threads of a parallel, each or graph node. Results are kept by
// slot, so the order in which threads end changes nothing.
type fan struct {
	Running []int `json:"running,omitempty"`
	// Items holds the elements that have no thread yet.
	Items   []json.RawMessage `json:"items,omitempty"`
	Outputs []json.RawMessage `json:"outputs,omitempty"`
	Writes  [][]record.Write  `json:"writes,omitempty"`
	Held    int               `json:"held,omitempty"`
	// Bulky lists the slots whose output is still to be put by reference.
	Bulky []int `json:"bulky,omitempty"`
}

func (m *Machine) fork(t *thread, child *thread) {
	child.Parent, child.Slot = t.ID, len(t.Fan.Outputs)
	m.spawn(child)
	t.Fan.Running = append(t.Fan.Running, child.ID)
	t.Fan.Outputs = append(t.Fan.Outputs, json.RawMessage("null"))
}

func (t *thread) branch(node string) *thread {
	return &thread{Scope: t.Scope, Node: node, Branch: true, Locals: t.Locals, Collected: t.Collected, Hide: t.Hide}
}

func (m *Machine) openParallel(t *thread, nodes []string) error {
	t.Fan = &fan{Writes: make([][]record.Write, len(nodes))}
	for _, node := range nodes {
		m.fork(t, t.branch(node))
	}
	m.enter(t, working)
	return nil
}

func (m *Machine) openEach(t *thread, e *graph.Each) error {
	list, err := m.evaluate(t, record.OpItems, expr.Bare(e.In), "array", false)
	if err != nil {
		return err
	}
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return err
	}
	if len(items) > record.MaxItems {
		return record.Limitf("each takes at most %d elements, and was given %d", record.MaxItems, len(items))
	}
	// Better to refuse now than to fail with half of the elements done.
	if left := m.stepLimit() - m.s.Steps; len(items) > left {
		return record.Limitf("each was given %d elements, and the run has %d of its %d steps left; raise limits.steps", len(items), left, m.stepLimit())
	}
	t.Fan = &fan{Items: items}
	m.enter(t, working)
	return nil
}

func (m *Machine) openGraph(t *thread, g *graph.Subgraph) error {
	if g.Definition == nil {
		return errors.New("the inner graph was not loaded")
	}
	// An input stands in for the channel's default, so no reducer applies.
	inner := &graph.Definition{Channels: map[string]graph.Channel{}}
	given := record.Values{}
	for _, name := range slices.Sorted(maps.Keys(g.Input)) {
		if c, ok := g.Definition.Channels[name]; ok {
			c.Reducer = graph.Replace
			inner.Channels[name] = c
		}
		value, err := m.render(t, g.Input[name], inner.Channels[name].NoLog)
		if err != nil {
			return err
		}
		if given[name], err = m.reduce(t, inner, record.Write{Channel: name, Value: value}, nil); err != nil {
			return err
		}
	}
	t.Fan = &fan{}
	m.fork(t, &thread{Scope: t.path() + "/", Node: g.Definition.Start, Channels: initial(g.Definition, given)})
	m.enter(t, working)
	return nil
}

// joined takes the result of a thread that has ended. h is nil on success.
func (m *Machine) joined(t, child *thread, h *halt) {
	f := t.Fan
	f.Running = slices.DeleteFunc(f.Running, func(id int) bool { return id == child.ID })
	m.wake(t)
	switch {
	case h != nil: // raise has halted t already
	case !child.Branch:
		f.Outputs[child.Slot] = jsonv.Encode(child.Channels)
	case f.Writes != nil:
		f.Writes[child.Slot] = child.Handed
	case len(child.Output) > 0:
		f.Outputs[child.Slot] = child.Output
		if f.Held += len(child.Output); f.Held > heldOutputs && len(child.Output) > referenceSize {
			f.Bulky = append(f.Bulky, child.Slot)
		}
	}
}

func (m *Machine) workFan(t *thread, n graph.Node) error {
	f := t.Fan
	if len(f.Bulky) > 0 {
		reference, err := m.attested(t, record.Evaluate{Op: record.OpSpill, Value: f.Outputs[f.Bulky[0]]})
		if err != nil {
			return err
		}
		f.Outputs[f.Bulky[0]], f.Bulky = reference, f.Bulky[1:]
		m.enter(t, working)
		return nil
	}
	for len(f.Items) > 0 && len(f.Running) < cmp.Or(n.Each.Limit, defaultWidth) {
		child := t.branch(n.Each.Node)
		child.Locals, child.Collected, child.Hide = with(t.Locals, "item", f.Items[0]), true, m.hides(t, n.Each.Output)
		f.Items = f.Items[1:]
		m.fork(t, child)
	}
	switch {
	case len(f.Running) > 0:
	case n.Each != nil:
		m.yield(t, n.Each.Output, jsonv.Encode(append([]json.RawMessage{}, f.Outputs...)))
	case n.Graph != nil:
		m.yield(t, n.Graph.Output, f.Outputs[0])
	default:
		writes, values := slices.Concat(f.Writes...), record.Values{}
		for _, w := range writes {
			values[w.Channel] = w.Value
		}
		m.yield(t, "", jsonv.Encode(values))
		t.Writes = writes
	}
	return nil
}
