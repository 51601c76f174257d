package cluster

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// The seed fixes each run's answer and the order of faults, but not the scheduler.
var (
	soakRuns   = flag.Int("soak.runs", 24, "gated runs in the soak")
	soakFaults = flag.Int("soak.faults", 3, "rounds of killing in the soak")
	soakSeed   = flag.Uint64("soak.seed", 1, "the soak's seed")
)

// transfer notes its payment in a file. If it finds itself alive well after its worker, it notes that.
// It is a file because the workers' folders differ, and only its bytes then show that it is one destination.
const transfer = `sleep 0.5; if kill -0 $PPID; then echo paid; else sleep 3; echo orphan; fi >> "$1"`

var soakGraph = `
name: soak
channels:
  order: {type: string}
  program: {type: boolean}
  advice: {type: string}
  pages: {type: array, reducer: append}
models: {default: {provider: scripted, script: payment.script.yaml}}
tools:
  rates: {http: {method: GET, url: "${SHOP_URL}/rates"}, approval: never, idempotent: true}
  pay: {http: {method: POST, url: "${SHOP_URL}/pay?order={{ args.order }}"}}
  transfer: {exec: [sh, transfer.sh, "{{ args.order }}.paid"]}
  tip:
    http: {method: POST, url: "${SHOP_URL}/tip?order={{ args.order }}"}
    idempotent: true
    approval: {total: {of: args.amount, over: $LIMIT}, deny: The tips are spent.}
start: advise
nodes:
  advise: {agent: {prompt: "Should we pay {{ order }}? Ask ada@example.org", tools: [rates], output: advice}, retry: 10, next: tip}
  tip: {tool: {name: tip, args: {order: "{{ order }}", amount: $TIP}, onReject: note}, retry: 10, next: note}
  note:
    set: {pages: "{{ size(pages) }} ` + soakPage + `"}
    next: [{when: "size(pages) < 4", to: note}, {when: program, to: transfer}, {to: pay}]
  pay: {tool: {name: pay, args: {order: "{{ order }}"}}, retry: 10}
  transfer: {tool: {name: transfer, args: {order: "{{ order }}"}}, retry: 10}
`

// The third page puts the channel by reference, so the fourth is stored as an addition.
var soakPage = strings.Repeat("all well. ", 1100)

// Each run tips this much, unasked, until all their tips would pass tipLimit.
const soakTip = 5

// tipLimit is enough for half of the runs, with some left that pays for no tip.
func tipLimit() int { return *soakRuns/2*soakTip + soakTip - 1 }

// soakAtOnce is about as many runs as are under way at one time.
const soakAtOnce = 100

// An order is one run of the soak, and what the outside world saw of it.
type order struct {
	id     string
	answer approval.Answer // empty if nobody ever answers
	delay  time.Duration   // how long the shop takes, which is when a kill hurts most
	// program pays by the program, and timesOut by a shop that takes the money and answers 504.
	program, timesOut bool

	granted           atomic.Bool
	effects, unearned atomic.Int32
	end               runstate.View
}

type soak struct {
	*cluster
	random  *rand.Rand
	client  *runs.Client
	homes   []*e2etest.Home
	workers []*e2etest.Worker
	orders  map[string]*order
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	ctx, cancel := context.WithCancel(t.Context())
	var driving sync.WaitGroup
	defer driving.Wait()
	defer cancel()

	// Each round lets some runs go, and strikes as one of them is being paid.
	var ended atomic.Int64
	victims := s.random.Perm(3)
	for round, next := 0, 0; round < *soakFaults; round++ {
		paid, paying := s.shop.Count("/pay"), 0
		for ; next < (round+1)**soakRuns / *soakFaults; next++ {
			o := s.orders[orderID(next)]
			if o.answer == approval.Approve && !o.program {
				paying++
			}
			e2etest.Eventually(t, "room for a run", func() bool { return int64(next)-ended.Load() < soakAtOnce })
			driving.Go(func() { s.drive(ctx, t, o); ended.Add(1) })
		}
		target := paid + min(1+s.random.IntN(paying/2+1), paying)
		e2etest.Eventually(t, "a payment", func() bool { return s.shop.Count("/pay") >= target || ended.Load() == int64(next) })
		// The first three rounds take one kind each. Later ones take any set of them.
		kinds := 1 + s.random.IntN(7)
		if round < len(victims) {
			kinds = 1 << victims[round]
		}
		s.strike(t, kinds&1 != 0, kinds&2 != 0, kinds&4 != 0)
	}
	for done := ended.Load(); done < int64(*soakRuns); done = ended.Load() {
		e2etest.Eventually(t, fmt.Sprintf("any of the last %d runs to end", int64(*soakRuns)-done), func() bool { return ended.Load() > done })
	}
	s.audit(t)
	s.auditTips(t)
}

func orderID(i int) string { return fmt.Sprintf("order-%d", i) }

func newSoak(t *testing.T) *soak {
	s := &soak{cluster: clusterOn(t, newServer(t)), random: rand.New(rand.NewPCG(*soakSeed, 0)), orders: map[string]*order{}}
	answers := []approval.Answer{"", approval.Reject, approval.Approve, approval.Approve, approval.Approve, approval.Approve}
	for i := range *soakRuns {
		s.orders[orderID(i)] = &order{
			id: orderID(i), answer: answers[s.random.IntN(len(answers))], delay: time.Duration(s.random.IntN(800)) * time.Millisecond,
			program: i%4 == 0, timesOut: i%8 == 1,
		}
	}
	s.shop.Handle("/pay", func(w http.ResponseWriter, r *http.Request) {
		o := s.orders[r.URL.Query().Get("order")]
		if o.effects.Add(1); !o.granted.Load() {
			o.unearned.Add(1)
		}
		if time.Sleep(o.delay); o.timesOut {
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		_, _ = w.Write([]byte(`{"paid":true}`))
	})
	s.homes = []*e2etest.Home{s.first, s.peer(t), s.peer(t)}
	graph := strings.NewReplacer("$TIP", fmt.Sprint(soakTip), "$LIMIT", fmt.Sprint(tipLimit())).Replace(soakGraph)
	for _, h := range s.homes {
		h.Write(t, "graphs/transfer.sh", transfer)
		h.Write(t, "graphs/soak.yaml", graph)
		s.workers = append(s.workers, h.Worker(t, "graphs", "--log-level", "warn"))
	}
	ledger, err := home.Read(t.Context(), home.Options{Settings: home.Settings{Home: s.first.Path, Ledger: s.ledger}})
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = ledger.Close() })
	s.client, err = runs.New(t.Context(), runs.Options{Temporal: s.server.client, Namespace: namespace, TaskQueue: t.Name(), Home: ledger})
	e2etest.Must(t, err)
	return s
}

// strike kills with no warning, and restarts after an outage of up to a second.
func (s *soak) strike(t *testing.T, workers, server, postgres bool) {
	var killed []int
	if workers {
		killed = s.random.Perm(len(s.workers))[:1+s.random.IntN(len(s.workers))]
	}
	t.Logf("killing workers %v, Temporal %v, Postgres %v", killed, server, postgres)
	for _, i := range killed {
		s.workers[i].Kill()
	}
	if server {
		s.server.process.Kill()
	}
	if postgres {
		s.postgres.Kill()
	}
	time.Sleep(time.Duration(s.random.IntN(1000)) * time.Millisecond)
	if postgres {
		s.postgres.Restart()
	}
	if server {
		s.server.start(t)
	}
	for _, i := range killed {
		s.workers[i] = s.homes[i].Worker(t, "graphs", "--log-level", "warn")
	}
}

// drive plays the people of one run, who try again whenever a command fails.
func (s *soak) drive(ctx context.Context, t *testing.T, o *order) {
	var last error
	for !o.atRest() {
		if err := s.advance(ctx, o); ctx.Err() != nil {
			t.Errorf("%s never came to rest: it was last %q, and the last error was %v", o.id, o.end.Status, last)
			return
		} else if err != nil {
			last = err
			time.Sleep(250 * time.Millisecond)
		}
	}
}

func (o *order) atRest() bool {
	return o.end.Sealed || len(o.end.Pending) == 1 && (o.answer == "" || o.end.Pending[0].Kind == approval.KindOutcome)
}

func (s *soak) advance(ctx context.Context, o *order) (err error) {
	switch {
	case o.end.ID == "":
		input := record.Values{"order": jsonv.Encode(o.id), "program": jsonv.Encode(o.program)}
		_, _, err = s.client.Start(ctx, runs.Start{Graph: "soak", ID: o.id, As: "sam", Input: input})
	case len(o.end.Pending) == 1:
		o.granted.Store(o.answer == approval.Approve)
		err = s.client.Decide(ctx, approval.Decision{Request: o.end.Pending[0].ID, Answer: o.answer, By: "alice"}, sign.Options{})
	}
	if err != nil && !errors.Is(err, approval.ErrAlreadyResolved) {
		return err
	}
	view, err := s.client.WaitIdle(ctx, o.id)
	if err == nil {
		o.end = view
	}
	return err
}

// audit holds each run's end against what the shop saw, and verifies its capsule.
func (s *soak) audit(t *testing.T) {
	tally, payments := map[string]int{}, 0
	for _, o := range s.orders {
		end, effects := o.end.Status, int(o.effects.Load())+s.transfers(t, o)
		payments += effects
		if len(o.end.Pending) == 1 {
			end += record.Status(" for " + o.end.Pending[0].Kind)
		}
		tally[string(end)]++
		granted := len(o.end.Decisions) == 1 && o.end.Decisions[0].Answer == approval.Approve
		switch {
		case o.unearned.Load() > 0 || effects > 0 && !granted:
			t.Errorf("%s was paid without a grant; decisions: %+v", o.id, o.end.Decisions)
		case o.answer == "" && end == "waiting for tool",
			o.answer == approval.Reject && end == record.Rejected,
			o.answer == approval.Approve && end == record.Completed && effects == 1 && !o.timesOut,
			o.answer == approval.Approve && end == "waiting for outcome" && effects <= 1:
		default:
			t.Errorf("%s was answered %q, paid %d times, and is %s (error %q)", o.id, o.answer, effects, end, o.end.Error)
		}
		s.verify(t, o)
	}
	if tally[string(record.Completed)] == 0 {
		t.Error("no run completed")
	}
	t.Logf("seed %d, %d runs, %d rounds of faults, %d payments: %v", *soakSeed, *soakRuns, *soakFaults, payments, tally)
}

// auditTips holds what the shop was tipped against the limit. A tip that is sent again under its key is one tip.
func (s *soak) auditTips(t *testing.T) {
	tips := map[string]bool{}
	for _, c := range s.shop.Calls("/tip") {
		tips[c.Query.Get("order")+" "+c.Header.Get("Idempotency-Key")] = true
	}
	if len(tips)*soakTip > tipLimit() || len(tips) == 0 || len(tips) >= *soakRuns {
		t.Error("want some runs to tip and some not, within the limit")
	}
	t.Logf("%d of %d runs tipped %d unasked, under a limit of %d", len(tips), *soakRuns, soakTip, tipLimit())
}

// transfers counts what the program paid for an order, on any worker.
func (s *soak) transfers(t *testing.T, o *order) (n int) {
	for _, h := range s.homes {
		notes, _ := os.ReadFile(h.File("graphs/" + o.id + ".paid")) // there is none where it never ran
		if n += strings.Count(string(notes), "paid"); strings.Contains(string(notes), "orphan") {
			t.Errorf("the program of %s outlived its worker", o.id)
		}
	}
	return n
}

// verify checks a run's capsule, and that its pages are all there, once each.
func (s *soak) verify(t *testing.T, o *order) {
	l := s.client.Ledger()
	keys, err := l.Home.AttestorKeys(t.Context())
	e2etest.Must(t, err)
	capsule, err := l.Export(t.Context(), o.id, false)
	e2etest.Must(t, err)
	var file bytes.Buffer
	_, err = capsule.WriteTo(&file)
	e2etest.Must(t, err)
	found, err := audit.Capsule(&file, audit.Trust{Keys: keys})
	if e2etest.Must(t, err); !found.OK || (found.Verdict == audit.Verified) != o.end.Sealed {
		t.Errorf("the capsule of %s is %s: %v", o.id, found.Verdict, found.Mismatches)
	}
	want := jsonv.Encode([]string{"0 " + soakPage, "1 " + soakPage, "2 " + soakPage, "3 " + soakPage})
	if pages := l.Restorer(t.Context(), o.id, mask.Person).Value(o.end.Channels["pages"]); !bytes.Equal(pages, want) {
		t.Errorf("%s holds the pages %.100s", o.id, pages)
	}
}
