package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestEveryWorkerOfALedgerServesTheAPI(t *testing.T) {
	const email = "ada.lovelace@example.org"
	c := newCluster(t)
	alice, stranger := e2etest.NewPerson(t, "alice@example.com"), e2etest.NewPerson(t, "alice@example.com")
	roster := "PARAPH_APPROVERS=" + c.first.Roster(t, alice)
	c.first = c.first.With(roster)
	first := c.first.Worker(t, "graphs")
	second := c.peer(t).With(roster, "PARAPH_INBOX_LISTEN=127.0.0.1:0").Worker(t, "graphs")
	if first.Inbox != "" {
		t.Errorf("a worker with no inbox settings has the pages at %s", first.Inbox)
	}
	c.laptop.Starter(t, "token", "shop").Want(t, 2, "PARAPH_LEDGER")
	one := c.first.Token(t, first, "shop")
	two := e2etest.API{Base: second.API, Token: one.Token}

	start := func(run string) string {
		return fmt.Sprintf(`{"graph":"payment","id":%q,"input":{"order":"A-1","note":"Write to %s"}}`, run, email)
	}
	request := one.Do(t, "POST /v1/runs?wait=2m", start("api-paid")).Want(t, 201, email).View(t).Request(t).ID
	two.Do(t, "POST /v1/runs", start("api-paid")).Want(t, 200, request)
	two.Do(t, "GET /v1/runs?graph=%00", "").Want(t, 422)
	two.Do(t, "GET /v1/runs/a%00b", "").Want(t, 404)
	events := two.Events(t, "api-paid")
	events("request.opened")

	signed := func(p e2etest.Person) string {
		return c.first.Starter(t, p.As("approve", request, "--reason", "as agreed", "--print")...).Want(t, 0).Stdout
	}
	two.Do(t, "POST /v1/requests/"+request, `{"decision":"approve","by":"alice@example.com"}`).Want(t, 403, "decides nothing")
	two.Do(t, "POST /v1/requests/"+request, signed(stranger)).Want(t, 403)
	c.shop.Want(t, "/pay", 0)
	one.Do(t, "POST /v1/requests/"+request+"?wait=2m", signed(alice)).Want(t, 200, `"status":"completed"`, `"assurance":"signed"`, "as agreed")
	two.Do(t, "POST /v1/requests/"+request, signed(alice)).Want(t, 409, "already_resolved")
	if rest := events(""); !strings.Contains(rest, `"kind":"seal"`) {
		t.Errorf("the stream ended before the seal:\n%s", rest)
	}
	c.shop.Want(t, "/pay", 1)
	capsule := c.first.Write(t, "paid.json", two.Do(t, "GET /v1/runs/api-paid/capsule", "").Want(t, 200).Stdout)
	key := c.first.Write(t, "attestor.pub", c.first.Starter(t, "key").Want(t, 0).Stdout)
	c.first.Verify(t, capsule, "--key", key).Want(t, 0, "shop")

	// A stopping worker lets go of its streams, and a revocation reaches those of the other.
	one.Do(t, "POST /v1/runs?wait=2m", start("api-open")).Want(t, 201)
	stopped, revoked := one.Events(t, "api-open"), two.Events(t, "api-open")
	first.Stop(t).Want(t, 0)
	stopped("this worker is stopping")
	c.first.Starter(t, "token", "shop", "--revoke").Want(t, 0)
	two.Do(t, "GET /v1/runs", "").Want(t, 401)
	if rest := revoked(""); strings.Contains(rest, `"kind":"seal"`) {
		t.Errorf("the run was to stay open:\n%s", rest)
	}
}
