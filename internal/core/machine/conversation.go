package machine

import (
	"slices"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// conversation is an agent's exchange with its model. Its messages are in the records, not here, but for those that no model has answered yet.
type conversation struct {
	ID     int    `json:"id"`
	Digest string `json:"digest"`
	// Setup is a digest of the model, system prompt, tools and schema that it last had, and Anew is set if this visit changes that.
	Setup string `json:"setup,omitempty"`
	Anew  bool   `json:"anew,omitempty"`
	// Unheard is what the last call said, until a reply to it has been of use, and Before the digest without that call.
	// They are kept only where the conversation may go on after a failure.
	Unheard *record.Said `json:"unheard,omitempty"`
	Before  string       `json:"before,omitempty"`
	// Held, in a salvaged state, is a reply that came after the run had failed.
	Held *record.ModelReplied `json:"held,omitempty"`

	// The rest lasts for one visit.
	Turns   int `json:"turns"`
	Repairs int `json:"repairs,omitempty"`
	Lapses  int `json:"lapses,omitempty"`
	caller
	Abandoned bool `json:"abandoned,omitempty"`
}

// host returns the thread that walks t's graph, and so holds its conversations.
func (m *Machine) host(t *thread) *thread {
	for t.Branch {
		t = m.s.Threads[t.Parent]
	}
	return t
}

// takeTalk gives a visit its conversation, and returns what is new in its first call.
func (m *Machine) takeTalk(t *thread, a *graph.Agent, first record.Said) record.Said {
	if t.Talk = new(conversation); a.Conversation == "" {
		return first
	}
	t.Talk.Setup = record.Fold(a.Model+" "+string(a.Schema), jsonv.Encode(record.Said{System: first.System, Tools: first.Tools}))
	kept := m.host(t).Talks[a.Conversation]
	if kept == nil {
		return first
	}
	t.Talk.ID, t.Talk.Digest = kept.ID, kept.Digest
	if t.Talk.Anew = kept.Setup != t.Talk.Setup; !t.Talk.Anew {
		first.System, first.Tools = "", nil
	}
	if kept.Unheard != nil {
		first.Messages = slices.Concat(kept.Unheard.Messages, first.Messages)
	}
	return first
}

// keepTalk leaves a named conversation for the next visit. If this one failed, the next
// still learns what its calls did, or it might make them again.
func (m *Machine) keepTalk(t *thread) {
	a, talk := m.node(t).Agent, t.Talk
	if talk == nil || a.Conversation == "" {
		return
	}
	kept, owed := &conversation{ID: talk.ID, Digest: talk.Digest, Setup: talk.Setup}, []record.Message(nil)
	if talk.Unheard != nil {
		kept.Digest, kept.Setup = talk.Before, ""
		owed = slices.DeleteFunc(slices.Clone(talk.Unheard.Messages), func(m record.Message) bool { return m.For == "" })
	}
	for _, c := range t.Calls {
		owed = append(owed, c.report())
	}
	if len(owed) > 0 {
		kept.Unheard = &record.Said{Messages: owed}
	}
	host := m.host(t)
	if host.Talks == nil {
		host.Talks = map[string]*conversation{}
	}
	if kept.Digest != "" {
		host.Talks[a.Conversation] = kept
	}
}
