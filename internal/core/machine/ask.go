package machine

import (
	"encoding/json"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func (m *Machine) openAsk(t *thread, a *graph.Ask) error {
	prompt, err := m.text(t, a.Prompt)
	if err != nil {
		return err
	}
	r := approval.Request{Kind: approval.KindQuestion, Subject: prompt, Schema: a.Schema}
	// Whoever answers needs to know that the channel takes no text.
	switch c := m.graph(t).Channels[a.Output]; c.Type {
	case graph.Number, graph.Integer, graph.Boolean, graph.Array, graph.Object:
		if len(r.Schema) == 0 && c.Reducer != graph.Append {
			r.Schema = jsonv.Encode(map[string]graph.Type{"type": c.Type})
		}
	}
	return m.ask(t, t.open(&call{Question: true, Hide: m.hides(t, a.Output)}), r, a.Approval().Rule())
}

func (m *Machine) closeAsk(t *thread, a *graph.Ask) error {
	switch c := t.Calls[0]; {
	case c.Denied == "":
		m.yield(t, a.Output, c.Value)
	case m.divert(t, c, "", a.OnExpire):
		m.yield(t, "", json.RawMessage("null"))
	}
	return nil
}
