package inbox

import (
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// talk is what the page of a question has besides the question. It is restored.
type talk struct {
	// Earlier holds the latest questions that were answered before this one.
	Earlier []turn
	// Choices lists the answers, if the schema allows only some. Any other schema is in Fits.
	Choices []string
	Fits    string
}

type turn struct{ Question, By, Answer string }

const shownTurns = 4

func (t *story) talk() (talk talk) {
	if !t.Kind.Terms().Input {
		return talk
	}
	for _, q := range slices.Backward(t.account.Requests) {
		if q.Seq < t.Seq && q.Outcome == record.Answered && len(talk.Earlier) < shownTurns {
			said := q.Votes[len(q.Votes)-1]
			talk.Earlier = slices.Insert(talk.Earlier, 0, turn{t.lens.Text(q.Subject), said.By, jsonv.Text(t.lens.Value(said.Value))})
		}
	}
	if len(t.Schema) == 0 {
		return talk
	}
	schema := t.lens.Value(t.Schema)
	members := jsonv.Members(schema)
	var choices []json.RawMessage
	switch kind := jsonv.Text(members["type"]); {
	case json.Unmarshal(members["enum"], &choices) == nil:
		for _, choice := range choices {
			talk.Choices = append(talk.Choices, jsonv.Text(choice))
		}
	case kind == "boolean":
		talk.Choices = []string{"Yes", "No"}
	case kind != "string" || len(members) > 1:
		talk.Fits = escape.JSON(schema)
	}
	return talk
}
