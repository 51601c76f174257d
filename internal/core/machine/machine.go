package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Machine steps one run. The zero Machine awaits the event that starts it.
type Machine struct {
	s state

	// These last for one call of Apply.
	now time.Time
	out []record.Record

	// salvage is set on a Machine that reads a failed run for another to go on from.
	salvage *salvage
}

// state is all that a Machine remembers. Runs in flight carry it from one
// release to the next, so a field is only ever added.
type state struct {
	Version   int                      `json:"version"`
	Run       string                   `json:"run"`
	StartedBy string                   `json:"startedBy"`
	Nonce     string                   `json:"nonce"`
	Roster    bool                     `json:"roster,omitempty"`
	Graph     *graph.Definition        `json:"graph"`
	Listed    map[string][]record.Tool `json:"listed,omitempty"`
	Pure      []string                 `json:"pure,omitempty"`

	Threads map[int]*thread `json:"threads"`
	// Ready queues the threads that can move.
	Ready []int `json:"ready,omitempty"`
	// InFlight maps each unanswered command, and Asking each open request, to its thread.
	InFlight map[int]int    `json:"inFlight"`
	Asking   map[string]int `json:"asking"`
	// Closed remembers the latest closed requests, to tell a latecomer what happened.
	Closed []record.Closed `json:"closed,omitempty"`
	// Asked is a Setting's.
	Asked []string `json:"asked,omitempty"`

	StartedAt time.Time `json:"startedAt,omitzero"`
	// Ended holds the ended calls of each tool that some expression asks after, by the tool's path.
	Ended map[string][]ended `json:"ended,omitempty"`

	// Earlier lists who started the runs that this one goes on from, and Turns counts each node's model calls in those.
	Earlier []string       `json:"earlier,omitempty"`
	Turns   map[string]int `json:"turns,omitempty"`

	LastThread int                     `json:"lastThread"`
	LastCall   int                     `json:"lastCall"`
	Steps      int                     `json:"steps"`
	Tokens     int                     `json:"tokens"`
	Cost       float64                 `json:"cost,omitempty"`
	Usage      map[string]record.Usage `json:"usage"`
	// Stopped is set once the run is ended from outside, when nothing waits for people any more.
	Stopped bool             `json:"stopped,omitempty"`
	Doubts  []string         `json:"doubts,omitempty"`
	Result  *record.Finished `json:"result,omitempty"`
}

const (
	rootThread   = 1
	defaultSteps = 1000
	// stride bounds the work between two returns to the driver.
	stride     = 256
	strideSize = 256 << 10 // bytes of records
)

// Apply takes one event. It returns the records to append: the event as it is
// to be recorded, then all that follows from it. An error means that the event
// does not fit the run, and that nothing changed.
func (m *Machine) Apply(now time.Time, event record.Record) ([]record.Record, error) {
	// A chain keeps milliseconds in UTC, and that is the time that a replay will give.
	m.now, m.out = now.UTC().Truncate(time.Millisecond), nil
	if (m.s.Graph == nil) != (event.Kind == record.KindStarted) {
		return nil, errors.New("a run starts once, with its first record")
	}
	// A finished run has no open request, so a decision is refused with what became of it.
	if m.s.Result != nil && event.Kind != record.KindRefusal && event.Kind != record.KindDecision {
		return nil, errors.New("the run has finished")
	}
	if err := m.take(event); err != nil {
		return nil, err
	}
	// A handover commits to the state as it is, so nothing may move after it.
	// Nor may anything follow from an event that a replay will not see.
	if event.Kind != record.KindHandover && len(m.out) > 0 {
		m.drain()
	}
	return m.out, nil
}

func (m *Machine) take(event record.Record) error {
	content, err := event.Content()
	if err != nil {
		return err
	}
	switch e := content.(type) {
	case record.Started:
		return m.started(e)
	case record.ModelReplied:
		return m.modelReplied(e)
	case record.ModelWaiting:
		return m.modelWaiting(e)
	case record.ToolChecked:
		return m.toolChecked(e)
	case record.Returned:
		return m.returned(event.Kind, e)
	case record.Evaluated:
		return m.evaluated(e)
	case record.PolicyRead:
		return m.policyRead(e)
	case record.Decided:
		return m.decided(e)
	case approval.Refusal:
		m.refused(e)
	case record.TimerFired:
		return m.timerFired(e)
	case record.Visit:
		return m.visited(e)
	case record.Replied:
		return m.replied(e)
	case record.Stopped:
		return m.stopped(e)
	case record.Continued:
		return m.continued(e)
	case record.Handover:
		m.emit(record.KindHandover, nil, e)
	default:
		return errors.New("not a kind of event")
	}
	return nil
}

// Busy reports whether the Machine stopped only to let its driver catch up. The
// event "run.continued" sets it going again.
func (m *Machine) Busy() bool { return len(m.s.Ready) > 0 }

func (m *Machine) continued(e record.Continued) error {
	if !m.Busy() {
		return errors.New("the run has nothing to go on with")
	}
	m.emit(record.KindContinued, nil, e)
	return nil
}

func (m *Machine) drain() {
	for moves, size, counted := 0, 0, len(m.out); m.Busy() && !m.frozen() && moves < stride && size < strideSize; moves++ {
		t := m.s.Threads[m.s.Ready[0]]
		m.s.Ready = m.s.Ready[1:]
		if t != nil {
			t.Queued = false
			m.advance(t)
		}
		for ; counted < len(m.out); counted++ {
			size += len(m.out[counted].Data)
		}
	}
}

// Status is "running", "waiting" when only people can move the run, or how it ended.
func (m *Machine) Status() record.Status {
	switch {
	case m.s.Result != nil:
		return m.s.Result.Status
	case len(m.s.Asking) > 0 && len(m.s.InFlight) == 0 && !m.Busy():
		return record.Waiting
	}
	return record.Running
}

// Channels returns the masked values of the graph's channels.
func (m *Machine) Channels() map[string]json.RawMessage {
	if m.s.Result != nil {
		return maps.Clone(m.s.Result.Channels)
	}
	if root := m.s.Threads[rootThread]; root != nil {
		return maps.Clone(root.Channels)
	}
	return nil
}

// MarshalJSON writes the Machine's state.
func (m *Machine) MarshalJSON() ([]byte, error) { return json.Marshal(m.s) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Machine) UnmarshalJSON(data []byte) error {
	var s state
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	if err := checkVersion(s.Version); s.Graph != nil && err != nil {
		return err
	}
	m.s = s
	return nil
}

func checkVersion(v int) error {
	if v < 1 || v > record.Version {
		return fmt.Errorf("the run needs machine version %d and this build has %d: upgrade Paraph", v, record.Version)
	}
	return nil
}

func (m *Machine) started(e record.Started) error {
	if err := checkVersion(e.Machine); err != nil {
		return err
	}
	def := new(graph.Definition)
	// A key from a later release may be a safeguard, so it is never dropped.
	if err := jsonv.Strict(e.Graph, def); err != nil {
		return fmt.Errorf("the run's graph is not one that this build can read: %w", err)
	}
	past, err := inherit(e, def)
	if err != nil {
		return err
	}
	m.s = state{
		Version: e.Machine, Run: e.Run, StartedBy: e.StartedBy, Nonce: e.Nonce, Roster: e.Roster,
		Graph: def, Listed: e.Listed, Pure: e.Pure,
		Threads: map[int]*thread{}, InFlight: map[int]int{}, Asking: map[string]int{}, Usage: map[string]record.Usage{},
	}
	if e.Machine > 1 {
		m.s.StartedAt = m.now
		m.track()
	}
	m.emit(record.KindStarted, map[string]string{record.LabelGraph: def.Name, record.LabelMachine: strconv.Itoa(e.Machine)}, e)
	if past != nil {
		m.goOn(past, e.Retries)
	} else {
		m.spawn(&thread{Node: def.Start, Channels: initial(def, e.Input)})
	}
	return nil
}

// checkMasked is CheckInput for a recorded input, whose placeholders have no type.
func checkMasked(d *graph.Definition, input record.Values) error {
	for _, name := range slices.Sorted(maps.Keys(input)) {
		c, ok := d.Channels[name]
		if !ok {
			return errors.New("the input sets a channel that the graph does not have")
		}
		if _, masked := placeholder.Whole(input[name]); !masked && c.Check(input[name]) != nil {
			return fmt.Errorf("the input of channel %q is not of its type", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Channels)) {
		if d.Channels[name].Required && input[name] == nil {
			return fmt.Errorf("the input lacks the required channel %q", name)
		}
	}
	return nil
}

// initial gives every channel of a graph its given value, its default or its zero.
func initial(def *graph.Definition, given record.Values) record.Values {
	channels := make(record.Values, len(def.Channels))
	for name, c := range def.Channels {
		channels[name] = c.Zero()
	}
	maps.Copy(channels, given)
	return channels
}

func (m *Machine) stepLimit() int { return cmp.Or(m.s.Graph.Limits.Steps, defaultSteps) }

func (m *Machine) emit(kind record.Kind, labels map[string]string, content any) {
	m.out = append(m.out, record.Record{Kind: kind, Labels: labels, Data: jsonv.Encode(content)})
}

// emitBounded is emit for contents whose size the graph or its data decide.
func (m *Machine) emitBounded(kind record.Kind, labels map[string]string, content any) error {
	data := jsonv.Encode(content)
	if len(data) > record.MaxRecord {
		return record.Limitf("a %s record would take %d KiB, and the limit is %d KiB", kind, len(data)>>10, record.MaxRecord>>10)
	}
	m.out = append(m.out, record.Record{Kind: kind, Labels: labels, Data: data})
	return nil
}

// issue emits a command, whose answer t will then await.
func (m *Machine) issue(t *thread, kind record.Kind, number int, labels map[string]string, content any) error {
	if err := m.emitBounded(kind, labels, content); err != nil {
		return err
	}
	m.s.InFlight[number] = t.ID
	return nil
}

// command numbers a new command of t.
func (m *Machine) command(t *thread) record.Command {
	m.s.LastCall++
	return record.Command{Call: m.s.LastCall, Node: t.path()}
}

var errUnasked = errors.New("it answers no command in flight")
