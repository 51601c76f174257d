package hosted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// The limits of the servers that have any.
const (
	maxTools       = 128
	maxDescription = 1024
)

// further is the tool through which a model calls those past maxTools. No real name has a space.
var further = model.Tool{
	Name:        "further tools",
	Description: "Calls one of the further tools that the system prompt lists.",
	Input: json.RawMessage(`{"type":"object","required":["name","arguments"],"properties":{"name":{"type":"string"},` +
		`"arguments":{"type":"string","description":"The tool's arguments, as a JSON object."}}}`),
}

type furtherCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// offered is a request's tools as a server gets them.
type offered struct {
	list []model.Tool
	// manual is what the list has no room for. It joins the system prompt.
	manual string

	names     names
	arguments map[string]names // by tool
	folded    map[string]bool  // the tools that are behind further
}

func offer(tools []model.Tool, quirks Quirks) offered {
	var all []string
	for _, t := range tools {
		all = append(all, t.Name)
	}
	o := offered{names: newNames(notInName, append(all, further.Name)), arguments: map[string]names{}, folded: map[string]bool{}}
	var manual strings.Builder
	for i, t := range tools {
		input := inputSchema(t.Input, quirks[plainSchemas])
		o.arguments[t.Name] = renameArguments(input)
		wire := model.Tool{Name: o.names.spelt(t.Name), Description: t.Description, Input: jsonv.Encode(input)}
		if quirks[fewTools] && len(tools) > maxTools && i >= maxTools-1 {
			o.folded[t.Name] = true
			fmt.Fprintf(&manual, "A further tool, to call through %s: %s\n", o.names.spelt(further.Name), jsonv.Encode(wire))
			continue
		}
		if quirks[shortDescriptions] && utf8.RuneCountInString(t.Description) > maxDescription {
			fmt.Fprintf(&manual, "The tool %s: %s\n", wire.Name, t.Description)
			wire.Description = "The system prompt describes this tool."
		}
		o.list = append(o.list, wire)
	}
	if len(o.folded) > 0 {
		o.list = append(o.list, model.Tool{Name: o.names.spelt(further.Name), Description: further.Description, Input: further.Input})
	}
	o.manual = manual.String()
	return o
}

func renameArguments(input schema) names {
	properties, renamed := input["properties"].(schema), schema{}
	n := newNames(notInArgument, sorted(properties))
	for name, property := range properties {
		renamed[n.spelt(name)] = property
	}
	input["properties"] = renamed
	for i, name := range required(input) {
		required(input)[i] = cmp.Or(n.wire[name], name)
	}
	return n
}

// spelt returns an earlier call as the model made it.
func (o offered) spelt(c model.Call) model.Call {
	wire := model.Call{ID: c.ID, Name: o.names.spelt(c.Name), Args: renameKeys(c.Args, o.arguments[c.Name].wire)}
	if o.folded[c.Name] {
		wire.Name, wire.Args = o.names.spelt(further.Name), string(jsonv.Encode(furtherCall{wire.Name, jsonv.Encode(wire.Args)}))
	}
	return wire
}

// meant undoes spelt.
func (o offered) meant(c model.Call) model.Call {
	var inner furtherCall
	if c.Name == o.names.spelt(further.Name) && json.Unmarshal([]byte(c.Args), &inner) == nil {
		c.Name, c.Args = inner.Name, jsonv.Text(inner.Arguments)
	}
	c.Name = o.names.meant(c.Name)
	c.Args = renameKeys(cmp.Or(c.Args, "{}"), o.arguments[c.Name].real)
	return c
}

// renameKeys leaves arguments as they are written unless a key changes, and if two keys would become one.
func renameKeys(args string, to map[string]string) string {
	members, renamed, changed := Members([]byte(args)), map[string]any{}, false
	for key, value := range members {
		name := cmp.Or(to[key], key)
		renamed[name], changed = value, changed || name != key
	}
	if !changed || len(renamed) != len(members) {
		return args
	}
	return string(jsonv.Encode(renamed))
}

// Members returns an object in the form that the SDKs take. Its values stay raw, so that numbers keep their digits.
func Members(object json.RawMessage) map[string]any {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(object, &raw) // what is no object has no members
	members := make(map[string]any, len(raw))
	for key, value := range raw {
		members[key] = value
	}
	return members
}
