package machine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// ended is an element of run.calls.TOOL.
type ended struct {
	Args   json.RawMessage `json:"args"`
	By     string          `json:"by"`
	Result json.RawMessage `json:"result"`
	Status record.Status   `json:"status"`
}

// keptInline is the longest value that run.calls holds as it is, since each reading repeats them all.
const keptInline = 1 << 10

// track chooses the tools whose calls are kept.
func (m *Machine) track() {
	for scope, def := range m.s.Graph.Graphs() {
		for _, path := range graph.RunReads(def) {
			for _, tool := range m.tools(scope) {
				if place(path, tool) != nil {
					if m.s.Ended == nil {
						m.s.Ended = map[string][]ended{}
					}
					m.s.Ended[scope+tool] = []ended{}
				}
			}
		}
	}
}

func (m *Machine) tools(scope string) []string {
	def := m.s.Graph.GraphAt(scope)
	names := slices.Collect(maps.Keys(def.Tools))
	for server := range def.MCP {
		for _, tool := range m.s.Listed[scope+server] {
			names = append(names, server+"."+tool.Name)
		}
	}
	return names
}

// place returns the keys under run.calls at which a part of run has a tool's calls, or nil if it does not have them.
// An MCP tool's are at run.calls.SERVER.TOOL, and at run.calls["SERVER.TOOL"] for whoever asks there.
func place(path []string, tool string) []string {
	for _, keys := range [][]string{strings.SplitN(tool, ".", 2), {tool}} {
		whole := append([]string{"calls"}, keys...)
		if n := min(len(path), len(whole)); slices.Equal(path[:n], whole[:n]) {
			return keys
		}
	}
	return nil
}

// runVar is as much of the variable run as these parts of it need, and nil if there are none.
func (m *Machine) runVar(t *thread, paths [][]string) json.RawMessage {
	if len(paths) == 0 {
		return nil
	}
	calls, servers := record.Values{}, map[string]record.Values{}
	for _, tool := range m.tools(t.Scope) {
		for _, path := range paths {
			switch keys := place(path, tool); len(keys) {
			case 1:
				calls[keys[0]] = jsonv.Encode(m.s.Ended[t.Scope+tool])
			case 2:
				if servers[keys[0]] == nil {
					servers[keys[0]] = record.Values{}
				}
				servers[keys[0]][keys[1]] = jsonv.Encode(m.s.Ended[t.Scope+tool])
			}
		}
	}
	for server, tools := range servers {
		calls[server] = jsonv.Encode(tools)
	}
	return jsonv.Encode(record.RunVar{Calls: calls, ID: m.s.Run, StartedAt: m.s.StartedAt, StartedBy: m.s.StartedBy})
}

// logEnded adds a thread's calls to run.calls as they settle.
func (m *Machine) logEnded(t *thread) {
	for _, c := range t.Calls {
		earlier, kept := m.s.Ended[t.Scope+c.Tool]
		if !kept || c.Func || c.Stage != settled || c.Logged > 0 {
			continue
		}
		e := ended{Args: c.Args, By: c.By, Result: c.Value, Status: cmp.Or(c.Denied, record.OK)}
		// A call that was withdrawn has neither a value nor anyone's word that it happened.
		if ran := len(c.Value) > 0 || c.Vote != nil && c.Vote.Answer == approval.Happened; c.Denied == "" && (!ran || c.Status != "") {
			e.Status = record.Failed
		}
		if c.Denied == record.Rejected {
			e.By = c.Vote.By
		}
		m.s.Ended[t.Scope+c.Tool], c.Logged = append(earlier, e), len(earlier)+1
	}
}

// lightenEnded puts the long values of a thread's ended calls by reference.
func (m *Machine) lightenEnded(t *thread, calls ...*call) error {
	spill := func(into *json.RawMessage, value json.RawMessage) error {
		if len(value) <= keptInline {
			return nil
		}
		reference, err := m.attested(t, record.Evaluate{Op: record.OpSpill, Value: value})
		if err == nil {
			*into = reference
		}
		return err
	}
	for _, c := range calls {
		if c.Logged == 0 {
			continue
		}
		e := &m.s.Ended[t.Scope+c.Tool][c.Logged-1]
		if err := spill(&e.Args, c.Args); err != nil {
			return err
		}
		if err := spill(&e.Result, c.Value); err != nil {
			return err
		}
	}
	return nil
}
