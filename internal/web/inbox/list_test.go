package inbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/ledger"
)

// flood opens n requests, of which each nth needs the role finance, and returns those.
func (s *site) flood(n, nth int) (finance []string) {
	s.create("flood", "sam")
	head, content := attest.Head{Run: "flood"}, attest.Content{Salt: rand.Text(), Data: "{}"}
	b := ledger.Batch{Run: "flood", Owner: "test", Entries: []ledger.Entry{{Record: head.Append(time.Now(), "note", nil, content), Content: content}}}
	for i := 1; i <= n; i++ {
		q := approval.Request{Run: "flood", Call: i, Kind: approval.KindTool, Tool: "pay", Args: []byte(`{"amount":80}`), Role: "legal", OpenedAt: time.Unix(int64(i), 0)}
		if q.ID = q.Identify(""); i%nth == 0 {
			q.Role, finance = "finance", append(finance, q.ID)
		}
		b.Open = append(b.Open, ledger.Request{ID: q.ID, Opened: q.OpenedAt, Data: jsonv.Encode(q)})
	}
	must(0, s.home.Store.Append(s.t.Context(), b))
	return finance
}

// pages follows a list to its end.
func (b *browser) pages(first string) (ids []string) {
	for r := b.get(first); ; r = b.open(r.link("next")) {
		rows := r.want(200).rows()
		if len(rows) == 0 || len(rows) > pageSize {
			b.t.Fatalf("a page has %d rows", len(rows))
		}
		if ids = append(ids, rows...); !strings.Contains(r.Body.String(), `id="next"`) {
			return ids
		}
	}
}

func TestWaitingIsPagedOldestFirst(t *testing.T) {
	s, idp := withSignIn(t)
	want, kim := s.flood(7*3*pageSize, 7), s.as(idp, "kim@example.com")
	if got := kim.pages(""); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
	if got := kim.pages("/?show=all"); len(got) != 7*len(want) {
		t.Errorf("all has %d", len(got))
	}
	kim.get("/?after=%00").want(404)
}

func BenchmarkWaiting(b *testing.B) {
	for name, nth := range map[string]int{"all of 10000": 1, "the last of 10000": 10_000} {
		b.Run(name, func(b *testing.B) {
			s, idp := withSignIn(b)
			first, kim := s.flood(10_000, nth)[0], s.as(idp, "kim@example.com")
			for b.Loop() {
				kim.get("").want(200, first)
			}
		})
	}
}

func TestRunsAreSearchedAndPaged(t *testing.T) {
	s, b := byLink(t, "")
	b.get("/runs").want(200, "No runs yet")
	var want []string
	for i := range 2*pageSize + 6 {
		id := fmt.Sprintf("run-%02d", i)
		if s.create(id, []string{"a&b", "other"}[i%2]); i%2 == 0 {
			want = slices.Insert(want, 0, id)
		}
	}
	if got := b.pages("/runs?q=A%26B&status=running"); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
	for _, query := range []string{"status=failed", "q=%25", "q=%00", "q=%22%3E%3Cb%3E"} {
		b.get("/runs?"+query).want(200, "No run matches").without(`"><b>`)
	}
	b.get("/runs?after=none").want(404)
	b.get("/runs/none").want(404)
	b.get("/runs/run-00").want(200, "no records yet").without(`id="capsule"`)
}

func TestARunThroughItsLife(t *testing.T) {
	s, b := byLink(t, "")
	q, key := s.pay("r1", "always", `{"order":"ORD-8830"}`), must(s.home.Attestor())
	capsule := func() *attest.Evidence {
		r := b.get("/runs/r1/capsule").want(200)
		if got := r.Header().Get("Content-Disposition"); got != "attachment; filename=r1.capsule.json" {
			t.Errorf("the capsule comes as %s", got)
		}
		return must(attest.Open(r.Body, key.PublicKey()))
	}
	b.get("/runs/r1").want(200, "Not sealed yet", q.ID, "<svg", "http://temporal.example/namespaces/default/workflows/r1", "data-version")
	if capsule().Sealed {
		t.Error("an open run's capsule is sealed")
	}
	s.approve(q, "ann")
	b.get("/runs/r1").want(200, "Sealed and verified", "All done.", "Made, approved by ann")

	records := capsule().Records
	head := records[len(records)-1].Head()
	tombstone := head.Append(time.Now(), attest.KindErased, nil, attest.Content{Salt: rand.Text(), Data: "{}"})
	must(0, key.Sign(&tombstone))
	must(0, s.home.Store.Erase(t.Context(), tombstone))
	b.get("/runs/r1").want(200, "Erased").without("ORD-8830", "Sealed and verified")
	b.get("/runs").want(200, ">erased<")
	b.get("/requests/"+q.ID).want(410, "was erased")
	if !capsule().Erased {
		t.Error("an erased run's capsule does not say so")
	}
}

// altered is a ledger in which someone has changed an amount.
type altered struct{ ledger.Store }

func (a altered) Entries(ctx context.Context, run string, f ledger.EntryFilter) ([]ledger.Entry, error) {
	entries, err := a.Store.Entries(ctx, run, f)
	for i := range entries {
		entries[i].Content.Data = strings.ReplaceAll(entries[i].Content.Data, "8000", "8")
	}
	return entries, err
}

func TestADamagedRunCannotBeDecided(t *testing.T) {
	s, b := byLink(t, "")
	q := s.pay("r1", "always", `{"amount":8000}`)
	s.home.Store = altered{s.home.Store}
	b.get("/runs/r1").want(200, "Not verified", "was changed").without(`id="timeline"`, `id="capsule"`)
	b.get("/runs/r1/capsule").want(409)
	b.post("/requests/"+q.ID, "decision", "approve", "by", "ann").want(409, "do not verify")
	s.wantSent(0)
}

// relisted is a ledger in which someone has changed who started a run.
type relisted struct{ ledger.Store }

func (l relisted) Run(ctx context.Context, id string) (ledger.Run, error) {
	row, err := l.Store.Run(ctx, id)
	row.StartedBy = "mallory"
	return row, err
}

// shortened is one that has lost every record but the first.
type shortened struct{ ledger.Store }

func (l shortened) Entries(ctx context.Context, run string, f ledger.EntryFilter) ([]ledger.Entry, error) {
	entries, err := l.Store.Entries(ctx, run, f)
	return entries[:min(len(entries), 1)], err
}

func TestASealedRunsPageAgreesWithTheAudit(t *testing.T) {
	s, b := byLink(t, "")
	s.approve(s.pay("r1", "always", `{"amount":80}`), "ann")
	b.get("/runs/r1").want(200, "Sealed and verified")
	for _, damaged := range []ledger.Store{relisted{s.home.Store}, shortened{s.home.Store}} {
		s.home.Store = damaged
		b.get("/runs/r1").want(200, "Not verified").without(`id="timeline"`, `id="capsule"`)
	}
	b.get("/runs/r1/capsule").want(409)
}

func TestWorkingThroughAListKeepsThePlace(t *testing.T) {
	s, b := byLink(t, "")
	var ids []string
	for i := range 60 {
		id := fmt.Sprintf("r%02d", i)
		s.create(id, "sam")
		ids = append(ids, s.ask(call{id: id, by: "sam", rule: "always", args: []byte(`{}`), age: time.Duration(60-i) * time.Minute}).ID)
	}
	second := b.open(b.get("/?show=all").want(200, "1 to 25 of 60").link("next")).want(200, "26 to 50 of 60", ids[39]+"?show=all")
	b.open(second.link("previous")).want(200, "1 to 25 of 60").without(`id="previous"`)

	done := b.post("/requests/"+ids[39]+"?show=all", "decision", "approve", "by", "ann").follow().want(200, "Your decision counted", "The call was made.", " autofocus>Next request")
	if got := b.open(done.link("next-request")).location(); !strings.HasSuffix(got, ids[40]+"?show=all") {
		t.Errorf("the next request is at %s", got)
	}
	b.open(done.link("onward")).want(200, "26 to 50 of 59", ids[40]+`?show=all" autofocus`)
	if got := b.get("/requests/" + ids[59] + "/next").location(); !strings.HasSuffix(got, ids[0]) {
		t.Errorf("after the last comes %s", got)
	}
}

func TestRunsAreFoundByWordsInAnyCaseAndByPeriod(t *testing.T) {
	s, b := byLink(t, "")
	for id, by := range map[string]string{"publish-1": "Éva Kovács", "publish-2": "bob", "draft-1": "bob", "draft-2": "E\u0301VA"} {
		s.create(id, by)
	}
	today := time.Now().UTC()
	for query, want := range map[string]string{
		"q=%C3%A9va": "draft-2 publish-1", "q=publish+BOB": "publish-2", "q=bob&graph=shop": "draft-1 publish-2", "graph=sho": "", "graph=%00": "",
		"q=bob&until=" + today.Format(time.DateOnly): "draft-1 publish-2", "since=" + today.AddDate(0, 0, 1).Format(time.DateOnly): "",
	} {
		if got := strings.Join(slices.Sorted(slices.Values(b.get("/runs?"+query).want(200).rows())), " "); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	b.get("/runs?since=31/01/2026").want(422, "is no date")
}

func TestAllOfALongTextCanBeReadWhileItsRunWaits(t *testing.T) {
	s, b := byLink(t, "")
	s.create("r1", "sam")
	q := s.play("{name: shop, channels: {text: {type: string}}, start: g, nodes: {g: {gate: {subject: Go}}}}", 0,
		simulate.Script{Run: "r1", Input: `{"text": "` + strings.Repeat("and so on ", 20_000) + `the very end"}`})
	b.get("/requests/"+q.ID).want(200, `/runs/r1/records/0">Read all of it`).without("the very end")
	b.get("/runs/r1/records/0").want(200, "the very end")
	b.get("/runs/r1/records/99").want(404)
}
