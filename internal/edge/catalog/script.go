package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

const maxFile = 16 << 20

// Script holds each node's replies.
type Script map[string][]ScriptedReply

// ScriptedReply is one turn of a model.
type ScriptedReply struct {
	Text  string
	Calls []ScriptedCall
}

// ScriptedCall asks for a tool. Args need not be JSON, so that a script can play a model that errs.
type ScriptedCall struct {
	Tool, Args string
}

// ParseScript reads a script and reports every faulty reply. Errors start with name.
func ParseScript(name string, data []byte) (Script, error) {
	raw, err := yamljson.ToJSON(name, data)
	if err != nil {
		return nil, err
	}
	var nodes map[string][]json.RawMessage
	if json.Unmarshal(raw, &nodes) != nil || len(nodes) == 0 {
		return nil, fmt.Errorf("%s: a script maps each node to a list of replies, as in assistant: [{text: Hello}]", name)
	}
	s := make(Script, len(nodes))
	var errs []error
	for _, node := range sorted(nodes) {
		s[node] = make([]ScriptedReply, len(nodes[node]))
		for i, entry := range nodes[node] {
			if s[node][i], err = parseReply(entry); err != nil {
				errs = append(errs, fmt.Errorf("%s: reply %d of %s: %w", name, i+1, node, err))
			}
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return s, nil
}

func parseReply(raw json.RawMessage) (ScriptedReply, error) {
	f, err := fields(raw, "text", "tool", "args", "calls")
	if err != nil {
		return ScriptedReply{}, err
	}
	var entries []json.RawMessage
	single := f["tool"] != nil || f["args"] != nil
	switch {
	case single && f["calls"] != nil:
		return ScriptedReply{}, errors.New("it has both tool and calls: move the tool into calls")
	case single:
		call, err := parseCall(f)
		return ScriptedReply{Text: jsonv.Text(f["text"]), Calls: []ScriptedCall{call}}, err
	case f["calls"] != nil && json.Unmarshal(f["calls"], &entries) != nil:
		return ScriptedReply{}, errors.New("calls must be a list of {tool, args}")
	}
	reply := ScriptedReply{Text: jsonv.Text(f["text"])}
	for i, entry := range entries {
		var call ScriptedCall
		if f, err = fields(entry, "tool", "args"); err == nil {
			call, err = parseCall(f)
		}
		if err != nil {
			return ScriptedReply{}, fmt.Errorf("call %d: %w", i+1, err)
		}
		reply.Calls = append(reply.Calls, call)
	}
	if reply.Text == "" && len(reply.Calls) == 0 {
		return ScriptedReply{}, errors.New("it is empty: give it text, tool or calls")
	}
	return reply, nil
}

func parseCall(f map[string]json.RawMessage) (ScriptedCall, error) {
	tool, _ := jsonv.AsString(f["tool"])
	if tool == "" {
		return ScriptedCall{}, errors.New("tool must be a tool's name")
	}
	if f["args"] == nil {
		return ScriptedCall{Tool: tool, Args: "{}"}, nil
	}
	return ScriptedCall{Tool: tool, Args: jsonv.Text(f["args"])}, nil
}

// fields returns an object's members, less those that are null.
func fields(raw json.RawMessage, known ...string) (map[string]json.RawMessage, error) {
	var f map[string]json.RawMessage
	if json.Unmarshal(raw, &f) != nil {
		return nil, fmt.Errorf("it must be an object with the keys %s", strings.Join(known, ", "))
	}
	for _, key := range sorted(f) {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("unknown key %q: the keys are %s", key, strings.Join(known, ", "))
		}
		if jsonv.Type(f[key]) == "null" {
			delete(f, key)
		}
	}
	return f, nil
}
