package paraphtest_test

import (
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/paraphtest"
)

func TestACaseAnswersQuestionsAndSkipsWaits(t *testing.T) {
	app := paraph.App{Graphs: []*graph.Definition{parse(t, `
name: survey
channels: {stars: {type: integer}}
start: pause
nodes:
  pause: {wait: 720h, next: rate}
  rate:  {ask: {prompt: How many stars?, output: stars}}
`)}}
	for _, roster := range []map[string][]string{nil, {"alice": nil}} {
		result := paraphtest.Run(t, app, paraphtest.Case{As: "sam", Approvers: roster, Decisions: []paraphtest.Decision{paraphtest.Answer("sam", 4)}})
		wantValue(t, result, "stars", 4)
	}
}
