package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// playTangle has said in every place where outside text enters a run. It stops at its second review.
func playTangle(said string) *simulate.Run {
	quoted := string(jsonv.Encode(said))
	return must(simulate.Play(must(graph.Load("testdata/tangle.yaml")), simulate.Script{
		Input: `{"ticket": ` + string(jsonv.Encode("From ann@example.com: "+said)) + `}`,
		Replies: map[string][]record.ModelReplied{"assistant": {
			simulate.Call("refund", `{"amount": 9007199254740993, `+quoted+`: `+quoted+`}`), simulate.Say("No. " + said), simulate.Call(said, `{}`), simulate.Say("Refunded."),
		}},
		Results: map[string][]record.Returned{
			"lookup": {simulate.Return(`{"total": 80}`), {Status: "HTTP 404", Value: []byte(quoted)}, simulate.Return(quoted)},
			"refund": {simulate.Return(`{"paid": true}`)},
		},
		Decisions: map[string][]approval.Vote{
			"assistant": {simulate.Approve("sam"), simulate.Approve("alice"), simulate.Approve("bob")},
			"review":    {simulate.Reject("bob "+said, said)},
		},
	}))
}

func build(run *simulate.Run, o Options) *Run {
	return New(must(narrate.AccountOf(must(run.Evidence()))), o)
}

// words returns the text of well-formed markup that has only this package's elements and attributes.
func words(t *testing.T, html template.HTML) string {
	t.Helper()
	elements := strings.Fields("ol li p a b mark span div time figure figcaption svg g title rect path text")
	attributes := strings.Fields("class href tabindex datetime title role aria-label width height viewBox transform x y rx d")
	var text strings.Builder
	for d := xml.NewDecoder(strings.NewReader(string(html))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return strings.Join(strings.Fields(text.String()), " ")
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.WriteString(string(token) + " ")
		case xml.StartElement:
			if !slices.Contains(elements, token.Name.Local) || slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return !slices.Contains(attributes, a.Name.Local) }) {
				t.Errorf("unexpected markup %v", token)
			}
		}
	}
}

func wantInOrder(t *testing.T, text string, wants ...string) {
	t.Helper()
	rest := text
	for _, want := range wants {
		var ok bool
		if _, rest, ok = strings.Cut(rest, want); !ok {
			t.Fatalf("%q is missing or out of order in\n%s", want, text)
		}
	}
}

func TestTimelineTellsWhatWasSeenSaidDoneAndAllowed(t *testing.T) {
	wantInOrder(t, words(t, build(playTangle("hello"), Options{}).Timeline()),
		"Started by sam", "[EMAIL_", "Called lookup", "the policy asked for no approval", "lookup returned an error", "handled by missing",
		"The agent saw", "You handle refunds.", "The agent said", "from a script", "asks to call refund", "9007199254740993",
		"Asked for approval to call refund", "needs 2 people", "A signal was refused", "Approved by alice", "Approved by bob",
		"Called refund", "allowed by alice (asserted) and bob (asserted)", "refund returned", "as above", "Rejected by bob", "Refunded.")
}

func TestBeforeStopsAtTheRequestAndRestoresValues(t *testing.T) {
	run := playTangle("hello")
	restore := strings.NewReplacer("From", "Restored")
	r := build(run, Options{Show: func(v json.RawMessage, _ func(string) bool) json.RawMessage {
		return []byte(restore.Replace(string(v)))
	}})
	first := slices.IndexFunc(run.Records, func(e record.Record) bool { return e.Kind == record.KindRequestOpened })
	text := words(t, r.Before(run.Records[first].Request()))
	wantInOrder(t, text, "ticket Restored", "prompt Restored", "asks to call refund")
	if strings.Contains(text, "Approved") || r.Before("unknown") != "" {
		t.Errorf("got %s, and %s for an unknown request", text, r.Before("unknown"))
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const markup = `</div></svg><script>alert(1)</script><img src=x onerror="alert(1)">%s%!`
	r := build(playTangle(markup+"\u202e\x1b[2J"), Options{})
	// A forged capsule need not hold a valid graph.
	r.account.Graph.Name, r.account.Graph.Nodes["review"] = markup, graph.Node{Func: markup, Next: graph.Routes{{When: markup, To: markup}}}
	for _, html := range []template.HTML{r.Timeline(), r.Diagram()} {
		if text := words(t, html); !strings.Contains(text, markup) || strings.ContainsAny(string(html), "\u202e\x1b") {
			t.Errorf("got %s", html)
		}
	}
}

func TestALongTextIsCutAndLeadsToAllOfIt(t *testing.T) {
	long := "x" + strings.Repeat("é", shownBytes)
	r := New(&narrate.Account{Entries: []narrate.Entry{{Title: "Long", Parts: []narrate.Part{{Text: long}}}}}, Options{Whole: func(int64) string { return "/all" }})
	if text := words(t, r.Timeline()); len(text) > shownBytes+200 || !strings.Contains(text, "more bytes") || !strings.Contains(string(r.Timeline()), `href="/all"`) {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-60:])
	}
	if !strings.Contains(words(t, r.Entry(0)), long) || r.Entry(1) != "" {
		t.Error("the entry's own page does not have all of it")
	}
}
