// Package replay re-derives a recorded run. It feeds the recorded events to the
// same graph.Machine that the workflow drives, with no model or tool call, and
// compares all that the Machine then says with what the chain says it said.
package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// ErrErased means that a run's contents are gone, so there is nothing to replay.
var ErrErased = errors.New("the run's contents were erased")

// Report is the outcome of a replay.
type Report struct {
	// Mismatches is empty if the run replays. Otherwise it holds the place where
	// the two first part, since nothing after that can be compared.
	Mismatches []Mismatch
	// Status and Channels are what the replay came to. Channels are masked.
	Status   string
	Channels map[string]json.RawMessage
	// Decisions lists the decisions that the Machine took, in order.
	Decisions []approval.Vote
	// Steps counts the nodes that ran. Attested counts those among them that
	// evaluated something on masked values, which a replay must take as recorded.
	Steps, Attested int
}

// OK reports whether the replay matched the record.
func (r *Report) OK() bool { return len(r.Mismatches) == 0 }

// Mismatch is a difference between a chain and its replay.
type Mismatch struct {
	Seq    int64  `json:"seq"`
	Kind   string `json:"kind"`
	Node   string `json:"node,omitempty"`
	Reason string `json:"reason"`
	// Recorded and Replayed are the contents on either side, where there are any.
	Recorded json.RawMessage `json:"recorded,omitempty"`
	Replayed json.RawMessage `json:"replayed,omitempty"`
}

func (m Mismatch) String() string { return fmt.Sprintf("record %d (%s): %s", m.Seq, m.Kind, m.Reason) }

// Run replays verified evidence on the graph that it pins.
func Run(e *attest.Evidence) (*Report, error) { return Against(e, nil) }

// Against replays verified evidence on another graph, to show where that graph
// would first part from the recorded run. A nil graph means the pinned one.
func Against(e *attest.Evidence, def *graph.Definition) (*Report, error) {
	if e.Erased {
		return nil, ErrErased
	}
	p := &player{evidence: e, other: def, attested: map[string]int{}}
	for _, r := range e.Records {
		if m := p.play(r, json.RawMessage(e.Content(r).Data)); m != nil {
			m.Seq, m.Kind, m.Node = r.Seq, r.Kind, r.Labels[record.LabelNode]
			p.report.Mismatches = []Mismatch{*m}
			break
		}
	}
	if p.report.Status == "" {
		p.report.Status = p.machine.Status()
	}
	p.report.Channels = p.machine.Channels()
	return &p.report, nil
}

type player struct {
	evidence *attest.Evidence
	other    *graph.Definition
	machine  graph.Machine
	// expected holds what the Machine has said and the chain has yet to show.
	expected []graph.Record
	result   *record.Finished
	// attested counts, for each node, the visits under way that may yet turn out to be attested.
	attested map[string]int
	report   Report
}

func (p *player) play(r attest.Record, data json.RawMessage) *Mismatch {
	if r.Kind == attest.KindSeal {
		return p.seal()
	}
	if len(p.expected) == 0 && record.IsEvent(r.Kind) {
		var err error
		if r.Kind == record.KindStarted {
			data, err = p.start(r, data)
		}
		if err == nil {
			p.expected, err = p.machine.Apply(r.At(), graph.Record{Kind: r.Kind, Data: data})
		}
		if err != nil {
			return &Mismatch{Reason: "the graph could not have taken this event: " + err.Error(), Recorded: data}
		}
	}
	if len(p.expected) == 0 {
		return &Mismatch{Reason: "the graph does nothing here", Recorded: data}
	}
	want := p.expected[0]
	p.expected = p.expected[1:]
	if reason := p.compare(r, data, want); reason != "" {
		return &Mismatch{Reason: reason, Recorded: data, Replayed: want.Data}
	}
	p.tally(want)
	return nil
}

func (p *player) compare(r attest.Record, data json.RawMessage, want graph.Record) (reason string) {
	switch {
	case r.Kind == record.KindStarted && want.Kind == r.Kind && p.other != nil:
		return ""
	case r.Kind != want.Kind || r.Labels[record.LabelNode] != want.Labels[record.LabelNode]:
		return fmt.Sprintf("the run has %s, and the graph gives %s", describe(r.Kind, r.Labels), describe(want.Kind, want.Labels))
	case !bytes.Equal(data, want.Data):
		return "the graph gives other contents"
	case !maps.Equal(r.Labels, want.Labels):
		return "the graph gives other labels"
	}
	return ""
}

func describe(kind string, labels map[string]string) string {
	if node := labels[record.LabelNode]; node != "" {
		return kind + " at node " + node
	}
	return kind
}

// tally counts a record that the Machine wrote, so its contents are well-formed.
func (p *player) tally(r graph.Record) {
	node := r.Labels[record.LabelNode]
	switch r.Kind {
	case record.KindNodeStarted:
		p.report.Steps++
		p.attested[node]++
	case record.KindEvaluated:
		p.attest(node)
	case record.KindToolCheck:
		// Whether such a call needs approval is the worker's word.
		var c record.ToolCall
		if placeholder.In(r.Data) && json.Unmarshal(r.Data, &c) == nil && c.When != "" && (placeholder.In(c.Args) || placeholder.In(c.When)) {
			p.attest(node)
		}
	case record.KindNodeFinished, record.KindNodeFailed:
		p.attested[node] = max(0, p.attested[node]-1)
	case record.KindDecision:
		var d record.Decided
		_ = json.Unmarshal(r.Data, &d)
		p.report.Decisions = append(p.report.Decisions, d.Vote)
	case record.KindFinished:
		p.result = new(record.Finished)
		_ = json.Unmarshal(r.Data, p.result)
	}
}

func (p *player) attest(node string) {
	if p.attested[node] > 0 {
		p.attested[node]--
		p.report.Attested++
	}
}

// seal checks the seal against the result. A run that was cut short, say by
// termination, has no result, and can be sealed only as failed.
func (p *player) seal() *Mismatch {
	seal := p.evidence.Seal
	switch {
	case p.result == nil && seal.Status != record.Failed:
		return &Mismatch{Reason: fmt.Sprintf("the seal says %s, and the graph has not finished", seal.Status)}
	case p.result != nil && (seal.Status != p.result.Status || seal.Error != p.result.Error):
		return &Mismatch{Reason: fmt.Sprintf("the seal says %s, and the graph ends as %s", seal.Status, p.result.Status)}
	}
	p.report.Status = seal.Status
	return nil
}
