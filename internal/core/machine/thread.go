package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// thread walks one graph from node to node, or runs one branch of a parallel or each node.
type thread struct {
	ID     int `json:"id"`
	Parent int `json:"parent,omitempty"`
	// Slot is the thread's place among its parent's results.
	Slot int `json:"slot,omitempty"`
	// Scope locates the thread's graph: "" for the run's, "checks/" for the one that node checks runs.
	Scope string `json:"scope,omitempty"`
	// A branch reads its parent's channels through its own, and hands its writes to its parent.
	Branch   bool           `json:"branch,omitempty"`
	Channels record.Values  `json:"channels,omitzero"`
	Locals   record.Values  `json:"locals,omitempty"`
	Handed   []record.Write `json:"handed,omitempty"`
	// Talks holds the named conversations of the thread's graph, between visits. A branch has none.
	Talks map[string]*conversation `json:"talks,omitempty"`
	// Collected is set under an each node, which takes outputs in place of writes.
	// Hide is set if they are bound for a noLog channel.
	Collected bool `json:"collected,omitempty"`
	Hide      bool `json:"hide,omitempty"`
	Queued    bool `json:"queued,omitempty"`

	Node string `json:"node"`
	visit
}

// visit is a thread's progress through its current node.
type visit struct {
	Step  int   `json:"step,omitempty"`
	Phase phase `json:"phase,omitempty"`
	// Awaits is the model call or evaluation that the thread is blocked on.
	Awaits     int  `json:"awaits,omitempty"`
	AwaitsEval bool `json:"awaitsEval,omitempty"`
	// Evals holds the answers that the current phase has had so far; see Machine.attested.
	Evals []record.Evaluated `json:"evals,omitempty"`
	used  int

	Calls []*call       `json:"calls,omitempty"`
	Talk  *conversation `json:"talk,omitempty"`
	Fan   *fan          `json:"fan,omitempty"`
	Desk  *desk         `json:"desk,omitempty"`
	// Until is when a wait node goes on, or a serve node stops waiting for its agent.
	Until time.Time `json:"until,omitzero"`

	Output json.RawMessage `json:"output,omitempty"`
	Writes []record.Write  `json:"writes,omitempty"`
	// Goto overrides the node's routes.
	Goto string `json:"goto,omitempty"`
	Halt *halt  `json:"halt,omitempty"`
}

type phase string

const (
	entering phase = ""
	opening  phase = "opening"
	working  phase = "working"
	writing  phase = "writing"
	routing  phase = "routing"
)

func (t *thread) path() string { return t.Scope + t.Node }

func (t *thread) labels() map[string]string { return map[string]string{record.LabelNode: t.path()} }

func (m *Machine) spawn(t *thread) {
	m.s.LastThread++
	t.ID = m.s.LastThread
	m.s.Threads[t.ID] = t
	m.wake(t)
}

func (m *Machine) wake(t *thread) {
	if !t.Queued {
		t.Queued = true
		m.s.Ready = append(m.s.Ready, t.ID)
	}
}

// enter moves t to a phase and queues it.
func (m *Machine) enter(t *thread, p phase) {
	t.Phase, t.Evals = p, nil
	m.wake(t)
}

func (m *Machine) graph(t *thread) *graph.Definition { return m.s.Graph.GraphAt(t.Scope) }

func (m *Machine) node(t *thread) graph.Node { return m.graph(t).Nodes[t.Node] }

// advance moves t as far as its current phase goes.
func (m *Machine) advance(t *thread) {
	if m.logEnded(t); t.Halt != nil {
		m.unwind(t)
		return
	}
	if t.Awaits != 0 {
		return
	}
	t.used = 0
	var err error
	switch n := m.node(t); t.Phase {
	case entering:
		err = m.begin(t, n)
	case opening:
		err = m.open(t, n)
	case working:
		err = m.work(t, n)
	case writing:
		err = m.commit(t)
	case routing:
		err = m.route(t, n)
	}
	if err != nil && !errors.Is(err, errSuspended) {
		m.fail(t, err)
	}
}

func (m *Machine) begin(t *thread, n graph.Node) error {
	if m.s.Steps >= m.stepLimit() {
		return record.Limitf("the run reached its limit of %d steps; raise limits.steps if the graph is meant to go on", m.stepLimit())
	}
	m.s.Steps++
	t.Step = m.s.Steps
	m.emit(record.KindNodeStarted, t.labels(), record.NodeStarted{Step: t.Step, Type: n.Kind()})
	m.enter(t, opening)
	return nil
}

// open evaluates what a node needs and sets its work going.
func (m *Machine) open(t *thread, n graph.Node) error {
	if _, ok := m.graph(t).Nodes[t.Node]; !ok {
		return errors.New("the graph has no such node")
	}
	switch {
	case n.Agent != nil:
		return m.openAgent(t, n.Agent)
	case n.Tool != nil:
		return m.openTool(t, n.Tool)
	case n.Gate != nil:
		return m.openGate(t, n.Gate)
	case n.Func != "":
		return m.openFunc(t, n.Func)
	case n.Reject != "":
		return m.openReject(t, n.Reject)
	case n.Parallel != nil:
		return m.openParallel(t, n.Parallel)
	case n.Each != nil:
		return m.openEach(t, n.Each)
	case n.Graph != nil:
		return m.openGraph(t, n.Graph)
	case n.Ask != nil:
		return m.openAsk(t, n.Ask)
	case n.Wait != 0:
		return m.openWait(t, n.Wait)
	case n.Serve != nil:
		return m.openServe(t, n.Serve)
	}
	return m.openSet(t, n.Set)
}

// work looks at a node's calls or branches after one of them has moved.
func (m *Machine) work(t *thread, n graph.Node) error {
	switch {
	case t.Fan != nil:
		return m.workFan(t, n)
	case t.Desk != nil:
		return m.workServe(t)
	case n.Wait != 0:
		return m.workWait(t)
	}
	for _, c := range t.Calls {
		if c.Stage != settled {
			return nil
		}
	}
	if err := m.lightenEnded(t, t.Calls...); err != nil {
		return err
	}
	switch {
	case n.Agent != nil:
		return m.nextTurn(t, n.Agent)
	case n.Tool != nil:
		return m.closeTool(t, n.Tool)
	case n.Gate != nil:
		return m.closeGate(t, n.Gate)
	case n.Ask != nil:
		return m.closeAsk(t, n.Ask)
	}
	return m.closeFunc(t)
}

// yield ends a node's work with its output, bound for a channel if one is named.
func (m *Machine) yield(t *thread, channel string, output json.RawMessage) {
	t.Output = output
	if channel != "" {
		t.Writes = []record.Write{{Channel: channel, Value: output}}
	}
	m.enter(t, writing)
}

// commit applies all of a node's writes, or none.
func (m *Machine) commit(t *thread) error {
	// A branch applies its writes only for a handler of its own to read.
	if !t.Branch || t.Goto != "" {
		staged, by := record.Values{}, make([]int, len(t.Writes))
		for i, w := range t.Writes {
			current, ok := staged[w.Channel]
			if !ok {
				current, _ = m.channel(t, w.Channel)
			}
			asked := t.used
			value, err := m.reduce(t, m.graph(t), w, current)
			if err != nil {
				return err
			}
			if staged[w.Channel] = value; t.used > asked && len(w.Value) > record.LongWrite && m.s.Version > 1 {
				by[i] = t.Evals[asked].Call
			}
		}
		if err := m.lighten(t, staged); err != nil {
			return err
		}
		if t.Channels == nil {
			t.Channels = record.Values{}
		}
		maps.Copy(t.Channels, staged)
		for i := range t.Writes {
			t.Writes[i].By = by[i]
		}
	}
	m.enter(t, routing)
	return nil
}

// lighten puts staged values by reference while a thread's channels are too many bytes for one record to show them all.
func (m *Machine) lighten(t *thread, staged record.Values) (err error) {
	held := 0
	for name, value := range t.Channels {
		if staged[name] == nil {
			held += len(value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		if value := staged[name]; m.s.Version > 1 && held+len(value) > heldOutputs && len(value) > record.LongWrite {
			if staged[name], err = m.attested(t, record.Evaluate{Op: record.OpSpill, Value: value}); err != nil {
				return err
			}
		}
		held += len(staged[name])
	}
	return nil
}

func (m *Machine) route(t *thread, n graph.Node) error {
	next := t.Goto
	for _, r := range n.Next {
		if next != "" || t.Branch {
			break
		}
		holds := r.When == ""
		if !holds {
			var err error
			if holds, err = m.condition(t, expr.Bare(r.When)); err != nil {
				return fmt.Errorf("the route to %s: %w", r.To, err)
			}
		}
		if holds {
			next = r.To
		}
	}
	if next == "" {
		next = graph.End
	}
	note := record.NodeFinished{Step: t.Step, Writes: slices.Clone(t.Writes), Next: next}
	for i, w := range note.Writes {
		if t.Writes[i].By = 0; w.By != 0 {
			note.Writes[i].Value = nil
		}
	}
	if n.Parallel != nil {
		note.Writes = nil // each branch has noted its own
	}
	if err := m.emitBounded(record.KindNodeFinished, t.labels(), note); err != nil {
		return err
	}
	if t.Branch {
		t.Handed = append(t.Handed, t.Writes...)
	}
	m.moveTo(t, next)
	return nil
}

func (m *Machine) moveTo(t *thread, next string) {
	m.keepTalk(t)
	if next == graph.End {
		m.exit(t, nil)
		return
	}
	t.Node, t.visit = next, visit{}
	m.wake(t)
}

// channel returns a channel's value as t sees it.
func (m *Machine) channel(t *thread, name string) (json.RawMessage, bool) {
	for {
		if v, ok := t.Channels[name]; ok || !t.Branch {
			return v, ok
		}
		t = m.s.Threads[t.Parent]
	}
}

// hides reports whether a node's output, bound for this channel, must never be seen.
func (m *Machine) hides(t *thread, channel string) bool {
	return t.Hide || m.graph(t).Channels[channel].NoLog
}
