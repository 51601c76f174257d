package paraphtest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/paraphtest"
)

// desk is an app with one model and one Go tool, post, that notes what each is sent.
type desk struct {
	paraph.App
	reply           func(model.Request) (model.Reply, error)
	prompts, posted []string
}

func (d *desk) Complete(_ context.Context, r model.Request) (model.Reply, error) {
	d.prompts = append(d.prompts, r.Messages[len(r.Messages)-1].Text)
	return d.reply(r)
}

func newDesk(t *testing.T, source string) *desk {
	t.Helper()
	def, err := graph.Parse("desk.yaml", []byte("name: desk\nstart: a\nmodels: {default: {provider: desk}}\n"+source))
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{reply: func(r model.Request) (model.Reply, error) { return model.Reply{Text: r.Messages[0].Text}, nil }}
	d.App = paraph.App{Graphs: []*graph.Definition{def}, Providers: map[string]model.Provider{"desk": d}, Tools: map[string]paraph.Tool{
		"post": paraph.NewTool("", func(_ context.Context, in map[string]string) (string, error) {
			d.posted = append(d.posted, in["text"])
			return "sent", nil
		}),
	}}
	return d
}

const password = "tq8Lm2vXr9wz"

func TestASecretThatAModelNamesLeavesOnlyForAToolThatRevealsSecrets(t *testing.T) {
	for _, text := range []string{"{{ reply }}", "{{ reply.trim() }}", "{{ log[0] }}", "{{ reply.upperAscii().lowerAscii() }}"} {
		for reveal, leaves := range map[string]bool{"[personal]": false, "[secrets]": true} {
			d := newDesk(t, fmt.Sprintf(`
channels: {password: {type: string}, reply: {type: string}, log: {type: array, reducer: append}}
tools: {post: {func: post, approval: never, reveal: %s}}
nodes:
  a: {agent: {prompt: "It is {{ password }}", output: reply}, next: b}
  b: {set: {log: "{{ reply }}"}, next: c}
  c: {tool: {name: post, args: {text: %q}}, next: d}
  d: {tool: {name: post, args: {text: "{{ password }}"}}}`, reveal, text))
			result := paraphtest.Run(t, d.App, paraphtest.Case{Input: map[string]string{"password": password}})
			if len(d.posted) != 2 || strings.Contains(strings.ToLower(d.posted[0]), strings.ToLower(password)) != leaves || d.posted[1] != password {
				t.Errorf("%s, for a tool that reveals %s, posts %q (%v)", text, reveal, d.posted, result.Err)
			}
			if reply := string(result.Channels["reply"]); !strings.Contains(reply, "[PASSWORD_") {
				t.Errorf("the Go client gets %s", reply)
			}
		}
	}
}

func TestWhatAnExpressionMakesOfPersonalData(t *testing.T) {
	const ticket = "  My teapot came in three pieces. Write to ada@example.com before the end of this week, please. "
	for source, want := range map[string]string{
		`ssn.replace("-", "")`:                         "«SSN»",
		`ssn.split("-")`:                               `["«SSN»","«SSN»","«SSN»"]`,
		`ssn.split("").slice(7, 11)`:                   `["«SSN»","«SSN»","«SSN»","«SSN»"]`,
		`ssn.substring(7)`:                             "«SSN»",
		`int(ssn.substring(7)) + 1`:                    "«SSN»",
		`ticket.split("@")[0].split(" ").reverse()[0]`: "«EMAIL»",
		`ticket.substring(2, 49)`:                      "My teapot came in three pieces. Write to «EMAIL»",
		`ticket.trim()`:                                "My teapot came in three pieces. Write to «EMAIL» before the end of this week, please.",
		`ticket.trim().upperAscii()`:                   "MY TEAPOT CAME IN THREE PIECES. WRITE TO «EMAIL» BEFORE THE END OF THIS WEEK, PLEASE.",
		`size(ssn)`:                                    "11",
		`ssn.startsWith("5") ? "east" : "west"`:        "east",
		`rows.filter(r, r.to.endsWith(".org"))`:        `[{"n":3,"to":"«EMAIL»"}]`,
	} {
		d := newDesk(t, fmt.Sprintf("channels: {ssn: {type: string}, ticket: {type: string}, rows: {type: array}}\nnodes: {a: {agent: {prompt: %q}}}", "{{ "+source+" }}"))
		result := paraphtest.Run(t, d.App, paraphtest.Case{Input: map[string]any{
			"ssn": "536-90-4399", "ticket": ticket, "rows": []map[string]any{{"n": 3, "to": "a3@example.org"}, {"n": 4, "to": "b@example.com"}},
		}})
		got := placeholders.ReplaceAllStringFunc(strings.Join(d.prompts, ""), func(name string) string { return "«" + name[1:strings.LastIndex(name, "_")] + "»" })
		if got != want {
			t.Errorf("%s gives the model %s, want %s (%v)", source, got, want, result.Err)
		}
	}
}

func TestAValueFoundOnceIsMaskedFromThenOn(t *testing.T) {
	d := newDesk(t, `
redact: {patterns: {project: "Bluebird|Nightjar"}, allow: ['support@example\.com']}
tools: {post: {func: post, approval: never, reveal: [secrets]}}
nodes: {a: {agent: {prompt: Start on Bluebird., tools: [post]}, next: b}, b: {agent: {prompt: Again.}}}`)
	d.reply = func(model.Request) (reply model.Reply, _ error) {
		if reply.Text = "I chose " + password + " for Nightjar."; len(d.prompts) == 1 {
			reply.Calls = []model.Call{{ID: "a", Name: "post", Args: `{"password": "` + password + `"}`}}
		}
		return reply, nil
	}
	result := paraphtest.Run(t, d.App, paraphtest.Case{})
	if capsule := string(result.Capsule); strings.Count(capsule, "I chose [PASSWORD_") < 3 || slices.ContainsFunc([]string{password, "Bluebird", "Nightjar", "support@"}, func(v string) bool { return strings.Contains(capsule, v) }) {
		t.Errorf("the capsule holds a value, or lacks the replies (%v): %s", result.Err, capsule)
	}
}

func TestAReplyWithTooManyCallsHasNoEffect(t *testing.T) {
	d := newDesk(t, "tools: {post: {func: post, approval: never}}\nnodes: {a: {agent: {prompt: Go., tools: [post]}}}")
	d.reply = func(model.Request) (model.Reply, error) {
		return model.Reply{Calls: slices.Repeat([]model.Call{{Name: "post", Args: "{}"}}, 8000)}, nil
	}
	if err := paraphtest.Run(t, d.App, paraphtest.Case{}).Err; !errors.Is(err, paraph.ErrLimit) || !strings.Contains(err.Error(), "the limit is 256") || len(d.posted) > 0 {
		t.Errorf("%d calls were made: %v", len(d.posted), err)
	}
}

func TestHowOftenAnUnavailableModelIsAsked(t *testing.T) {
	// The kit skips waits, so the default's ten minutes pass at once.
	for retry, want := range map[string]int{"": 45, ", retry: 0": 1, ", retry: 2": 3} {
		d := newDesk(t, "nodes: {a: {agent: {prompt: Go.}"+retry+"}}")
		d.reply = func(model.Request) (model.Reply, error) {
			return model.Reply{}, &model.Error{Message: "HTTP 503", Temporary: true}
		}
		if err := paraphtest.Run(t, d.App, paraphtest.Case{}).Err; !errors.Is(err, paraph.ErrFailed) || len(d.prompts) != want {
			t.Errorf("%q: %d attempts, want %d (%v)", retry, len(d.prompts), want, err)
		}
	}
}

func TestAnErrorDoesNotCarryOutASecretThatAModelNamed(t *testing.T) {
	d := newDesk(t, `
channels: {password: {type: string}, reply: {type: string}}
tools: {post: {func: post, approval: never}}
nodes:
  a: {agent: {prompt: "{{ password }}", output: reply}, next: b}
  b: {set: {reply: "{{ {'k': 'v'}[reply] }}"}, onError: c}
  c: {tool: {name: post, args: {text: "{{ error }}"}}}`)
	result := paraphtest.Run(t, d.App, paraphtest.Case{Input: map[string]string{"password": password}})
	if len(d.posted) != 1 || strings.Contains(d.posted[0], password) {
		t.Errorf("posted %q (%v)", d.posted, result.Err)
	}
}

func TestAModelDoesNotGetAValueThatWasFoundAfterItEntered(t *testing.T) {
	d := newDesk(t, `
channels: {ticket: {type: string}, login: {type: object}}
nodes:
  a: {agent: {prompt: '{"password": "{{ ticket.split(" ")[1] }}"}', schema: {type: object}, output: login}, next: b}
  b: {agent: {prompt: "{{ ticket }}"}}`)
	d.reply = func(model.Request) (model.Reply, error) {
		return model.Reply{Text: `{"password": "` + password + `"}`}, nil
	}
	result := paraphtest.Run(t, d.App, paraphtest.Case{Input: map[string]string{"ticket": "Try " + password + " now"}})
	if len(d.prompts) != 2 || strings.Contains(d.prompts[1], password) {
		t.Fatalf("the model got %q (%v)", d.prompts, result.Err)
	}
	for _, e := range result.Events {
		if e.Kind == "model.replied" && e.Node == "b" && !strings.Contains(string(e.Data), `"saw":{"messages":[{"text":"`+d.prompts[1]) {
			t.Errorf("the model got %q, and the record is %s", d.prompts[1], e.Data)
		}
	}
}
