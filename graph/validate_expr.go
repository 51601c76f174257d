package graph

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const (
	anyType  = string(Any)
	itemVar  = "item"
	errorVar = "error"
	argsVar  = "args"
)

// exprScope is what the expressions at one place can read.
type exprScope struct {
	types map[string]string
	// inTool is set where args is the only variable. fields lists its properties, if the schema does.
	inTool bool
	fields []string
	// run is set where RunVar describes the run.
	run bool
}

func (s exprScope) withRun() exprScope {
	if _, taken := s.types[RunVar]; !taken {
		s.types, s.run = maps.Clone(s.types), true
		s.types[RunVar] = string(Object)
	}
	return s
}

func argsScope(input schemaOutline) exprScope {
	return exprScope{types: map[string]string{argsVar: string(Object)}, inTool: true, fields: sortedNames(input.Properties)}
}

// nodeScope gives the variables of a node that is reached in these ways.
func (v *validator) nodeScope(ways []arrival) exprScope {
	s := exprScope{types: map[string]string{}}
	for name, c := range v.def.Channels {
		if s.types[name] = string(c.Type); c.Type == File {
			s.types[name] = anyType // an object, or null
		}
	}
	if len(ways) == 0 { // nothing reaches it, which is reported already
		ways = []arrival{{inEach: true, afterError: true}}
	}
	some := func(holds func(arrival) bool) bool { return slices.ContainsFunc(ways, holds) }
	_, itemChannel := s.types[itemVar]
	if !some(func(a arrival) bool { return !a.inEach }) || itemChannel && some(func(a arrival) bool { return a.inEach }) {
		s.types[itemVar] = anyType
	}
	if some(func(a arrival) bool { return a.afterError }) {
		_, errorChannel := s.types[errorVar]
		if s.types[errorVar] = string(String); errorChannel && some(func(a arrival) bool { return !a.afterError }) {
			s.types[errorVar] = anyType
		}
	}
	return s.withRun()
}

func (s exprScope) unknown(name string) string {
	switch {
	case s.inTool && s.run:
		return fmt.Sprintf("unknown variable %q; a rule sees only args and run, so pass the value as an argument", name)
	case s.inTool:
		return fmt.Sprintf("unknown variable %q; a tool sees only args, so pass the value as an argument", name)
	case name == itemVar:
		return "item exists only in nodes that an each runs, and that nothing else leads to"
	case name == errorVar:
		return "error exists only in nodes that an onError leads to"
	case name == argsVar:
		return "args exists only in a tool's binding and approval rule"
	}
	return unknownName("channel", name, slices.DeleteFunc(sortedNames(s.types), func(known string) bool { return s.run && known == RunVar }))
}

// expression checks one expression and returns its type, which is any after a mistake.
func (v *validator) expression(at keyPath, src string, s exprScope) string {
	e, err := expr.Compile(src)
	if err != nil {
		v.fail(at, "%v", err)
		return anyType
	}
	for _, name := range e.Vars() {
		if _, ok := s.types[name]; !ok {
			v.fail(at, "%s", s.unknown(name))
		}
	}
	if len(s.fields) > 0 {
		for _, field := range e.Fields(argsVar) {
			v.oneOf(at, "argument", field, s.fields)
		}
	}
	for _, path := range e.Reads(RunVar) {
		if s.run {
			v.runRead(at, path)
		}
	}
	result, err := e.Check(s.types)
	if err != nil {
		v.fail(at, "%v", err)
		return anyType
	}
	return result
}

// typed checks an expression, bare or as one {{ }}, that must have a certain type.
func (v *validator) typed(at keyPath, src string, s exprScope, want Type) {
	if got := v.expression(at, expr.Bare(src), s); got != anyType && got != string(want) {
		v.fail(at, "must give %s, but gives %s", withArticle(string(want)), withArticle(got))
	}
}

// template checks the {{ }} in text, and returns the type of the whole.
func (v *validator) template(at keyPath, text string, s exprScope) string {
	parts, err := expr.Split(text)
	if err != nil {
		v.fail(at, "%v", err)
		return anyType
	}
	for _, part := range parts {
		if !part.Expr {
			continue
		}
		if result := v.expression(at, part.Text, s); len(parts) == 1 {
			return result
		}
	}
	return string(String)
}

// value checks the templates in a JSON value, and returns the type of the whole.
func (v *validator) value(at keyPath, raw json.RawMessage, s exprScope) string {
	if raw = v.rawJSON(at, raw); raw == nil {
		return anyType
	}
	if text, ok := jsonv.AsString(raw); ok {
		return v.template(at, text, s)
	}
	decoded, _ := jsonv.Decode(raw) // rawJSON has read it
	v.nested(at, decoded, s)
	return jsonv.Type(raw)
}

func (v *validator) nested(at keyPath, value any, s exprScope) {
	switch value := value.(type) {
	case string:
		v.template(at, value, s)
	case []any:
		for i, element := range value {
			v.nested(at.index(i), element, s)
		}
	case map[string]any:
		for key, field := range value {
			v.nested(at.key(key), field, s)
		}
	}
}
