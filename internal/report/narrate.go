package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/step"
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
	case step.KindStarted:
		return with(data, n.started)
	case step.KindNodeStarted:
		return with(data, func(s step.NodeStarted) {
			n.add(heading, r.Labels[step.LabelNode], fmt.Sprintf("step %d, %s", s.Step, s.Type))
		})
	case step.KindNodeFinished:
		return with(data, n.nodeFinished)
	case step.KindNodeFailed:
		return with(data, n.nodeFailed)
	case step.KindModelCall:
		return with(data, n.modelCall)
	case step.KindModelReplied:
		return with(data, n.modelReplied)
	case step.KindModelWaiting:
		return with(data, func(w step.ModelWaiting) { n.add(ask, "The model did not reply", "", part{text: w.String()}) })
	case step.KindToolCheck, step.KindToolCall:
		return with(data, n.toolCall)
	case step.KindToolChecked:
		return with(data, n.toolChecked)
	case step.KindFuncCall:
		return with(data, n.funcCall)
	case step.KindToolReturned, step.KindFuncReturned:
		return with(data, n.returned)
	case step.KindRequestOpened:
		return with(data, n.opened)
	case step.KindDecision:
		return with(data, n.decided)
	case step.KindRefusal:
		return with(data, n.refused)
	case step.KindPolicyRead:
		n.add(plain, "The rule or the roster changed while the request was open", "", part{value: data})
	case step.KindRequestClosed:
		return with(data, n.closed)
	case step.KindStopped:
		return with(data, func(s step.Stopped) { n.add(bad, "Stopped from outside", s.Status, part{text: s.Error}) })
	case step.KindFinished:
		return with(data, func(f step.Finished) { n.add(plain, "Result", "", channels(f.Channels)...) })
	case attest.KindSeal:
		return with(data, func(s attest.Seal) { n.sealed(s.Status, s.Error) })
	}
	return nil
}

// outline tells what the labels of an erased run still show.
func (n *narrator) outline(r attest.Record) {
	n.record = r
	switch r.Kind {
	case step.KindStarted:
		n.add(plain, "Started", "graph "+r.Labels[step.LabelGraph])
	case step.KindNodeStarted:
		n.add(heading, r.Labels[step.LabelNode], "")
	case step.KindModelCall:
		n.add(model, "A model was called", "")
	case step.KindToolCall, step.KindFuncCall:
		n.add(action, "A tool or function was called", "")
	case step.KindRequestOpened:
		n.add(ask, "A person was asked", r.Labels[step.LabelRequest])
	case step.KindDecision:
		n.add(ask, "A person decided", "")
	case attest.KindSeal:
		n.sealed(r.Labels[step.LabelStatus], "")
	case attest.KindErased:
		n.add(ask, "Contents erased by "+r.Labels["by"], "")
	}
}

func (n *narrator) started(s step.Started) {
	if def := new(graph.Definition); json.Unmarshal(s.Graph, def) == nil {
		n.graph = def
	}
	n.add(plain, "Started by "+s.StartedBy, Assurance(s.Assurance), channels(s.Input)...)
	n.failedOpen(s.FailedOpen)
}

func (n *narrator) nodeFinished(f step.NodeFinished) {
	var parts []part
	for _, w := range f.Writes {
		parts = append(parts, part{label: w.Channel, value: w.Value})
	}
	if len(parts) > 0 {
		n.add(plain, "Wrote", "", parts...)
	}
}

func (n *narrator) nodeFailed(f step.NodeFailed) {
	note := ""
	if f.Next != "" {
		note = "handled by " + f.Next
	}
	n.add(bad, "The step ended as "+f.Status, note, part{text: f.Error})
}

func (n *narrator) sealed(status, why string) {
	t := bad
	if status == step.Completed {
		t = good
	}
	n.add(t, "Sealed as "+status, "", part{text: why})
}

func (n *narrator) failedOpen(did bool) {
	if did {
		n.add(bad, "Redaction failed open", "a redaction service failed, and the text above went on with built-in masking only")
	}
}

func channels(values step.Values) []part {
	var parts []part
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, part{label: name, value: values[name]})
	}
	return parts
}
