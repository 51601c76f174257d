package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// An entry is one item of a timeline, still masked.
type entry struct {
	record attest.Record
	tone   tone
	title  string
	// note follows the title, and may hold placeholders.
	note  string
	parts []part
}

// A part is a labelled text, or a JSON value if it has one.
type part struct {
	label, text string
	value       json.RawMessage
}

// A tone is the suffix of a class in the style sheet.
type tone string

const (
	plain   tone = "plain"
	heading tone = "heading"
	model   tone = "model"
	action  tone = "action"
	ask     tone = "ask"
	good    tone = "good"
	bad     tone = "bad"
)

// narrator turns records into entries. Bookkeeping, such as checkpoints, gets none.
type narrator struct {
	*Run
	record attest.Record
	calls  map[int]pending
	// results holds the results of tools that are shown and that no model has been sent yet.
	results map[string]int
}

// pending is a command that awaits its answer.
type pending struct {
	name  string
	entry int
}

func newNarrator(r *Run) *narrator {
	return &narrator{Run: r, calls: map[int]pending{}, results: map[string]int{}}
}

func (n *narrator) add(t tone, title, note string, parts ...part) {
	n.entries = append(n.entries, entry{n.record, t, title, note, parts})
}

func (n *narrator) tell(r attest.Record, data []byte) error {
	n.record = r
	switch r.Kind {
	case record.KindStarted:
		return with(data, n.started)
	case record.KindNodeStarted:
		return with(data, func(s record.NodeStarted) {
			n.add(heading, r.Labels[record.LabelNode], fmt.Sprintf("step %d, %s", s.Step, s.Type))
		})
	case record.KindNodeFinished:
		return with(data, n.nodeFinished)
	case record.KindNodeFailed:
		return with(data, n.nodeFailed)
	case record.KindModelCall:
		return with(data, n.modelCall)
	case record.KindModelReplied:
		return with(data, n.modelReplied)
	case record.KindModelWaiting:
		return with(data, func(w record.ModelWaiting) { n.add(ask, "The model did not reply", "", part{text: w.String()}) })
	case record.KindToolCheck, record.KindToolCall:
		return with(data, n.toolCall)
	case record.KindToolChecked:
		return with(data, n.toolChecked)
	case record.KindFuncCall:
		return with(data, n.funcCall)
	case record.KindToolReturned, record.KindFuncReturned:
		return with(data, n.returned)
	case record.KindRequestOpened:
		return with(data, n.opened)
	case record.KindDecision:
		return with(data, n.decided)
	case record.KindRefusal:
		return with(data, n.refused)
	case record.KindPolicyRead:
		n.add(plain, "The rule or the roster changed while the request was open", "", part{value: data})
	case record.KindRequestClosed:
		return with(data, n.closed)
	case record.KindStopped:
		return with(data, func(s record.Stopped) { n.add(bad, "Stopped from outside", s.Status, part{text: s.Error}) })
	case record.KindFinished:
		return with(data, func(f record.Finished) { n.add(plain, "Result", "", channels(f.Channels)...) })
	case attest.KindSeal:
		return with(data, func(s attest.Seal) { n.sealed(s.Status, s.Error) })
	}
	return nil
}

// outline tells what the labels of an erased run still show.
func (n *narrator) outline(r attest.Record) {
	n.record = r
	switch r.Kind {
	case record.KindStarted:
		n.add(plain, "Started", "graph "+r.Labels[record.LabelGraph])
	case record.KindNodeStarted:
		n.add(heading, r.Labels[record.LabelNode], "")
	case record.KindModelCall:
		n.add(model, "A model was called", "")
	case record.KindToolCall, record.KindFuncCall:
		n.add(action, "A tool or function was called", "")
	case record.KindRequestOpened:
		n.add(ask, "A person was asked", r.Labels[record.LabelRequest])
	case record.KindDecision:
		n.add(ask, "A person decided", "")
	case attest.KindSeal:
		n.sealed(r.Labels[record.LabelStatus], "")
	case attest.KindErased:
		n.add(ask, "Contents erased by "+r.Labels["by"], "")
	}
}

func (n *narrator) started(s record.Started) {
	if def := new(graph.Definition); json.Unmarshal(s.Graph, def) == nil {
		n.graph = def
	}
	n.add(plain, "Started by "+s.StartedBy, Assurance(s.Assurance), channels(s.Input)...)
	n.failedOpen(s.FailedOpen)
}

func (n *narrator) nodeFinished(f record.NodeFinished) {
	var parts []part
	for _, w := range f.Writes {
		parts = append(parts, part{label: w.Channel, value: w.Value})
	}
	if len(parts) > 0 {
		n.add(plain, "Wrote", "", parts...)
	}
}

func (n *narrator) nodeFailed(f record.NodeFailed) {
	note := ""
	if f.Next != "" {
		note = "handled by " + f.Next
	}
	n.add(bad, "The step ended as "+f.Status, note, part{text: f.Error})
}

func (n *narrator) sealed(status, why string) {
	t := bad
	if status == record.Completed {
		t = good
	}
	n.add(t, "Sealed as "+status, "", part{text: why})
}

func (n *narrator) failedOpen(did bool) {
	if did {
		n.add(bad, "Redaction failed open", "a redaction service failed, and the text above went on with built-in masking only")
	}
}

func channels(values record.Values) []part {
	var parts []part
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, part{label: name, value: values[name]})
	}
	return parts
}
