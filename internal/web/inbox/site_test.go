package inbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/ledger"
)

// site is an inbox on a real ledger and vault. The Machine plays its runs with no Temporal.
type site struct {
	*Server
	t         testing.TB
	home      *home.Home
	roster    *approval.Roster
	rosterErr error
	played    map[string]*simulate.Run
	// sent holds the decisions that left the inbox, as a worker reads them.
	sent []approval.Vote
	// meanwhile runs when a decision is on its way. An error stands for the worker's answer.
	meanwhile func() error
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newSite(t testing.TB, set home.Settings, roster string) *site {
	set.Home = t.TempDir()
	s := &site{t: t, home: must(home.Create(t.Context(), home.Options{Settings: set})), played: map[string]*simulate.Run{}}
	t.Cleanup(func() { _ = s.home.Close() })
	if roster != "" {
		s.setRoster(roster)
	}
	s.Server = s.serve(s.home)
	return s
}

func (s *site) setRoster(text string) { s.roster = must(approval.ParseRoster("roster", []byte(text))) }

func (s *site) serve(h *home.Home) *Server {
	server := must(start(Options{
		Home: h, Embedded: true, TemporalUI: "http://temporal.example/", Namespace: "default",
		Roster: func() (*approval.Roster, error) { return s.roster, s.rosterErr },
	}, s.deliver))
	s.t.Cleanup(func() { server.linger.seen.Store(nil); server.Close() })
	return server
}

func (s *site) deliver(_ context.Context, d approval.Decision, by sign.Options) error {
	if s.meanwhile != nil {
		if err := s.meanwhile(); err != nil {
			return err
		}
	}
	raw, err := sign.Make(d, sign.Options{Key: by.Key, Issuer: by.Issuer, Subject: by.Subject})
	if err != nil {
		return err
	}
	worker := must(ssh.NewPublicKey(must(s.home.Attestor()).PublicKey()))
	vote := must(must(sign.Parse(raw)).Verify(sign.Trust{Roster: s.roster, Workers: must(attest.ParseKeys(ssh.MarshalAuthorizedKey(worker)))}))
	s.sent = append(s.sent, vote)
	return s.cast(vote)
}

func (s *site) cast(v approval.Vote) error {
	id, _ := approval.RunOf(v.Request)
	refusal := must(s.played[id].Decide(v))
	s.carryOn(id)
	if refusal != nil {
		return &runs.Refused{Refusal: *refusal}
	}
	return nil
}

// create adds a run to the ledger.
func (s *site) create(id, by string) {
	must(s.home.Store.Create(s.t.Context(), ledger.Run{
		ID: id, Graph: "shop", StartedBy: by, Owner: "test", Status: string(record.Running), Started: time.Now(), Key: must(s.home.Keys.NewRunKey(id)),
	}))
}

// call is a run whose agent asks to pay, under an approval rule.
type call struct {
	id, by, rule string
	args         json.RawMessage
	result       record.Returned
	age          time.Duration
}

// ask plays a run that has been created as far as its request.
func (s *site) ask(c call) approval.Request {
	if c.result.Unknown == "" {
		c.result = simulate.Return(`"paid"`)
	}
	return s.play(`
name: shop
channels: {reply: {type: string}, passport: {type: string, noLog: true}}
models: {default: {provider: openai, model: m}}
tools: {pay: {description: Pay., input: {type: object, properties: {amount: {type: number}}}, exec: [pay], reveal: [personal, secrets], approval: `+c.rule+`}}
start: clerk
nodes: {clerk: {agent: {prompt: Settle the teapot ticket., tools: [pay], output: reply}}}`, c.age, simulate.Script{
		Run: c.id, StartedBy: c.by, Input: `{"passport": "` + passport + `"}`,
		Replies: map[string][]record.ModelReplied{"clerk": {simulate.Call("pay", string(c.args)), simulate.Say("All done.")}},
		Results: map[string][]record.Returned{"pay": {c.result}},
	})
}

// pay is a run, started by sam, that waits for leave to pay.
func (s *site) pay(id, rule, args string) approval.Request {
	s.create(id, "sam@example.com")
	return s.ask(call{id: id, by: "sam@example.com", rule: rule, args: []byte(args)})
}

func (s *site) play(source string, age time.Duration, script simulate.Script) approval.Request {
	script.Vault = must(s.home.Keys.Vault(s.home.Store, must(s.home.Store.Run(s.t.Context(), script.Run))))
	r := must(simulate.Start(must(graph.Parse("shop.yaml", []byte(source))), script))
	r.Now, s.played[script.Run] = time.Now().Add(-time.Minute-age).Truncate(time.Millisecond), r
	s.carryOn(script.Run)
	return r.Machine.Pending()[0]
}

// carryOn plays a run as far as it goes, and writes its new records as a worker would.
func (s *site) carryOn(id string) {
	ctx, r := s.t.Context(), s.played[id]
	if err := r.Play(); err != nil {
		s.t.Fatal(err)
	}
	head, b := attest.Head{Run: id}, ledger.Batch{Run: id, Owner: "test", Status: string(r.Machine.Status())}
	if stored := must(s.home.Store.Entries(ctx, id, ledger.EntryFilter{})); len(stored) > 0 {
		head = stored[len(stored)-1].Record.Head()
	}
	if must(s.home.Store.Run(ctx, id)).Sealed {
		return
	}
	add := func(at time.Time, kind string, labels map[string]string, data []byte) {
		content := attest.Content{Salt: rand.Text(), Data: string(data)}
		record := head.Append(at, kind, labels, content)
		if record.NeedsSignature() {
			must(0, must(s.home.Attestor()).Sign(&record))
		}
		b.Entries = append(b.Entries, ledger.Entry{Record: record, Content: content})
	}
	for _, e := range r.Records[head.Next:] {
		add(e.Time, string(e.Kind), e.Labels, e.Data)
		if e.Kind == record.KindRequestClosed {
			b.Closed = append(b.Closed, e.Request())
		}
	}
	if end := r.Result; end != nil {
		add(r.Now, attest.KindSeal, map[string]string{record.LabelStatus: string(end.Status)}, jsonv.Encode(attest.Seal{Status: string(end.Status), Error: end.Error}))
	}
	for _, q := range r.Machine.Pending() {
		b.Open = append(b.Open, ledger.Request{ID: q.ID, Opened: q.OpenedAt, Data: jsonv.Encode(q)})
	}
	must(0, s.home.Store.Append(ctx, b))
}

func (s *site) approve(q approval.Request, by string) {
	v := simulate.Approve(by)
	v.Request = q.ID
	must(0, s.cast(v))
}

func (s *site) wantSent(n int) {
	s.t.Helper()
	if len(s.sent) != n {
		s.t.Fatalf("%d decisions were sent, want %d: %+v", len(s.sent), n, s.sent)
	}
}

var errDown = errors.New("dial 10.1.2.3: refused")
