package runs

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func prose(size int) string {
	const sentence = "The quick brown fox jumps over the lazy dog. "
	return strings.Repeat(sentence, size/len(sentence)+1)[:size]
}

func (r *run) historyBytes() (total int) {
	for _, event := range r.worker.History(r.t, r.id) {
		total += proto.Size(event)
	}
	return total
}

// passLargeValue takes 5 MB through a tool, a channel, an expression, another tool and a model.
func passLargeValue(t testing.TB) {
	page := prose(5_000_000) + " ada@example.com"
	r := newRun(t)
	r.tools.Reply("/fetch", http.StatusOK, page)
	r.model = modeltest.New(t, done)
	v := r.start("completed", `
channels: {page: {type: string}, length: {type: integer}}
tools:
  fetch: {http: {method: GET, url: TOOLS/fetch}, approval: never}
  store: {http: {method: POST, url: TOOLS/store}, approval: never}
start: get
nodes:
  get:     {tool: {name: fetch, output: page}, next: measure}
  measure: {set: {length: "{{ size(page) }}"}, next: put}
  put:     {tool: {name: store, args: {page: "{{ page }}"}}, next: read}
  read:    {agent: {prompt: "{{ page }}"}}
`)
	wantChannel(t, v, "length", fmt.Sprint(len(page)))
	if v.Text(t, "page") != page || !strings.Contains(r.tools.Want(t, "/store", 1)[0].Body, page) {
		t.Error("the page changed on its way to the result or to the second tool")
	}
	if seen := r.model.Requests()[0].Last().Content; !strings.HasPrefix(seen, page[:5_000_000]) || strings.Contains(seen, "ada@") {
		t.Errorf("the model saw %d bytes that end in %q", len(seen), seen[max(0, len(seen)-40):])
	}
	if size := r.historyBytes(); size > 100_000 {
		t.Errorf("history takes %d bytes, so the page did not travel by reference", size)
	}
}

func TestLargeValue(t *testing.T) { passLargeValue(t) }

// converse has an agent take turns that each bring 10 kB, and returns the bytes of history a turn.
func converse(t testing.TB, turns int) float64 {
	r := newRun(t)
	r.tools.Handle("/fetch", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprint("Page ", r.tools.Count("/fetch"), ". ", prose(10_000)))
	})
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		if len(q.Messages) > 2*turns {
			return done
		}
		return calls("fetch", "{}")
	})
	r.start("completed", agent)
	r.tools.Want(t, "/fetch", turns)
	sent := r.model.Requests()
	if last := sent[len(sent)-1]; len(sent) != turns+1 || len(last.Body) < turns*10_000 {
		t.Errorf("%d model calls, the last of %d bytes", len(sent), len(last.Body))
	}
	return float64(r.historyBytes()) / float64(turns)
}

func TestHistoryGrowsLinearly(t *testing.T) {
	if short, long := converse(t, 10), converse(t, 100); long > 1.2*short {
		t.Errorf("a turn takes %.0f bytes of history in a run of 10 turns, and %.0f in one of 100", short, long)
	}
}

// The first requests together pass both Temporal's limit on one workflow task and ours on carried state.
func TestWideFanOutOfLargePrompts(t *testing.T) {
	r := newRun(t)
	r.model = modeltest.NewFunc(t, func(modeltest.Request) modeltest.Reply { return done })
	v := r.start("completed", `
channels: {items: {type: array}, answers: {type: array}, answer: {type: string}}
start: all
nodes:
  all: {each: {in: items, node: one, output: answers, limit: 100}}
  one: {agent: {system: "`+strings.Repeat("Be brief. ", 2500)+`", prompt: "{{ item }} `+strings.Repeat("Read on. ", 2800)+`", output: answer}}
`, "--set", "items=["+strings.Repeat("1,", 299)+"1]")
	if answered := strings.Count(string(v.Channels["answers"]), done.Text); answered != 300 || len(r.model.Requests()) != 300 {
		t.Errorf("%d answers to %d requests, want 300 of each", answered, len(r.model.Requests()))
	}
}

// The results pass what one history may hold, and what one execution can hand to the next, before the model is told of any.
func TestManyCallsWithResultsOfSomeSize(t *testing.T) {
	const n = 120
	r := newRun(t)
	r.tools.Handle("/fetch", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain") // or net/http calls a text that starts with "BM" a bitmap
		_, _ = io.WriteString(w, rand.Text()+" "+prose(30_000))
	})
	r.model = modeltest.New(t, calls("fetch", slices.Repeat([]string{"{}"}, n)...), done)
	r.start("completed", agent)
	r.tools.Want(t, "/fetch", n)
	if told := len(r.model.Requests()[1].Body); told < n*30_000 {
		t.Errorf("the model was told %d bytes", told)
	}
}
