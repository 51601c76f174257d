// Package report shows a run to a person: its graph with the path taken, and a
// timeline of what the agent saw, said and did, and who allowed it. The output
// is HTML with no script and no style attribute, in which recorded text stays text.
package report

import (
	_ "embed" // for CSS
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// CSS styles diagrams and timelines for light, dark and print. Every class begins with "r-".
//
//go:embed report.css
var CSS string

// Options says how to put real values back. A nil function leaves placeholders as
// they are. The functions are called when a timeline is rendered, for what it shows.
type Options struct {
	Text  func(string) string
	Value func(json.RawMessage) json.RawMessage
}

// Run is a run, ready to be shown.
type Run struct {
	options Options
	graph   *graph.Definition // nil if the run is erased, or was sealed before it started
	path    path
	entries []entry
	// asked gives the index of the entry that opened each request.
	asked map[string]int
}

// Build reads checked evidence. It fails only if a record's contents do not have the shape of its kind.
func Build(e *attest.Evidence, o Options) (*Run, error) {
	r := &Run{options: o, path: newPath(), asked: map[string]int{}}
	n := newNarrator(r)
	for _, record := range e.Records {
		if e.Erased {
			n.outline(record)
			continue
		}
		data := []byte(e.Content(record).Data)
		err := r.path.take(record, data)
		if err == nil {
			err = n.tell(record, data)
		}
		if err != nil {
			return nil, fmt.Errorf("record %d (%s): %w", record.Seq, record.Kind, err)
		}
	}
	r.path.over = e.Sealed
	return r, nil
}

// with decodes a record's contents for use.
func with[T any](data []byte, use func(T)) error {
	var content T
	if err := json.Unmarshal(data, &content); err != nil {
		return err
	}
	use(content)
	return nil
}

// path is where a run has been. Nodes go by their paths, such as "checks/review".
type path struct {
	nodes map[string]*visits
	moves map[move]int
	over  bool
}

// move leads from a node to the named node of the same graph, or to its end.
type move struct{ from, to string }

type visits struct {
	started, running, asking, failures int
	// failed is the status of the last visit that did not finish.
	failed string
}

func newPath() path { return path{nodes: map[string]*visits{}, moves: map[move]int{}} }

func (p *path) take(r attest.Record, data []byte) error {
	node := r.Labels[record.LabelNode]
	if p.nodes[node] == nil {
		p.nodes[node] = &visits{}
	}
	switch v := p.nodes[node]; r.Kind {
	case record.KindNodeStarted:
		v.started++
		v.running++
	case record.KindRequestOpened:
		v.asking++
	case record.KindRequestClosed:
		v.asking--
	case record.KindNodeFinished:
		v.running--
		return with(data, func(n record.NodeFinished) { p.moves[move{node, n.Next}]++ })
	case record.KindNodeFailed:
		v.running--
		return with(data, func(n record.NodeFailed) {
			v.failed, v.failures = n.Status, v.failures+1
			p.moves[move{node, n.Next}]++
		})
	}
	return nil
}

// state says in a word how a node stands, and in which tone. Both are empty if it never ran.
func (p *path) state(node string) (word string, t tone) {
	switch v := p.nodes[node]; {
	case v == nil || v.started == 0:
		return "", ""
	case v.running > 0 && p.over:
		return "cut short", bad
	case v.asking > 0:
		return record.Waiting, ask
	case v.running > 0:
		return record.Running, ask
	case v.failures > 0 && v.failures < v.started:
		return fmt.Sprintf("%d %s", v.failures, v.failed), bad
	case v.failures > 0:
		return v.failed, bad
	}
	return "", good
}

func (p *path) started(node string) int {
	if v := p.nodes[node]; v != nil {
		return v.started
	}
	return 0
}
