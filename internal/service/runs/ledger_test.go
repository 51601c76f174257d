package runs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/ledger"
)

var ctx = context.Background()

const mail, pin, secret = "ada@shop.example", "qwxyz", "ghp_" + "k3Vq8ZrT1mXw5LbN7cYd2HfJ9sPa4GuE6oRi"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newLedger has three runs, oldest first: done, which has ended, waiting, and late, whose request has expired.
func newLedger(t *testing.T) runs.Ledger {
	h := newHome(t)
	for i, c := range []struct {
		id, gate string
		votes    []approval.Vote
	}{{"done", "", []approval.Vote{simulate.Approve("alice")}}, {id: "waiting"}, {id: "late", gate: "expires: 1s"}} {
		def := must(graph.Parse("g.yaml", []byte(`
name: g
channels: {to: {type: string}, pin: {type: string, noLog: true}, token: {type: string}, n: {type: integer}}
start: count
nodes:
  count: {set: {n: 7}, next: ask}
  ask: {gate: {subject: "Write to {{ to }}?", `+c.gate+`}}`)))
		store(h, def, simulate.Epoch.Add(time.Duration(i)*time.Minute), simulate.Script{
			Run: c.id, Input: fmt.Sprintf(`{"to":%q,"pin":%q,"token":%q}`, mail, pin, secret), Decisions: map[string][]approval.Vote{"ask": c.votes},
		})
	}
	return runs.Ledger{Home: h}
}

func newHome(t testing.TB) *home.Home {
	h := must(home.Create(ctx, home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// store plays a run, and writes it as a worker would.
func store(h *home.Home, def *graph.Definition, at time.Time, script simulate.Script) {
	row := must(h.Store.Create(ctx, ledger.Run{
		ID: script.Run, Graph: def.Name, StartedBy: "sam", Owner: "worker", Status: string(record.Running), Key: must(h.Keys.NewRunKey(script.Run)), Started: at,
	}))
	script.Vault, script.At = must(h.Keys.Vault(h.Store, row)), at
	run := must(simulate.Play(def, script))
	batch, capsule, head := ledger.Batch{Run: row.ID, Owner: row.Owner, Status: string(run.Machine.Status())}, must(run.Capsule(false)), attest.Head{Run: row.ID}
	var state runstate.Run
	for _, r := range capsule.Records {
		link := head.Append(r.At(), r.Kind, r.Labels, capsule.Contents[r.Content])
		if link.NeedsSignature() {
			must(0, must(h.Attestor()).Sign(&link))
		}
		if call, ok := must(state.Take(record.Of(link, capsule.Contents[r.Content]))).Content.(record.ToolCall); ok {
			must(h.Store.Claim(ctx, ledger.Batch{Run: row.ID, Owner: row.Owner}, call.Call))
		}
		batch.Entries = append(batch.Entries, ledger.Entry{Record: link, Content: capsule.Contents[r.Content]})
	}
	for _, q := range run.Machine.Pending() {
		batch.Open = append(batch.Open, ledger.Request{ID: q.ID, Opened: q.OpenedAt, Data: jsonv.Encode(q)})
	}
	batch.Index = state.Index().Stored()
	must(0, h.Store.Append(ctx, batch))
}

// shown lists the sensitive values that some bytes hold.
func shown(data []byte) (values string) {
	for _, value := range []string{mail, pin, secret} {
		if bytes.Contains(data, []byte(value)) {
			values += value
		}
	}
	return values
}

func TestView(t *testing.T) {
	l := newLedger(t)
	for id, want := range map[string]string{"done": "completed 7 0 1", "waiting": "waiting 7 1 0", "late": "waiting 7 0 0"} {
		v := must(l.View(ctx, id))
		if got := fmt.Sprintf("%s %s %d %d", v.Status, v.Channels["n"], len(v.Pending), len(v.Decisions)); got != want || shown(jsonv.Encode(v)) != "" {
			t.Errorf("%s: the status, n, requests and decisions are %q, want %q, all masked: %s", id, got, want, jsonv.Encode(v))
		}
	}
	if _, err := l.View(ctx, "other"); !errors.Is(err, wire.ErrUnknownRun) {
		t.Errorf("an unknown run gave %v", err)
	}
}

func TestList(t *testing.T) {
	l := newLedger(t)
	for _, c := range []struct {
		filter ledger.RunFilter
		limit  int
		want   string // a ! for each expired request
	}{
		{want: "late! waiting done"},
		{ledger.RunFilter{Limit: 1}, 3, "late! waiting done"},
		{ledger.RunFilter{Limit: 1}, 2, "late! waiting …"},
		{ledger.RunFilter{Status: "completed"}, 0, "done"},
	} {
		listed, more, err := runs.List(ctx, l, c.filter, c.limit)
		var got []string
		for _, s := range listed {
			got = append(got, s.ID+strings.Repeat("!", len(s.Expired)))
		}
		if more {
			got = append(got, "…")
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v (%v)", c, got, err)
		}
	}
	if pending := must(runs.Pending(ctx, l, "")); len(pending) != 1 || pending[0].Run != "waiting" {
		t.Errorf("pending: %+v", pending)
	}
}

// export gives a run's evidence as an auditor opens it, and the sensitive values in its file.
func export(l runs.Ledger, id string, reveal bool) (*attest.Evidence, string) {
	var file bytes.Buffer
	must(must(l.Export(ctx, id, reveal)).WriteTo(&file))
	values := shown(file.Bytes())
	return must(attest.Open(&file, must(l.Home.Attestor()).PublicKey())), values
}

func TestExport(t *testing.T) {
	l := newLedger(t)
	for _, c := range []struct {
		id, shows string
		reveal    bool
	}{{id: "done"}, {id: "waiting"}, {"done", mail + pin, true}} {
		if e, values := export(l, c.id, c.reveal); e.Sealed != (c.id == "done") || values != c.shows {
			t.Errorf("%+v: sealed is %t, and the file shows %q", c, e.Sealed, values)
		}
	}
	if _, err := l.Export(ctx, "waiting", true); err == nil {
		t.Error("an open run disclosed its values")
	}
	if _, err := l.Evidence(ctx, "done", simulate.Attestor().PublicKey()); !runs.Damaged(err) {
		t.Errorf("under another key: %v", err)
	}
	l.Home.Store = endless{l.Home.Store}
	if _, err := l.Export(ctx, "done", false); !runs.Damaged(err) {
		t.Errorf("with no last record: %v", err)
	}
}

// endless is a ledger that has lost each run's last record.
type endless struct{ ledger.Store }

func (s endless) Entries(ctx context.Context, run string, f ledger.EntryFilter) ([]ledger.Entry, error) {
	entries, err := s.Store.Entries(ctx, run, f)
	return entries[:len(entries)-1], err
}

func TestErase(t *testing.T) {
	l := newLedger(t)
	before := must(l.View(ctx, "done"))
	for range 2 {
		must(l.Erase(ctx, "done", "dpo"))
	}
	if e, values := export(l, "done", true); !e.Erased || int64(len(e.Records)) != before.Records+1 || values != "" {
		t.Errorf("erased is %t, with %d records after %d, and the file shows %q", e.Erased, len(e.Records), before.Records, values)
	}
	if r := l.Restorer(ctx, "done", mask.Worker); shown(jsonv.Encode(r.View(before))) != "" || r.Err() == nil {
		t.Errorf("an erased run's values came back, or no error did: %v", r.Err())
	}
	if _, err := l.Erase(ctx, "waiting", "dpo"); err == nil {
		t.Error("an open run was erased")
	}
}

func TestRestorer(t *testing.T) {
	l := newLedger(t)
	v := must(l.View(ctx, "waiting"))
	for to, want := range map[mask.Destination]string{mask.Stranger: "", mask.Person: mail, mask.Revealing: mail + pin, mask.Program: mail + pin + secret} {
		r := l.Restorer(ctx, "waiting", to)
		got := r.View(v)
		if shown(jsonv.Encode(got)) != want || strings.Contains(got.Pending[0].Subject, mail) != (want != "") || r.Err() != nil {
			t.Errorf("destination %b gets %s (%v), want %q", to, jsonv.Encode(got), r.Err(), want)
		}
	}
	l.Home.Keys = nil
	if r := l.Restorer(ctx, "waiting", mask.Program); shown(jsonv.Encode(r.View(v))) != "" || r.Err() != nil {
		t.Errorf("with no data key the view is not left masked, or the error is %v", r.Err())
	}
}
