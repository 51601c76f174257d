package machine

import (
	"strings"

	"github.com/paraph-go/paraph/graph"
)

// Setting is what a worker must know, beside a request, to take in the answer to it or the result of its call.
type Setting struct {
	// Targets are the channels that must take it as it is, and Output is the one that names it.
	Targets map[string]graph.Channel `json:"targets,omitempty"`
	Output  string                   `json:"output,omitempty"`
	// Asked holds the last questions that were answered.
	Asked []string `json:"asked,omitempty"`
}

// keepQuestion remembers the end of a question, so that three more tries at its answer are known for what they are.
func (m *Machine) keepQuestion(subject string) {
	const questions, bytes = 3, 1 << 10
	m.s.Asked = last(append(m.s.Asked, strings.ToValidUTF8(subject[max(len(subject)-bytes, 0):], "")), questions)
}

// Setting returns that of an open request.
func (m *Machine) Setting(request string) (s Setting) {
	t, c, err := m.asked(request)
	if err != nil || !c.Request.Kind.Terms().Result && !c.Question {
		return s
	}
	if s.Output = m.output(t); c.Question {
		s.Asked = m.s.Asked
	}
	if t.Collected {
		return s
	}
	s.Targets = map[string]graph.Channel{}
	for name, channel := range m.graph(t).Channels {
		if c.Func || name == s.Output {
			s.Targets[name] = graph.Channel{Type: channel.Type, Reducer: channel.Reducer}
		}
	}
	return s
}

// Output returns the channel that names the result of a call in flight, or "".
func (m *Machine) Output(call int) string { return m.output(m.s.Threads[m.s.InFlight[call]]) }

// output is the channel of a tool or ask node, or else that of the each node which collects its values.
func (m *Machine) output(t *thread) (channel string) {
	if t == nil {
		return ""
	}
	switch n := m.node(t); {
	case n.Tool != nil:
		channel = n.Tool.Output
	case n.Ask != nil:
		channel = n.Ask.Output
	default:
		return ""
	}
	if channel == "" && t.Branch {
		if each := m.node(m.s.Threads[t.Parent]).Each; each != nil {
			return each.Output
		}
	}
	return channel
}
