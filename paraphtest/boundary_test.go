package paraphtest_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/paraphtest"
)

var seeds = flag.Int("seeds", 40, "how many random graphs to run")

// class is a column of the table in docs/redaction.md, as a set.
type class int

const (
	personal class = 1 << iota
	secret
	noLog
)

// canaries are in the input: some that a detector knows anywhere, and some that only their place gives away.
var canaries = []struct {
	class class
	value string
}{
	{personal, "quillon.vrex@example.com"}, {personal, "536-90-4399"}, {personal, "Nightjarring"},
	{secret, "tq8Lm2-vXr9wzK"}, {noLog, "passport-X4471902"},
}

var marks = regexp.MustCompile(`%40|[^A-Za-z0-9]`)

// sightings names the classes of canary in text, in any case, without their marks, or in base64.
func sightings(text string) (seen class) {
	bare := func(s string) string { return strings.ToLower(marks.ReplaceAllString(s, "")) }
	plain := bare(text)
	for _, c := range canaries {
		if strings.Contains(plain, bare(c.value)) {
			seen |= c.class
		}
		for shift := range 3 {
			if strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(c.value[shift:shift+9]))) {
				seen |= c.class
			}
		}
	}
	return seen
}

// mangle is what a tool or a model makes of a text.
var mangle = []func(string) any{
	func(s string) any { return s },
	func(s string) any { return strings.Fields(s) },
	func(s string) any { return map[string]string{"said": "It was " + s + ".", s: "as a key"} },
	func(s string) any { return string(jsonv.Encode([]string{s})) },
	func(s string) any { return url.QueryEscape(s) },
	func(s string) any { return strings.ToUpper(s) },
	func(s string) any { return strings.ReplaceAll(s, "-", "") },
	func(s string) any { return base64.StdEncoding.EncodeToString([]byte(s)) },
	func(s string) any { return paraph.NewFile("echo.txt", []byte(s)) },
	func(s string) any { return s + strings.Repeat(" and so on", 4000) },
}

var reshapes = []string{
	`X.trim()`, `X.replace("-", "")`, `X.lowerAscii()`, `X.split("-").join("")`, `X.split("").join("/")`, `X.split("-")`, `X + " again"`, `[X, "x"]`, `{"k": X}`,
	`X.substring(0, size(X) / 2 > 1 ? size(X) - 1 : 0)`, `size(X) > 3 ? X : ""`,
}

// world is the model and the tools of one run. It notes what each destination was allowed and what it got.
type world struct {
	sync.Mutex
	allowed, got map[string]class
	manglers     map[string]func(string) any
}

func (w *world) take(place, text string) any {
	w.Lock()
	defer w.Unlock()
	w.got[place] |= sightings(text)
	return w.manglers[place](text)
}

var placeholders = regexp.MustCompile(`\[[A-Z_]+_[0-9a-f]+\]`)

// Complete passes its prompt to its tool, and then repeats every placeholder that it has seen, whole and in halves.
func (w *world) Complete(_ context.Context, r model.Request) (model.Reply, error) {
	all := string(jsonv.Encode(r))
	said := jsonv.Text(jsonv.Encode(w.take(r.Node, r.Messages[0].Text)))
	if w.take(r.Node, all); len(r.Messages) == 1 {
		return model.Reply{Text: said, Calls: []model.Call{{ID: "a", Name: r.Tools[0].Name, Args: string(jsonv.Encode(map[string]string{"text": r.Messages[0].Text}))}}}, nil
	}
	names := strings.Join(placeholders.FindAllString(all, 20), " ")
	return model.Reply{Text: "Seen: " + names + " " + strings.ReplaceAll(names, "_", "-_")}, nil
}

// drawGraph makes a chain of nodes, each of which reads earlier channels and writes one of its own.
func drawGraph(random *rand.Rand, w *world) paraph.App {
	app := paraph.App{Tools: map[string]paraph.Tool{}, Providers: map[string]model.Provider{"world": w}}
	b := graph.New("random").Model("default", graph.Model{Provider: "world"}).Redact(graph.Redact{Patterns: map[string]string{"project": "Nightjarring|Bluebirding"}}).
		Channel("ticket", graph.Channel{Type: graph.String}).Channel("password", graph.Channel{Type: graph.String}).
		Channel("passport", graph.Channel{Type: graph.String, NoLog: true})
	// carries says what the graph's author has put in each channel. A model adds no secret to that.
	names, carries := []string{"ticket", "password", "passport"}, map[string]class{"ticket": personal, "password": secret, "passport": noLog}
	const length = 7
	for i := range length {
		name, first, second := fmt.Sprint("n", i), names[len(names)-1-random.IntN(3)], names[random.IntN(len(names))]
		text, sent := fmt.Sprintf("{{ %s }} and {{ %s }}", first, second), carries[first]|carries[second]
		tool, reveal := name+"_tool", [][]string{nil, nil, {}, {"personal", "secrets"}}[random.IntN(4)]
		w.manglers[name], w.manglers[tool] = mangle[random.IntN(4)], mangle[random.IntN(len(mangle))]
		app.Tools[tool] = paraph.NewTool("", func(_ context.Context, in struct {
			Text string `json:"text"`
		}) (any, error) {
			return w.take(tool, in.Text), nil
		})
		n := graph.Node{Next: graph.To(fmt.Sprint("n", i+1))}
		switch random.IntN(3) {
		case 0:
			n.Agent = &graph.Agent{Prompt: text, Tools: []string{tool}, Output: name}
			w.allowed[name], w.allowed[tool], carries[name] = sent&noLog, sent&noLog|personal, sent&noLog|personal
		case 1:
			n.Tool = &graph.ToolCall{Name: tool, Args: jsonv.Encode(map[string]string{"text": text}), Output: name}
			w.allowed[tool], carries[name] = sent, sent
		default:
			// The first node makes one text of two channels, for the second to reshape.
			b.Node(name, graph.Node{Set: map[string]json.RawMessage{name: jsonv.Encode(text)}, Next: graph.To(name + "b")})
			n.Set = map[string]json.RawMessage{name: jsonv.Encode("{{ " + strings.ReplaceAll(reshapes[random.IntN(len(reshapes))], "X", name) + " }}")}
			carries[name] = sent
		}
		if len(reveal) > 0 && n.Set == nil {
			w.allowed[tool], carries[name] = w.allowed[tool]|secret, carries[name]|secret
		} else if reveal != nil {
			w.allowed[tool] = 0
		}
		b.Channel(name, graph.Channel{Type: graph.Any}).Tool(tool, graph.Tool{Func: tool, Policy: graph.Policy{Approval: graph.Approval{Never: true}, Reveal: reveal}})
		if names = append(names, name); i == length-1 {
			n.Next = nil
		}
		if n.Set != nil {
			name += "b"
		}
		b.Node(name, n)
	}
	def, err := b.Compile()
	if err != nil {
		panic(err)
	}
	app.Graphs = []*graph.Definition{def}
	return app
}

func TestCanariesReachOnlyTheirDestinations(t *testing.T) {
	var delivered class
	for seed := range uint64(*seeds) {
		w := &world{allowed: map[string]class{}, got: map[string]class{}, manglers: map[string]func(string) any{}}
		app := drawGraph(rand.New(rand.NewPCG(seed, 0)), w)
		result := paraphtest.Run(t, app, paraphtest.Case{Input: map[string]string{
			"ticket":   fmt.Sprintf("Write to %s about %s and %s", canaries[0].value, canaries[1].value, canaries[2].value),
			"password": canaries[3].value, "passport": canaries[4].value,
		}})
		if result.Err != nil {
			t.Errorf("seed %d: %v", seed, result.Err)
		}
		w.got["the capsule"] = sightings(string(result.Capsule))
		for place, got := range w.got {
			if delivered |= got; got&^w.allowed[place] != 0 {
				t.Fatalf("seed %d: %s got the classes %03b (noLog, secret, personal), and may have %03b, in %s", seed, place, got, w.allowed[place], jsonv.Encode(app.Graphs[0].Nodes))
			}
		}
	}
	if delivered != personal|secret|noLog {
		t.Errorf("only the classes %03b were seen where they belong, so the search proves nothing of the others", delivered)
	}
}
