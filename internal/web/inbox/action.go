package inbox

import (
	"bytes"
	"cmp"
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
	"github.com/paraph-go/paraph/internal/web/report"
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
	Name template.HTML
	// Value is nil if an edit left the argument out. Changed is set if an edit did anything to it, and Was unless it added it.
	Value, Was *shownValue
	Changed    bool
}

type shownValue struct {
	HTML template.HTML
	// JSON is set unless it is text that stands for itself.
	JSON bool
}

func (a action) members() map[string]json.RawMessage {
	members := jsonv.Members(a.args)
	if members == nil && jsonv.Type(a.args) != "null" {
		members = map[string]json.RawMessage{"all arguments": a.args}
	}
	return members
}

// arguments marks how they differ from those of the action that was edited into this one, if any.
func (a action) arguments(edited *action) (rows []argument) {
	was := cmp.Or(edited, &a)
	now, before := a.members(), was.members()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(before))))) {
		row := argument{Name: flagged(escape.Line(name), a.masked), Value: a.show(now[name]), Changed: !bytes.Equal(now[name], before[name])}
		if row.Changed {
			row.Was = was.show(before[name])
		}
		rows = append(rows, row)
	}
	return rows
}

func (a action) show(value json.RawMessage) *shownValue {
	if value == nil {
		return nil
	}
	// Text keeps its quotes where it could pass for another type, or its ends would not show.
	text, ok := jsonv.AsString(value)
	core := strings.TrimSpace(text)
	if !ok || text == "" || text != core && !strings.Contains(core, "\n") || json.Valid([]byte(text)) {
		return &shownValue{flagged(escape.JSON(value), a.masked), true}
	}
	start, end, _ := strings.Cut(text, core)
	return &shownValue{HTML: report.Line(start) + flagged(core, a.masked) + report.Line(end)}
}
