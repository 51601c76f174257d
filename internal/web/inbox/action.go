package inbox

import (
	"context"
	"encoding/json"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// action is what a request asks, as its reader may see it.
type action struct {
	subject string
	args    json.RawMessage
	// masked holds the placeholders that still stand for values.
	masked map[string]bool
}

func (s *Server) action(ctx context.Context, l lens, q approval.Request) (action, error) {
	if q.Kind.Terms().Fact {
		// The page has the question as its heading and the arguments as a table, which leaves the cause.
		for _, call := range []string{q.Tool + " " + jsonv.Text(q.Args), q.Tool} {
			q.Subject = strings.TrimPrefix(q.Subject, "Did the call of "+call+" take effect? ")
		}
	}
	a := action{subject: l.Text(q.Subject), args: l.Value(q.Args), masked: map[string]bool{}}
	if err := l.Err(); err != nil || !placeholder.In(a.subject) && !placeholder.In(a.args) {
		return a, err
	}
	// Outside text can look like a placeholder. Left shut, it has a kind of its own.
	shut := s.ledger.Restorer(ctx, q.Run, l.to&^mask.Literal)
	for _, name := range placeholder.All(shut.Text(q.Subject) + " " + string(shut.Value(q.Args))) {
		if kind := placeholder.Kind(name); kind != placeholder.Literal && kind != placeholder.File {
			a.masked[name] = true
		}
	}
	return a, shut.Err()
}

// argument is one row of the action, in full.
type argument struct {
	Name, Value template.HTML
	// JSON is set unless Value is text that stands for itself.
	JSON bool
}

func (a action) arguments() []argument {
	members := jsonv.Members(a.args)
	if members == nil && jsonv.Type(a.args) != "null" {
		members = map[string]json.RawMessage{"all arguments": a.args}
	}
	var rows []argument
	for _, name := range slices.Sorted(maps.Keys(members)) {
		// Text keeps its quotes where it could pass for another type, or its ends would not show.
		text, ok := jsonv.AsString(members[name])
		quoted := !ok || text == "" || text != strings.TrimSpace(text) && !strings.Contains(text, "\n") || json.Valid([]byte(text))
		if quoted {
			text = escape.JSON(members[name])
		}
		rows = append(rows, argument{flagged(escape.Line(name), a.masked), flagged(text, a.masked), quoted})
	}
	return rows
}
