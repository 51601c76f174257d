package inbox

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

const passport = "X4471902"

// sensitive is a request whose arguments hold personal data, a secret and a noLog value.
func (s *site) sensitive() (q approval.Request, secret string) {
	s.create("r1", "sam")
	secret = rand.Text()
	args := map[string]json.RawMessage{
		"amount": []byte(`9007199254740993`), "body": []byte(`"one\ntwo"`),
		"db": jsonv.Encode("postgres://app:" + secret + "@db/shop"), "to": []byte(`"maya@example.com"`), "passport": jsonv.Encode(passport),
	}
	return s.ask(call{id: "r1", by: "sam", rule: "always", args: jsonv.Encode(args)}), secret
}

func TestSecretsNeverReachTheBrowser(t *testing.T) {
	s, b := byLink(t, "")
	q, secret := s.sensitive()
	for _, page := range []string{"", "/requests/" + q.ID, "/requests/" + q.ID + "/edit", "/runs/r1"} {
		b.get(page+"?reveal=1").want(200, "maya@example.com", "9007199254740993", "[HIDDEN_").without(secret, passport)
	}
	b.get("/requests/"+q.ID).want(200, `this page">[HIDDEN_`, "Settle the teapot ticket.")
	s.approve(q, "ann")
	b.get("/runs/r1/capsule?reveal=1").want(200).without(secret, passport, "maya@example.com")
}

func TestTextStaysText(t *testing.T) {
	s, b := byLink(t, "")
	const markup = `</textarea><img src=x>`
	q := s.pay("r1", "always", `{"`+markup+`":"`+markup+`","file":"a\u202egpj.exe\u0007","fake":"[HIDDEN_12345678]","n":"50","deep":["\u200b"]}`)
	b.post("/requests/"+q.ID, "decision", "reject", "by", markup, "reason", "").want(422).without("<img src=x")
	for _, page := range []string{"", "/requests/" + q.ID, "/requests/" + q.ID + "/edit", "/runs/r1"} {
		b.get(page).want(200, "&lt;img src=x", `\u202e`).without("<img src=x", "\u202e", "\a", "\u200b")
	}
	b.get("/requests/"+q.ID).want(200, `character">\u202e</mark>gpj.exe`, `<dd>[HIDDEN_12345678]</dd>`, `<dd class="json">&#34;50&#34;</dd>`)
	b.post("/requests/"+q.ID, "decision", "reject", "by", markup, "reason", markup).follow().want(200, "Rejected").without("<img src=x")
}

func TestALongArgumentIsShownWhole(t *testing.T) {
	s, b := byLink(t, "")
	long := strings.Repeat("tea and ", 20_000) + "the end"
	s.create("r1", "sam")
	b.get("/requests/"+s.ask(call{id: "r1", by: "sam", rule: "always", args: []byte(`{"text":` + string(jsonv.Encode(long)) + `}`)}).ID).want(200, long)
	if size := b.get("").want(200, "pay").Body.Len(); size > 10_000 {
		t.Errorf("the list takes %d bytes", size)
	}
}

func TestDecidingByLink(t *testing.T) {
	s, b := byLink(t, "")
	page := "/requests/" + s.pay("r1", "{expires: 24h}", `{"amount":80}`).ID
	b.get(page).want(200, "23 h left", `id="by"`)
	b.post(page, "decision", "approve", "reason", "kept").want(422, "Your name is empty", "kept</textarea>")
	b.post(page, "decision", "approve", "by", "a\u202eb").want(422, "invisible character")
	b.post(page, "decision", "reject", "by", "ann", "reason", " ").want(422, "Say why", `value="ann"`)
	b.post(page, "decision", "maybe", "by", "ann").want(409, `id="problem"`)
	s.wantSent(0)
	b.post(page, "decision", "approve", "by", "Sam@example.com").want(409, "started this run", `id="refusals"`)
	b.post(page, "decision", "reject", "by", " ann ", "reason", "too\r\nmuch").follow().want(200, "Rejected", "too\nmuch").without(`id="decide"`)
	if v := s.sent[1]; v.By != "ann" || v.Assurance != approval.Asserted || v.Proof != "" {
		t.Errorf("the worker read %+v", v)
	}
	b.send("GET", s.Entry(), "").want(303)
	b.get("/requests/"+s.pay("r2", "always", `{}`).ID).want(200, `value="ann"`, "no arguments")
}

func TestARosterGetsTheCommand(t *testing.T) {
	s, b := byLink(t, people)
	q := s.pay("r1", "{role: finance}", `{"amount":80}`)
	b.get("").want(200, q.ID)
	b.get("/requests/"+q.ID).want(200, "starter approve "+q.ID+" --as you@example.com --key").without(`id="decide"`, `id="edit"`)
	b.get("/requests/" + q.ID + "/edit").want(303)
	b.post("/requests/"+q.ID, "decision", "approve", "by", "kim@example.com").want(403, "demands a signature")
	b.post("/requests/"+q.ID+"/edit", "arg-0", "1", "by", "kim@example.com").want(403, "demands a signature")
	s.wantSent(0)
}

func TestALostRaceSaysSo(t *testing.T) {
	s, b := byLink(t, "")
	q := s.pay("r1", "always", `{"amount":80}`)
	s.meanwhile = func() error { s.meanwhile = nil; s.approve(q, "bob"); return nil }
	for range 2 { // on the way, and then long after
		b.post("/requests/"+q.ID, "decision", "reject", "by", "ann", "reason", "my words").want(409, "not taken: bob decided first", "Approved", "my words")
	}
	b.post("/requests/"+q.ID+"/edit", "arg-0", "5", "by", "ann").want(409, "bob decided first")
	b.post("/requests/"+q.ID, "decision", "approve", "by", "bob").follow().want(200).without("not taken")
	s.wantSent(1)
}

func TestAnUnconfirmedDecisionIsNotCalledRefused(t *testing.T) {
	s, b := byLink(t, "")
	s.meanwhile = func() error { return errDown }
	b.post("/requests/"+s.pay("r1", "always", `{}`).ID, "decision", "approve", "by", "ann", "reason", "kept").
		want(503, "may yet be taken", "kept</textarea>").without(errDown.Error())
	s.meanwhile = func() error { return home.ErrDiskFull }
	b.post("/requests/"+s.pay("r2", "always", `{}`).ID, "decision", "approve", "by", "ann").want(503, "disk is full").without("No worker")
}

func TestPastTheDeadline(t *testing.T) {
	s, b := byLink(t, "")
	s.create("r1", "sam")
	q := s.ask(call{id: "r1", by: "sam", rule: "{expires: 1h}", args: []byte(`{}`), age: 2 * time.Hour})
	b.get("").want(200, "Nothing is waiting")
	b.get("/requests/"+q.ID).want(200, "Expired").without(`id="decide"`)
	b.post("/requests/"+q.ID, "decision", "approve", "by", "ann").want(409, "after the deadline")
	s.wantSent(0)
}

func TestAGateThatIsWithdrawn(t *testing.T) {
	s, b := byLink(t, "")
	s.create("r1", "sam")
	q := s.play("name: shop\nstart: g\nnodes: {g: {gate: {subject: 'Send <this> reply?'}}}", 0, simulate.Script{Run: "r1", Input: "{}"})
	b.get("").want(200, "Send &lt;this&gt; reply?")
	b.get("/requests/"+q.ID).want(200, "Send &lt;this&gt; reply?", `id="approve"`).without(`id="edit"`)
	b.post("/requests/"+q.ID+"/edit", "added", `{"a":1}`, "by", "ann").want(404)
	must(0, s.played["r1"].Cancel())
	s.carryOn("r1")
	b.post("/requests/"+q.ID, "decision", "approve", "by", "ann").want(409, "Withdrawn", "no longer asks")
	for _, id := range []string{"r1.9." + strings.Repeat("0", 32), "r2.1." + strings.Repeat("0", 32), "r1", "%00"} {
		b.get("/requests/" + id).want(404)
	}
}

func TestSettlingAnOutcome(t *testing.T) {
	s, b := byLink(t, "")
	s.create("r1", "sam")
	page := "/requests/" + s.ask(call{id: "r1", by: "sam", rule: "never", args: []byte(`{"amount":80}`), result: record.Returned{Unknown: "the worker died"}}).ID
	b.get(page).want(200, "take effect?", "the worker died", `id="not-happened"`).without("Did the call of", `id="approve"`, `id="edit"`)
	b.post(page, "decision", "happened", "by", "ann", "result", "{oops").want(422, "must be JSON", "{oops</textarea>")
	b.post(page, "decision", "not-happened", "by", "ann", "result", "1").want(422, "returned nothing")
	b.post(page, "decision", "happened", "by", "ann", "result", `{"id": 9007199254740993}`).follow().want(200, "Settled", "Said it happened")
	if got := string(s.sent[0].Result); got != `{"id":9007199254740993}` {
		t.Errorf("the result is %s", got)
	}
}

func TestAnApprovalThatNoLongerCounts(t *testing.T) {
	s, b := byLink(t, "")
	q := s.pay("r1", "{quorum: 2}", `{}`)
	s.approve(q, "bob")
	live := b.get("/requests/"+q.ID).want(200, "1 of 2 approvals")
	_, seen, _ := strings.Cut(live.Body.String(), `data-version="`)
	seen, _, _ = strings.Cut(seen, `"`)
	must(0, s.played["r1"].Apply(record.KindPolicyRead, record.PolicyRead{Request: q.ID, Rule: approval.Rule{Quorum: 3}}))
	s.carryOn("r1")
	b.get("/requests/"+q.ID, versionHeader, seen).want(200, "0 of 3 approvals", "no longer counts")
}

func TestAPollCostsLittleWhileNothingChanges(t *testing.T) {
	s, b := byLink(t, "")
	page := "/requests/" + s.pay("r1", "always", `{}`).ID
	poll := func() int { return b.get(page, versionHeader, version(must(s.ledger.Run(t.Context(), "r1")))).Code }
	// The version also moves with the clock, which cannot come between both.
	if first, second := poll(), poll(); first != 204 && second != 204 {
		t.Errorf("polls got %d and %d", first, second)
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "under a minute", 119 * time.Second: "1 min", time.Hour: "1 h", 61 * time.Minute: "1 h 1 min",
		24*time.Hour - time.Second: "23 h", 71 * time.Hour: "2 days",
	} {
		if got := span(d); got != want {
			t.Errorf("%v is %q, want %q", d, got, want)
		}
	}
}

func TestThePageTellsWhatCameOfADecision(t *testing.T) {
	s, b := byLink(t, "")
	s.create("r1", "sam")
	q := s.ask(call{id: "r1", by: "sam", rule: "always", args: []byte(`{}`), result: record.Returned{Unknown: "the line went dead"}})
	lost := b.post("/requests/"+q.ID, "decision", "approve", "by", "ann").follow().want(200, "its outcome is unknown", "the line went dead")
	again := b.post("/requests/"+lost.rows()[0], "decision", "not-happened", "by", "ann").follow().want(200, "Your decision counted. Settled.", "said that it did not happen")
	b.get("/requests/"+again.rows()[0]).want(200, "Allow this call").without("Your decision counted")
}

func TestARemovedApproverStopsCountingAtOnce(t *testing.T) {
	s, idp := withSignIn(t)
	q, kim := s.pay("r1", "{role: finance, quorum: 2}", `{}`), s.as(idp, "kim@example.com")
	s.as(idp, "bob@example.com").post("/requests/"+q.ID, "decision", "approve").want(303)
	kim.get("").want(200, "1 of 2 approvals")
	s.setRoster(strings.Replace(people, "bob@", "rob@", 1))
	kim.get("").want(200, "0 of 2 approvals")
	kim.get("/requests/"+q.ID).want(200, "0 of 2 approvals", "no longer counts")
}

func TestAnEscalationIsToldBeforeAndAfterItsTime(t *testing.T) {
	s, b := byLink(t, "")
	for id, age := range map[string]time.Duration{"fresh": 0, "old": 5 * time.Hour} {
		s.create(id, "sam")
		q := s.ask(call{id: id, by: "sam", rule: "{role: finance, why: It is large., escalate: {after: 4h, role: board}}", args: []byte(`{}`), age: age})
		b.get("/requests/"+q.ID).want(200, "It is large.", map[string]string{"fresh": "UTC, <b>board</b> can decide too", "old": "<b>board</b> can now decide too"}[id])
	}
	if list := b.get("").Body.String(); strings.Count(list, ">escalated<") != 1 {
		t.Errorf("got %s", list)
	}
}
