package machine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// caller is whoever chooses calls for a node by name, as a model or an outside agent does. Its calls take
// the same path as a tool node's, and need no turn of a conversation around them.
type caller struct {
	// Offered maps the names that the caller knows to the graph's tools.
	Offered map[string]string `json:"offered,omitempty"`
	// Said is what the caller wrote beside its latest calls.
	Said string `json:"said,omitempty"`
	// Rejected holds the rejections of this visit, by call.Asked.
	Rejected map[string]*approval.Vote `json:"rejected,omitempty"`
}

// caller returns nil where the graph itself makes the node's call.
func (t *thread) caller() *caller {
	switch {
	case t.Talk != nil:
		return &t.Talk.caller
	case t.Desk != nil:
		return &t.Desk.caller
	}
	return nil
}

// offer resolves the tools that an agent names.
func (m *Machine) offer(t *thread, names []string) ([]record.Tool, map[string]string, error) {
	var tools []record.Tool
	offered := map[string]string{}
	add := func(name string, tool record.Tool) {
		tool.Name = wireName(name)
		for n := 2; offered[tool.Name] != "" && offered[tool.Name] != name; n++ {
			tool.Name = wireName(strconv.Itoa(n) + "_" + name)
		}
		if offered[tool.Name] == "" {
			offered[tool.Name], tools = name, append(tools, tool)
		}
	}
	for _, name := range names {
		if tool, ok := m.graph(t).Tools[name]; ok {
			add(name, record.Tool{Description: tool.Description, Input: tool.Input})
			continue
		}
		server, only, one := strings.Cut(name, ".")
		found := !one
		for _, tool := range m.s.Listed[t.Scope+server] {
			if !one || tool.Name == only {
				add(server+"."+tool.Name, tool)
				found = true
			}
		}
		if !found {
			return nil, nil, fmt.Errorf("MCP server %s lists no tool %q", server, only)
		}
	}
	return tools, offered, nil
}

// wireName spells a tool's name within what every provider accepts.
func wireName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, strings.Replace(name, ".", "__", 1))
	return name[:min(len(name), 64)]
}

// relay opens a call that the node's caller asks for. One that cannot be made is settled at once.
func (m *Machine) relay(t *thread, r record.Requested) error {
	c := t.open(&call{ID: r.ID, Tool: t.caller().Offered[r.Name], Args: r.Args})
	switch c.Asked = record.Fold(c.Tool, c.Args); {
	case c.Tool == "":
		return c.failed(&record.Failure{Message: t.caller().unknownTool()})
	case r.Invalid != "":
		return c.failed(&record.Failure{Message: r.Invalid})
	}
	return m.attempt(t, c)
}

func (v *caller) unknownTool() string {
	if len(v.Offered) == 0 {
		return "there are no tools to call"
	}
	return "there is no such tool; the tools are " + strings.Join(slices.Sorted(maps.Keys(v.Offered)), ", ")
}

// reject remembers a rejection, so that nobody is asked for the same call again.
func (v *caller) reject(c *call) {
	if v.Rejected == nil {
		v.Rejected = map[string]*approval.Vote{}
	}
	// After an edit, the caller learns of both sets of arguments.
	v.Rejected[c.Asked], v.Rejected[record.Fold(c.Tool, c.Args)] = c.Vote, c.Vote
}

// report is what the caller is told of a settled call.
func (c *call) report() record.Message {
	msg := record.Message{For: c.ID, Failed: true}
	switch {
	case c.Denied != "":
		msg.Text = "The call was not made: " + c.denial()
	case c.Failure != nil:
		msg.Text = "The call failed: " + c.Failure.Message
	case c.Status != "":
		msg.Text = c.Status + ": " + jsonv.Text(c.Value)
	case len(c.Value) == 0 && c.Vote == nil:
		msg.Text = "The call was not made: the step ended first."
	case len(c.Value) == 0:
		msg.Text, msg.Failed = fmt.Sprintf("The call's answer was lost. %s confirmed that it took effect.", c.Vote.By), false
	default:
		msg.Text, msg.Failed = jsonv.Text(c.Value), false
	}
	if c.EditedBy != "" {
		msg.Text = fmt.Sprintf("%s changed the arguments to %s\n%s", c.EditedBy, jsonv.Text(c.Args), msg.Text)
	}
	return msg
}
