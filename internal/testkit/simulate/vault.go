package simulate

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// vault holds values by their placeholders.
type vault map[string]json.RawMessage

var email = regexp.MustCompile(`\b[a-z]+@[a-z]+\.[a-z]+`)

func (v vault) put(kind string, value json.RawMessage) string {
	sum := sha256.Sum256(value)
	name := placeholder.Name(kind, hex.EncodeToString(sum[:4]))
	v[name] = value
	return name
}

// admit masks a value that enters the run. A script that is not JSON is a bug in its test.
func (v vault) admit(value json.RawMessage, hide bool) json.RawMessage {
	if len(value) == 0 {
		return nil
	}
	value, err := jsonv.Canonical(value)
	if err != nil {
		panic(fmt.Sprintf("simulate: a scripted value is not JSON: %v", err))
	}
	if bytes.ContainsRune(value, '@') {
		value = email.ReplaceAllFunc(value, func(address []byte) []byte { return []byte(v.put("EMAIL", jsonv.Encode(string(address)))) })
	}
	switch {
	case hide:
		return jsonv.Encode(v.put(placeholder.NoLog, value))
	case len(value) > record.Inline:
		return jsonv.Encode(v.put(placeholder.Large, value))
	}
	return value
}

// restore returns the real value, and whether any of it is noLog.
func (v vault) restore(masked json.RawMessage) (value json.RawMessage, hidden bool) {
	value = masked
	for _, name := range placeholder.All(string(masked)) {
		stored, ok := v[name]
		if !ok {
			continue
		}
		inner, innerHidden := v.restore(stored)
		hidden = hidden || innerHidden || placeholder.Kind(name) == placeholder.NoLog
		quoted := jsonv.Encode(jsonv.Text(inner))
		value = json.RawMessage(strings.NewReplacer(`"`+name+`"`, string(inner), name, string(quoted[1:len(quoted)-1])).Replace(string(value)))
	}
	return value, hidden
}

// evaluate does the boundary's work on real values.
func (v vault) evaluate(e record.Evaluate) record.Evaluated {
	hide := e.Hide
	open := func(masked json.RawMessage) json.RawMessage {
		value, hidden := v.restore(masked)
		hide = hide || hidden
		return value
	}
	var value json.RawMessage
	var err error
	switch e.Op {
	case record.OpSpill:
		value = jsonv.Encode(v.put(placeholder.Large, e.Value))
	case record.OpWrite:
		c := graph.Channel{Type: graph.Type(e.Channel.Type), Reducer: graph.Reducer(e.Channel.Reducer)}
		if value, err = c.Reduce(open(e.Channel.Current), open(e.Value)); err != nil {
			err = fmt.Errorf("channel %s: %w", e.Channel.Name, err)
		}
	default:
		for name, masked := range e.Vars {
			e.Vars[name] = open(masked)
		}
		value, err = expr.With(e.Vars)(e.Source)
	}
	var items []json.RawMessage
	switch {
	case err != nil:
		return record.Evaluated{Answer: record.Answer{Call: e.Call, Failure: &record.Failure{Message: err.Error()}}}
	case e.Op == record.OpCondition && jsonv.Type(value) == "boolean":
	case e.Op == record.OpItems && json.Unmarshal(value, &items) == nil:
		for i := range items {
			items[i] = v.admit(items[i], hide)
		}
		value = jsonv.Encode(items)
	default:
		value = v.admit(value, hide)
	}
	return record.Evaluated{Answer: record.Answer{Call: e.Call}, Value: value}
}
