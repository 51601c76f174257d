package paraphtest_test

import (
	"context"
	"fmt"
	"strings"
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

func TestAnAnswerIsMaskedForWhatWasAsked(t *testing.T) {
	for question, answer := range map[string]string{
		"Your date of birth, please.": "14 March 1981",
		"Account number":              "43817206",
		"And the card's CVV?":         "737",
		"What is your password?":      password,
	} {
		d := newDesk(t, `
channels: {said: {type: string}, message: {type: string}}
tools: {post: {func: post, approval: never}}
nodes:
  a: {ask: {prompt: "{{ said }}", output: message}, next: b}
  b: {agent: {prompt: "They wrote: {{ message.trim() }}"}, next: c}
  c: {tool: {name: post, args: {text: "{{ message }}"}}}`)
		result := paraphtest.Run(t, d.App, paraphtest.Case{
			As: "sam", Input: map[string]string{"said": question}, Decisions: []paraphtest.Decision{paraphtest.Answer("sam", answer)},
		})
		d.wantMasked(t, result, answer)
	}
}

func TestAResultIsMaskedForItsChannel(t *testing.T) {
	for channel, value := range map[string]string{
		"ssn": "536904399", "date_of_birth": "1981-03-14", "db_password": password,
		"order": "536-90-4399", "team": "Marta Okonkwo", // a channel's name hides nothing
	} {
		d := newDesk(t, fmt.Sprintf(`
channels: {%s: {type: string}}
tools: {fetch: {func: fetch, approval: never}, post: {func: post, approval: never}}
nodes:
  a: {tool: {name: fetch, output: %[1]s}, next: b}
  b: {agent: {prompt: "They wrote: {{ %[1]s }}"}, next: c}
  c: {tool: {name: post, args: {text: "{{ %[1]s }}"}}}`, channel))
		d.Tools["fetch"] = paraph.NewTool("", func(context.Context, struct{}) (string, error) { return value, nil })
		d.wantMasked(t, paraphtest.Run(t, d.App, paraphtest.Case{}), value)
	}
}

// wantMasked checks that value was posted, and reached neither the model nor the evidence.
func (d *desk) wantMasked(t *testing.T, result *paraphtest.Result, value string) {
	t.Helper()
	if len(d.posted) != 1 || d.posted[0] != value {
		t.Fatalf("the tool got %q, want %q (%v)", d.posted, value, result.Err)
	}
	if !strings.HasPrefix(d.prompts[0], "They wrote: [") {
		t.Errorf("the model got %q", d.prompts[0])
	}
	if strings.Contains(string(result.Capsule), value) && len(value) > 3 { // any three digits may stand in a hash
		t.Errorf("the capsule holds %q", value)
	}
}

func TestAnotherTryIsMaskedLikeTheFirst(t *testing.T) {
	d := newDesk(t, `
channels: {message: {type: string}}
tools: {post: {func: post, approval: never}}
nodes:
  a: {ask: {prompt: "What is your password?"}, next: b}
  b: {ask: {prompt: "That didn't work. Could you try again?", output: message}, next: c}
  c: {agent: {prompt: "They wrote: {{ message }}"}, next: d}
  d: {tool: {name: post, args: {text: "{{ message }}"}}}`)
	answers := []paraphtest.Decision{paraphtest.Answer("sam", "Tulip2023"), paraphtest.Answer("sam", password)}
	d.wantMasked(t, paraphtest.Run(t, d.App, paraphtest.Case{As: "sam", Decisions: answers}), password)
}

func TestCollectedResultsAreMaskedForTheirChannel(t *testing.T) {
	d := newDesk(t, `
channels: {account_numbers: {type: array}}
tools: {fetch: {func: fetch, approval: never}, post: {func: post, approval: never}}
nodes:
  a:   {each: {in: "[1]", node: one, output: account_numbers}, next: b}
  one: {tool: {name: fetch}}
  b:   {agent: {prompt: "They wrote: {{ account_numbers[0] }}"}, next: c}
  c:   {tool: {name: post, args: {text: "{{ account_numbers[0] }}"}}}`)
	d.Tools["fetch"] = paraph.NewTool("", func(context.Context, struct{}) (string, error) { return "43817206", nil })
	d.wantMasked(t, paraphtest.Run(t, d.App, paraphtest.Case{}), "43817206")
}
