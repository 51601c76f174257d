package safety

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const apiGraph = `
name: NAME
channels:
  note: {type: string, default: ""}
  pin: {type: string, default: "", noLog: true}
  count: {type: any, default: 0}
  said: {type: string}
tools:
  look: {http: {method: GET, url: "${SHOP_URL}/look/{{ args.run }}"}, approval: never}
  pay: {http: {method: POST, url: "${SHOP_URL}/pay/{{ args.run }}"}}
start: look
nodes:
  look: {tool: {name: look, args: {run: "{{ run.id }}"}}, next: ask}
  ask: {ask: {prompt: "Is this right? {{ note }}", output: said}, next: pay}
  pay: {tool: {name: pay, args: {run: "{{ run.id }}", pin: "{{ pin }}"}}}
`

type apiSite struct {
	*e2etest.Home
	worker *e2etest.Worker
	shop   *e2etest.Tools
}

func newAPISite(t testing.TB, env ...string) apiSite {
	s := apiSite{Home: e2etest.NewHome(t, env...), shop: e2etest.NewTools(t)}
	s.Setenv("SHOP_URL", s.shop.URL)
	for _, name := range []string{"till", "other"} {
		s.Write(t, "graphs/"+name+".yaml", strings.Replace(apiGraph, "NAME", name, 1))
	}
	s.Write(t, "graphs/door.yaml", "name: door\ntools:\n  look: {http: {method: GET, url: \"${SHOP_URL}/look\"}}\nstart: s\nnodes:\n  s: {serve: {tools: [look]}}\n")
	s.Write(t, "graphs/mute.yaml", "name: mute\nmcp: {gone: {command: [\"false\"]}}\nstart: s\nnodes:\n  s: {tool: {name: gone.any}}\n")
	s.Write(t, "graphs/sum.yaml", `{name: sum, start: pay, nodes: {pay: {tool: {name: pay}}},
  tools: {pay: {http: {method: POST, url: "${SHOP_URL}/sum"}, approval: [{total: {over: 2}}]}}}`)
	s.worker = s.Worker(t, "graphs")
	return s
}

var sharedAPI = e2etest.Shared(func(t testing.TB) apiSite { return newAPISite(t) })

func tillStart(run, pin string) string {
	return fmt.Sprintf(`{"graph":"till","id":%q,"input":{"pin":%q}}`, run, pin)
}

func toQuestion(t *testing.T, api e2etest.API, run string) (request string) {
	t.Helper()
	return api.Do(t, "POST /v1/runs?wait=2m", tillStart(run, "4711")).Want(t, 201).View(t).Request(t).ID
}

func TestATokenGetsPersonalDataAndNoSecret(t *testing.T) {
	t.Parallel()
	s, email, password, pin := sharedAPI(t), "ada.lovelace@example.org", rand.Text()+"9", rand.Text()
	api := s.Token(t, s.worker, "reader")
	start := fmt.Sprintf(`{"graph":"till","id":"read","input":{"note":"Write to %s, password: %s and I pasted %s here","pin":%q,"count":12345678901234567891}}`, email, password, api.Token, pin)
	started := api.Do(t, "POST /v1/runs?wait=2m", "\uFEFF"+start).Want(t, 201, email, "12345678901234567891")
	if shown := s.Starter(t, "show", "read", "--json").Want(t, 0).Stdout; shown != started.Stdout {
		t.Errorf("starter show gives\n%s\nand the API\n%s", shown, started.Stdout)
	}
	got := started.Stdout + api.Do(t, "GET /v1/requests", "").Want(t, 200, email).Stdout
	got += api.Do(t, "POST /v1/requests/"+started.View(t).Request(t).ID+"?wait=2m", `{"answer":"yes"}`).Want(t, 200, `"tool":"pay"`).Stdout
	got += api.Do(t, "POST /v1/runs/read/cancel", "").Want(t, 200, `"cancelled"`).Stdout
	events := api.Do(t, "GET /v1/runs/read/events", "").Want(t, 200, email, `"assurance":"authenticated"`).Stdout
	capsule := api.Do(t, "GET /v1/runs/read/capsule", "").Want(t, 200).Stdout
	if got += events + capsule; strings.Contains(got, password) || strings.Contains(got, pin) || strings.Contains(got, api.Token) || strings.Contains(capsule, email) {
		t.Errorf("a value got out:\n%s", got)
	}

	api.Header = map[string]string{"Last-Event-ID": "2"}
	if _, rest, _ := strings.Cut(events, "id: 3\n"); api.Do(t, "GET /v1/runs/read/events", "").Stdout != "retry: 1000\n\nid: 3\n"+rest {
		t.Error("a stream that was resumed is not the rest of the whole one")
	}
	api.Header["Last-Event-ID"] = fmt.Sprint(strings.Count(events, "\nid: ") - 1)
	api.Do(t, "GET /v1/runs/read/events", "").Want(t, 204)
	api.Header["Last-Event-ID"] = "last"
	api.Do(t, "GET /v1/runs/read/events", "").Want(t, 422)
}

func TestATokenSeesOnlyItsOwnRuns(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	own, other := s.Token(t, s.worker, "own"), s.Token(t, s.worker, "neighbour")
	all, narrow := s.Token(t, s.worker, "overseer", "--all"), s.Token(t, s.worker, "narrow", "--all", "--graph", "other")
	theirs := map[string]string{
		"theirs":   toQuestion(t, other, "theirs"),
		"namesake": s.Starter(t, "run", "till", "--id", "namesake", "--as", "own", "--set", "pin=4711", "--no-wait", "--json").Want(t, 3).View(t).Request(t).ID,
	}
	mine := toQuestion(t, own, "mine")
	toQuestion(t, own, "mine-too")
	none := own.Do(t, "GET /v1/runs/nobodys", "").Want(t, 404).Stdout
	for run, request := range theirs {
		for _, call := range [][2]string{
			{"GET /v1/runs/" + run}, {"GET /v1/runs/" + run + "/events"}, {"GET /v1/runs/" + run + "/capsule"},
			{"POST /v1/runs/" + run + "/cancel"}, {"POST /v1/runs/" + run + "/retry"},
			{"GET /v1/runs?after=" + run}, {"GET /v1/requests?run=" + run}, {"GET /v1/requests?after=" + request},
			{"POST /v1/requests/" + request, `{"answer":"yes"}`},
			{"POST /v1/runs", tillStart(run, "4711")}, {"POST /v1/runs", tillStart(run, "4712")},
			{"POST /v1/runs/mine/retry", `{"id":"` + run + `"}`},
		} {
			own.Do(t, call[0], call[1]).Want(t, 404, none)
		}
		all.Do(t, "GET /v1/runs/"+run, "").Want(t, 200, request)
		narrow.Do(t, "GET /v1/runs/"+run, "").Want(t, 404, none)
		all.Do(t, "POST /v1/runs", tillStart(run, "4711")).Want(t, 409, all.Do(t, "POST /v1/runs", tillStart(run, "4712")).Stdout)
	}
	list := func(api e2etest.API, route string) (runs string) {
		var items []struct{ Run string }
		api.Do(t, route, "").Want(t, 200).JSON(t, &items)
		return fmt.Sprint(items)
	}
	for route, want := range map[string]string{
		"GET /v1/runs": "[{mine-too} {mine}]", "GET /v1/runs?limit=1": "[{mine-too}]", "GET /v1/runs?after=mine-too": "[{mine}]", "GET /v1/runs?status=failed": "[]",
		"GET /v1/requests": "[{mine} {mine-too}]", "GET /v1/requests?after=" + mine: "[{mine-too}]", "GET /v1/requests?limit=1": "[{mine}]",
	} {
		if got := list(own, route); got != want {
			t.Errorf("%s lists %s, want %s", route, got, want)
		}
	}
	if got := list(narrow, "GET /v1/runs") + list(narrow, "GET /v1/requests"); got != "[][]" {
		t.Errorf("a token for another graph lists %s", got)
	}
	own.Do(t, "POST /v1/runs", tillStart("mine", "4711")).Want(t, 200, mine)
	own.Do(t, "POST /v1/runs", tillStart("mine", "4712")).Want(t, 409, "run_exists")
	narrow.Do(t, "POST /v1/runs", tillStart("", "")).Want(t, 403)
	narrow.Do(t, "POST /mcp/door", "{}").Want(t, 403)
	own.Header = map[string]string{"Paraph-Run": "theirs"}
	own.Do(t, "POST /mcp/door", "{}").Want(t, 404, none)
}

func TestATotalNamesNoRunOfAnothersToAToken(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	own, other := s.Token(t, s.worker, "summer"), s.Token(t, s.worker, "rival")
	other.Do(t, "POST /v1/runs?wait=2m", `{"graph":"sum","id":"rivals-order"}`).Want(t, 201, `"completed"`)
	own.Do(t, "POST /v1/runs?wait=2m", `{"graph":"sum","id":"own-order"}`).Want(t, 201, `"completed"`)
	got := own.Do(t, "POST /v1/runs?wait=2m", `{"graph":"sum","id":"third"}`).Want(t, 201, `"before":2`, "own-order").Stdout
	if got += own.Do(t, "GET /v1/runs/third/capsule", "").Want(t, 200).Stdout; strings.Contains(got, "rivals-order") {
		t.Errorf("another token's run is named in:\n%s", got)
	}
	s.Starter(t, "run", "sum", "--no-wait", "--json").Want(t, 3, "rivals-order", "own-order")
}

func TestATokenAnswersAndDecidesNothing(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	api, all := s.Token(t, s.worker, "asker"), s.Token(t, s.worker, "boss", "--all")
	question := "POST /v1/requests/" + toQuestion(t, api, "asked") + "?wait=2m"
	api.Do(t, question, `{"answer":"yes","by":"alice"}`).Want(t, 403, "answers as asker")
	all.Do(t, question, `{"answer":"yes"}`).Want(t, 403, "who started the run")
	for _, bad := range []string{`{}`, `{"value":7}`, `{"answer":"a","answer":"b"}`, `{"anwser":"yes"}`, `[]`, `{"answer":"a","request":"asked.1.` + strings.Repeat("0", 32) + `"}`} {
		api.Do(t, question, bad).Want(t, 422)
	}
	api.Do(t, question, `{"answer":"`+strings.Repeat("a", 300<<10)+`"}`).Want(t, 413)
	request := api.Do(t, question, `{"value":"yes","by":"asker"}`).Want(t, 200).View(t).Request(t).ID
	api.Do(t, question, `{"answer":"no"}`).Want(t, 409, "already_resolved")

	signed := s.Starter(t, e2etest.NewPerson(t, "alice").As("approve", request, "--print")...).Want(t, 0).Stdout
	for _, holder := range []e2etest.API{api, all} {
		for _, decision := range []string{`{"decision":"approve"}`, `{"decision":"approve","by":"alice"}`, `{"decision":"reject","by":"alice"}`, signed} {
			holder.Do(t, "POST /v1/requests/"+request, decision).Want(t, 403)
		}
		holder.Do(t, "POST /v1/requests/"+request, `{"answer":"approve"}`).Want(t, 422)
	}
	s.shop.Want(t, "/pay/asked", 0)
	s.Starter(t, "approve", request, "--as", "alice").Want(t, 0)
	api.Do(t, "GET /v1/runs/asked?wait=2m", "").Want(t, 200, `"status":"completed"`)
	api.Do(t, "POST /v1/runs/asked/cancel", "").Want(t, 409, "completed")
	api.Do(t, "POST /v1/runs/asked/retry", "").Want(t, 409, "not_retriable")
	s.shop.Want(t, "/pay/asked", 1)
}

func TestATokenRetriesItsFailedRun(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	api := s.Token(t, s.worker, "retrier")
	s.shop.Reply("/look/fails", http.StatusBadRequest, `{}`)
	api.Do(t, "POST /v1/runs?wait=2m", tillStart("fails", "")).Want(t, 201, `"status":"failed"`)
	s.shop.Handle("/look/fails", nil)
	api.Do(t, "POST /v1/runs/fails/retry?wait=2m", `{"id":"goes-on"}`).Want(t, 201, `"retries":"fails"`, `"status":"waiting"`)
	api.Do(t, "POST /v1/runs/fails/retry", `{"id":"goes-on"}`).Want(t, 200)
	api.Do(t, "POST /v1/runs/fails/retry", "").Want(t, 409)
}

func TestATokenEndsAtOnce(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	api := s.Token(t, s.worker, "leaver")
	toQuestion(t, api, "left")
	events := api.Events(t, "left")
	events("request.opened")
	api.Header = map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
	hello := api.Open(t, "POST /mcp/door", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`) //nolint:bodyclose // Open closes it
	api.Header["Mcp-Session-Id"] = hello.Header.Get("Mcp-Session-Id")
	held := api.Open(t, "GET /mcp/door", "") //nolint:bodyclose // likewise
	if hello.StatusCode != http.StatusOK || held.StatusCode != http.StatusOK {
		t.Fatalf("the gateway said %s, then %s", hello.Status, held.Status)
	}

	s.Starter(t, "token", "Leaver").Want(t, 2, "already has a token")
	if listed := s.Starter(t, "token", "--list", "--json").Want(t, 0, `"leaver"`); strings.Contains(listed.Stdout, api.Token) || strings.Contains(s.Read(t, ".paraph/ledger.db-wal"), api.Token) {
		t.Error("the token is kept")
	}
	s.Starter(t, "token", "leaver", "--revoke").Want(t, 0)
	api.Do(t, "GET /v1/runs/left", "").Want(t, 401)
	s.Starter(t, "cancel", "left").Want(t, 0)
	if rest := events(""); strings.Contains(rest, "cancel") {
		t.Errorf("a revoked token was sent:\n%s", rest)
	}
	_, err := io.ReadAll(held.Body)
	e2etest.Must(t, err)
	s.Starter(t, "token", "leaver", "--revoke").Want(t, 2, "no token has that name")
	s.Token(t, s.worker, "leaver").Do(t, "GET /v1/runs/left", "").Want(t, 200)

	brief := s.Token(t, s.worker, "brief", "--expires", "1s")
	e2etest.Eventually(t, "the token to expire", func() bool { return brief.Do(t, "GET /v1/runs", "").Code == 401 })
	s.Starter(t, "token", "--list").Want(t, 0, "expired")
	for _, bad := range [][]string{{}, {"a", "--list"}, {"a", "--expires", "-1h"}, {"a", "--expires", ""}, {"a", "--graph", ""}, {"a", "--graph", "till.yaml"}, {"a", "--all", "--revoke"}, {api.Token}} {
		s.Starter(t, append([]string{"token"}, bad...)...).Want(t, 2)
	}
}

func TestTheAPISaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	api := s.Token(t, s.worker, "clumsy")
	unserved := s.Write(t, "unserved.yaml", strings.Replace(apiGraph, "NAME", "unserved", 1))
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"GET /v1/nothing", "", 404, "no such route"},
		{"GET /mcp/", "", 404, "no such route"},
		{"DELETE /v1/runs", "", 405, "GET"},
		{"POST /v1/openapi.json", "", 405, "GET"},
		{"POST /v1/runs", "", 400, "body"},
		{"POST /v1/runs", "{", 400, "JSON"},
		{"POST /v1/runs", "{\"graph\":\"caf\xe9\"}", 400, "UTF-8"},
		{"POST /v1/runs", `{"graph":"till","inputs":{}}`, 422, "inputs"},
		{"POST /v1/runs", `{"graph":"till","input":{"nope":1}}`, 422, "nope"},
		{"POST /v1/runs", `{"graph":"till","id":"a/b"}`, 422, "a run's ID"},
		{"POST /v1/runs?wait=soon", `{"graph":"till"}`, 422, "30s"},
		{"POST /v1/runs", `{"graph":"graphs/till.yaml"}`, 404, "unknown_graph"},
		{"POST /v1/runs", fmt.Sprintf(`{"graph":%q}`, unserved), 404, "unknown_graph"},
		{"POST /v1/runs", `{"graph":"till@00000000"}`, 404, "unknown_graph"},
		{"POST /mcp/" + url.PathEscape(unserved), "{}", 404, "unknown_graph"},
		{"POST /v1/runs", tillStart("", strings.Repeat("a", 9<<20)), 413, "8 MiB"},
		{"GET /v1/runs?status=done", "", 422, "completed"},
		{"GET /v1/runs?limit=0", "", 422, "limit"},
		{"GET /v1/runs?grpah=till", "", 422, "grpah"},
	} {
		if got := api.Do(t, c.route, c.body).Want(t, c.status, c.says); strings.Contains(got.Stdout, s.Dir) || !json.Valid([]byte(got.Stdout)) {
			t.Errorf("%s: %s", c.route, got.Stdout)
		}
	}
	api.Do(t, "GET /v1/runs", "").Want(t, 200, "[]")
	api.Header = map[string]string{"Expect": "100-continue"}
	api.Do(t, "POST /v1/runs", strings.Repeat(" ", 13<<20)).Want(t, 413, "12 MiB")
	for _, token := range []string{"", "guess", api.Token + "A"} {
		for _, route := range []string{"GET /v1/runs", "POST /mcp/door"} {
			e2etest.API{Base: api.Base, Token: token}.Do(t, route, "").Want(t, 401)
		}
	}
}

func TestTheAPIBehindAProxyWithLowLimits(t *testing.T) {
	t.Parallel()
	s := newAPISite(t, "PARAPH_INBOX_LISTEN=:0", "PARAPH_INBOX_URL=https://tools.example/paraph", "PARAPH_API_RATE=1", "PARAPH_API_OPEN=2")
	pages, err := url.Parse(s.worker.Inbox)
	e2etest.Must(t, err)
	if s.worker.API != "https://tools.example/paraph" || pages.Hostname() != "127.0.0.1" {
		t.Fatalf("the API is at %s, and the pages at %s", s.worker.API, pages.Host)
	}
	proxied := map[string]string{"Host": "anything.example", "X-Forwarded-For": "192.0.2.1"}
	token := func(name, path string) e2etest.API {
		return e2etest.API{Base: "http://" + pages.Host + path, Token: s.Token(t, s.worker, name).Token, Header: proxied}
	}
	busy, quiet := token("busy", "/paraph"), token("quiet", "")
	link := e2etest.API{Base: s.worker.Inbox, Header: map[string]string{"X-Forwarded-For": "192.0.2.1"}}
	if got := link.Open(t, "GET ", "").StatusCode; got != http.StatusForbidden { //nolint:bodyclose // Open closes it
		t.Errorf("the link, through a proxy, gave %d", got)
	}

	toQuestion(t, busy, "busy")
	events := busy.Events(t, "busy")
	busy.Events(t, "busy")
	busy.Do(t, "GET /v1/runs", "").Want(t, 429, "too_many_open")
	quiet.Do(t, "GET /v1/runs", "").Want(t, 200)
	s.Starter(t, "cancel", "busy").Want(t, 0)
	events("")
	e2etest.Eventually(t, "room", func() bool { return busy.Do(t, "GET /v1/runs", "").Code == 200 })
	e2etest.Eventually(t, "the rate's limit", func() bool {
		answer := quiet.Open(t, "GET /v1/runs", "") //nolint:bodyclose // Open closes it
		return answer.StatusCode == http.StatusTooManyRequests && answer.Header.Get("Retry-After") == "1"
	})
}

func TestATokenSeesItsRunThatFailedBeforeItBegan(t *testing.T) {
	t.Parallel()
	s := sharedAPI(t)
	api, start := s.Token(t, s.worker, "early"), `{"graph":"mute","id":"stillborn"}`
	api.Do(t, "POST /v1/runs", start).Want(t, 201, `"status":"failed"`, `"records":1,`)
	api.Do(t, "POST /v1/runs", start).Want(t, 200)
	api.Do(t, "GET /v1/runs/stillborn/events", "").Want(t, 200, `"kind":"seal"`)
	s.Starter(t, "run", "mute", "--id", "stillborn-too", "--as", "early").Want(t, 1)
	api.Do(t, "GET /v1/runs/stillborn-too", "").Want(t, 404)
}
