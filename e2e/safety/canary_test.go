package safety_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// canaries are fresh values, each named for the way that it enters.
type canaries struct {
	// places holds, by value, where it was planted.
	places map[string]string
	// tracer is harmless and travels beside them. A search that misses it is looking in the wrong place.
	tracer string
}

func (c *canaries) plant(place, value string) string {
	c.places[value] = place
	return value
}

// both plants a secret and an address in one text.
func (c *canaries) both(place string) string {
	return fmt.Sprintf("%s %s, %s.", c.tracer, c.plant(place+" (secret)", freshSecret()), c.plant(place+" (address)", freshAddress()))
}

func (c *canaries) search(t *testing.T, sink, text string, skip ...string) {
	t.Helper()
	for _, value := range slices.Sorted(maps.Keys(c.places)) {
		skipped := slices.ContainsFunc(skip, func(kind string) bool { return strings.Contains(c.places[value], kind) })
		if near := find(text, value); near != "" && !skipped {
			t.Errorf("%s leaks into %s: %q", c.places[value], sink, near)
		}
	}
}

const canaryGraph = `
name: $NAME
channels:
  ticket:   {type: string}
  profile:  {type: object}
  manual:   {type: string}
  passport: {type: string, noLog: true}
  pin:      {type: string, noLog: true, default: %[1]q}
  reply:    {type: string}
  verdict:  {type: object}
  scratch:  {type: any}
  ending:   {type: string}
models:
  default: {provider: openai, model: stand-in, baseURL: "$MODEL", apiKey: "${MODEL_KEY}"}
tools:
  lookup:
    description: %[2]q
    http: {url: "$TOOLS/lookup?sig=${SHOP_SIGNATURE}", headers: {Authorization: "Bearer ${SHOP_TOKEN}", X-Api-Key: %[3]q}}
    approval: never
  broken: {http: {url: "$TOOLS/broken"}, approval: never}
  noisy:
    exec: [sh, -c, 'cat noise.txt >&2; echo "$DB_PASSWORD" >&2; cat >&2; exit 1']
    env: {DB_PASSWORD: "${DB_PASSWORD}"}
    approval: never
  refund:
    input: {type: object, properties: {order: {type: string}, amount: {type: number}}}
    http: {url: "$TOOLS/refund"}
start: check
nodes:
  check:
    tool: {name: noisy, args: {passport: "{{ passport }}", pin: "{{ pin }}"}}
    onError: assistant
  assistant:
    agent:
      system: %[4]q
      prompt: "{{ ticket }} {{ profile }} {{ manual }} {{ error }}"
      tools: [lookup, broken, refund]
      output: reply
    next: review
  review:
    gate: {subject: "Send {{ reply }} about {{ passport }}?", output: verdict}
    next:
      - {when: "ending == 'provider'", to: provider}
      - {when: "ending == 'expression'", to: expression}
  provider:   {agent: {prompt: Fail.}}
  expression: {set: {scratch: "{{ profile[passport + ticket] }}"}}
`

// TestCanaries plants values at every way in, takes runs through approval, an edit,
// a crash, an unknown outcome, success and failure, and searches all that is left.
func TestCanaries(t *testing.T) {
	t.Parallel()
	c := &canaries{places: map[string]string{}, tracer: word()}
	slack := e2etest.NewTools(t)
	hook := "/" + c.plant("the notification URL (secret)", word()+word())
	h := e2etest.NewHome(t, "PARAPH_NOTIFY_URL="+slack.URL+hook)
	for _, name := range []string{"MODEL_KEY", "SHOP_SIGNATURE", "SHOP_TOKEN", "DB_PASSWORD"} {
		// These have no known format, so only their exact value gives them away.
		h.Setenv(name, c.plant("${"+name+"} (secret)", word()+"7"+word()))
	}
	h.Write(t, "noise.txt", c.both("a program's stderr"))

	said, argued, answered, complaint := c.both("a model's aside"), c.both("a model's arguments"), c.both("a model's answer"), c.both("a provider's error")
	thought := c.both("a model's reasoning")
	payee := c.plant("a model's gated call (address)", freshAddress())
	model := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Last().Content == "Fail.":
			return modeltest.Reply{Status: http.StatusBadRequest, Text: complaint + r.Header.Get("Authorization")}
		case r.Last().Role == "user":
			return modeltest.Reply{Text: said, Extra: map[string]any{"reasoning_content": thought}, Calls: []modeltest.Call{
				{Name: "lookup", Args: "{}"}, {Name: "broken", Args: "{}"},
				{Name: "refund", Args: "not JSON: " + argued},
				{Name: "refund", Args: fmt.Sprintf(`{"amount":%q}`, argued)},
			}}
		case len(r.Messages) < 9:
			return calls(refund(c.tracer+" "+payee, 80))
		}
		return modeltest.Reply{Text: answered}
	})
	s := (&stage{Home: h}).sceneWith(t, fmt.Sprintf(canaryGraph,
		c.plant("a default (noLog)", word()), c.both("a tool's description"),
		c.plant("a header in the graph (secret)", freshSecret()), c.both("the system prompt")), model)
	s.graph = s.run
	result, key := c.both("a tool's result"), c.plant("a result's key (address)", freshAddress())
	s.tools.Handle("/lookup", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{key: result, "request": r.URL.String(), "headers": r.Header})
	})
	s.tools.Reply("/broken", http.StatusUnprocessableEntity, c.both("a tool's error"))
	passport := c.plant("the input (noLog)", word())
	input, err := json.Marshal(map[string]any{
		"ticket":   c.both("the input"),
		"passport": passport,
		"manual":   strings.Repeat("A long page. ", 4000) + c.both("a large input"),
		"profile": map[string]any{
			c.plant("an input's key (address)", freshAddress()): json.Number(c.plant("an input's number (personal)", freshCard())),
			"password": c.plant("an input's password (secret)", word()+"-7Q"),
		},
	})
	e2etest.Must(t, err)
	inputFile := h.Write(t, "input.json", string(input))
	editedTo := c.plant("an edit (address)", freshAddress())

	sinks, name := map[string]string{}, s.run
	terminal := func(r e2etest.Result, code int) { sinks["the terminal"] += r.Want(t, code).Output() }
	s.restart()
	for _, ending := range []struct{ name, status string }{{"success", string(record.Completed)}, {"provider", string(record.Failed)}, {"expression", string(record.Failed)}} {
		s.run = name + "-" + ending.name
		r := s.ask("--input", inputFile, "--set", "ending="+ending.name)
		sinks["the web UI's details"] += s.details()
		if ending.name == "success" {
			s.tools.Hold("/refund")
			terminal(s.decide("approve", r, "alice", "--args", refundArgs(editedTo, 40), "--reason", c.both("an approval's reason")), 0)
			s.tools.Await(t, "/refund", 1)
			s.worker.Kill()
			sinks["the logs"] += s.worker.Stdout() + s.worker.Stderr()
			sinks["the home"] += s.disk(t)
			s.worker = s.Worker(t, name+".yaml")
			r = s.doubted(r)
			terminal(s.decide("resolve", r, "bob", "--happened", "--result", `"`+c.both("a resolved result")+`"`), 0)
		} else {
			terminal(s.decide("reject", r, "alice", "--reason", c.both("a rejection's reason")), 0)
		}
		gate := s.next(r)
		e2etest.Eventually(t, "the notification", func() bool { return strings.Contains(fmt.Sprint(slack.Calls("")), gate.ID) })
		terminal(s.starter("wait", s.run, "--no-wait"), 3)
		terminal(s.decide("approve", gate, "bob", "--reason", c.both("a gate's reason")), 0)
		s.ends(record.Status(ending.status))

		sinks["the terminal"] += s.starter("show", s.run).Output() + s.starter("runs").Output()
		sinks["history"] += s.history()
		sinks["events"] += s.chain() + s.starter("events", s.run).Want(t, 0).Output()
		sinks["the web UI's details"] += s.details()
		s.starter("export", s.run, "-o", s.run+".json").Want(t, 0)
		sinks["the capsule"] += s.Read(t, s.run+".json")
	}
	sinks["model requests"] = s.seen()
	for _, post := range slack.Calls("") {
		sinks["notifications"] += post.Body
	}

	// Temporal stores a payload sent by hand as it was typed. Here that shows
	// that the same search, of the same places, does find a value that is there.
	planted := freshSecret()
	s.run = name + "-by-hand"
	_ = s.fails(s.byHand(`{"graph":"none","startedBy":"eve","input":{"ticket":"` + planted + `"}}`))
	byHand := s.history()
	sinks["the logs"] += s.worker.Stop(t).Output()
	sinks["the home"] += s.disk(t)
	if find(byHand, planted) == "" || find(sinks["the home"], planted) == "" {
		t.Error("the search misses a value that history and the home do hold")
	}

	for _, sink := range slices.Sorted(maps.Keys(sinks)) {
		control, shown := c.tracer, []string{}
		switch sink {
		case "the logs":
			control = s.worker.Address
		case "model requests": // a provider gets its own reasoning back unchanged
			shown = []string{"a model's reasoning"}
		case "the terminal": // an approver sees personal data
			shown = []string{"(address)", "(personal)"}
		}
		if find(sinks[sink], control) == "" {
			t.Errorf("the search finds nothing of the runs in %s", sink)
		}
		c.search(t, sink, sinks[sink], shown...)
	}

	// Masking did no harm: the tools got the real values.
	s.refunded(refundArgs(editedTo, 40))
	holds(t, "the revealed run", s.starter("show", name+"-success", "--reveal").Stdout, passport)
}
