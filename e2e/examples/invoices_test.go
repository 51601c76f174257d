package examples

import (
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/examples/invoices/bank"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const invoices = "examples/invoices/graph.yaml"

func TestInvoicesFromOneCommand(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	h := built(t)
	story := demo(t, h, 0, invoices)
	wantInOrder(t, story, append([]string{
		"vendors.read_text_file returned", "invoice.pdf (application/pdf", "$ bin/starter approve", "HTTP 504", "$ bin/starter resolve",
		"Transfers on its statement: 1", "$1240.00 to acct_fernhill for FC-2041",
	}, evidence...)...)
	wantInOrder(t, story, "The changed copy fails", "acct_oakbox_new", notOnRecord, "$ bin/starter reject", "Transfers on its statement: 1")
	if paying, _, _ := strings.Cut(story, "The changed copy fails"); strings.Contains(paying, notOnRecord) {
		t.Errorf("the account on record was doubted:\n%s", paying)
	}
	// Neither the paid invoice nor the roster is in the way of the next demo.
	wantInOrder(t, demo(t, h, 0, invoices), "$1240.00 to acct_fernhill for FC-2041")
	wantInOrder(t, demo(t, h, 0), teapot)
}

func TestInvoicesAtATerminal(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	h := built(t)
	play := h.Write(t, "play", "#!/bin/sh\nexec '"+demoBinary(t)+"' "+invoices+"\n")
	e2etest.Must(t, os.Chmod(play, 0o700))
	s := inTerminal(t, h, play)
	const told = `Decide as (\S+), with the key (\S+)`
	person := regexp.MustCompile(told).FindStringSubmatch(s.await(`(?s)` + told + `.*\[a\]pprove`))
	for _, step := range [][2]string{
		{`\[r\]eject.*`, "a"}, {"Your name:", person[1]}, {"Your SSH key .*", person[2]},
		{`\[h\]appened.*`, "h"}, {"Your name:", person[1]}, {"Your SSH key .*", person[2]},
		{`\[r\]eject.*`, "r"}, {"Your name:", person[1]}, {`Reason \(optional\):`, "a fraud"}, {"Your SSH key .*", person[2]},
	} {
		s.await(step[0] + "$")
		s.tmux("send-keys", step[1], "Enter")
	}
	wantInOrder(t, s.await("exit code 0"), "Transfers on its statement: 1", notOnRecord, "Transfers on its statement: 1")
}

const notOnRecord = "These bank details did not come from our records"

// Each case is a run of its own on one ledger, so the earlier payments count.
func TestInvoicesPolicy(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	h, books := checkout(t), e2etest.NewTools(t)
	h.Setenv("BANK_URL", books.URL)
	sam := e2etest.NewPerson(t, "sam")
	h.Roster(t, sam, e2etest.NewPerson(t, "alice", "finance", "treasury"), e2etest.NewPerson(t, "bob", "finance"), e2etest.NewPerson(t, "carol", "cfo"))
	var args atomic.Value
	model := modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		switch {
		case len(q.Results()) == 1:
			return call("pay", args.Load().(string))
		case len(q.Results()) == 2:
			return modeltest.Reply{Text: q.Last().Content}
		}
		return clerk(q)
	})
	h.Write(t, invoices, strings.Replace(h.Read(t, invoices), "{provider: scripted, script: script.yaml}", model.YAML(modeltest.APIs[0], "effort: low"), 1))
	h.Worker(t, invoices)
	for _, c := range []struct {
		invoice, country, account string
		cents, code, paid         int
		says                      string
	}{
		{"A", "GB", "acct_fernhill", 49999, 0, 1, ""},
		{"A", "GB", "acct_fernhill", 100, 0, 1, "paid already"},
		{"B", "KP", "acct_fernhill", 100, 0, 1, "sanctioned"},
		{"B", "GB", "acct_fern", 100, 3, 1, notOnRecord},
		{"B", "GB", "acct_fernhill", 50000, 3, 1, "$500 or more: needs one person with the role finance (from"},
		{"B", "GB", "acct_fernhill", 1000001, 3, 1, "Over $10,000: needs 2 "},
		{"B", "GB", "acct_fernhill", 49999, 0, 2, ""},
		{"C", "GB", "acct_fernhill", 49999, 0, 3, ""},
		{"D", "GB", "acct_fernhill", 49999, 0, 4, ""},
		{"E", "GB", "acct_fernhill", 5, 3, 4, "Over $2,000"},
	} {
		args.Store(fmt.Sprintf(`{"vendor": "Fernhill Ceramics", "country": %q, "account": %q, "cents": %d, "invoice": %q}`, c.country, c.account, c.cents, c.invoice))
		h.Starter(t, sam.As("run", "invoices", "--no-wait", "--set", "invoice=@examples/invoices/invoice.pdf")...).Want(t, c.code, c.says)
		books.Want(t, "/v1/transfers", c.paid)
	}
}

// clerk plays both agents, and reasons in every turn so that the stand-in wants that back.
func clerk(q modeltest.Request) (reply modeltest.Reply) {
	switch results := q.Results(); {
	case len(q.Files()) > 0:
		reply.Text = `It reads: {"vendor": "Fernhill Ceramics", "number": "FC-2041", "cents": 124000}`
	case len(results) == 0:
		reply = call("vendors__read_text_file", `{"path": "fernhill-ceramics.json"}`)
	case strings.Contains(q.Last().Content, "tr_1"):
		reply.Text = "Paid."
	default: // as a model does when it is told that a payment failed
		reply = call("pay", `{"vendor": "Fernhill Ceramics", "country": "GB", "account": "acct_fernhill", "cents": 124000, "invoice": "FC-2041"}`)
	}
	reply.Thinking = "Thinking about " + string(q.API) + "."
	return reply
}

func TestInvoicesPaysOnceOnEveryAPI(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	for _, api := range modeltest.APIs {
		t.Run(string(api), func(t *testing.T) {
			h, model, books := checkout(t), modeltest.NewFunc(t, clerk), new(bank.Bank)
			server := httptest.NewServer(books)
			defer server.Close()
			h.Setenv("BANK_URL", server.URL)
			h.Write(t, invoices, strings.Replace(h.Read(t, invoices), "{provider: scripted, script: script.yaml}", model.YAML(api, "effort: low"), 1))
			sam, alice := e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "alice", "finance")
			h.Roster(t, sam, alice, e2etest.NewPerson(t, "bob", "finance", "treasury"), e2etest.NewPerson(t, "carol", "cfo"))
			worker := h.Worker(t, invoices)
			restart := func() { worker.Kill(); worker = h.Worker(t, invoices) }

			waiting := start(t, h, 3, "invoices", "--key", sam.KeyFile, "--set", "invoice=@examples/invoices/invoice.pdf")
			if len(books.Statement()) > 0 {
				t.Fatal("the bank paid before anyone approved")
			}
			restart()
			h.Starter(t, alice.As("approve", waiting.Request(t).ID)...).Want(t, 0)
			doubt := h.Starter(t, "wait", waiting.Run, "--no-wait", "--json").Want(t, 3).View(t).Request(t)
			if doubt.Kind != approval.KindOutcome {
				t.Fatalf("after a 504 the run asks: %s", doubt.Subject)
			}
			restart()
			h.Starter(t, alice.As("resolve", doubt.ID, "--happened", "--result", `{"id": "tr_1"}`)...).Want(t, 0)
			if reply := h.Starter(t, "wait", waiting.Run, "--json").Want(t, 0).View(t).Text(t, "reply"); reply != "Paid." {
				t.Errorf("the reply is %q", reply)
			}

			if paid := books.Statement(); !slices.Equal(paid, []bank.Transfer{{ID: "tr_1", Account: "acct_fernhill", Cents: 124000, Invoice: "FC-2041"}}) {
				t.Errorf("the bank paid %+v", paid)
			}
			asked := model.Requests()
			if len(asked) != 4 || asked[0].API != api || string(asked[0].Files()[0].Data) != h.Read(t, "examples/invoices/invoice.pdf") {
				t.Fatalf("the model was asked %d times, or not shown the invoice", len(asked))
			}
			if record := asked[2].Last().Content; !strings.Contains(record, "acct_fernhill") || !strings.Contains(record, "[EMAIL_") {
				t.Errorf("the vendor's record reads %s", record)
			}
			// The last request was rebuilt from the ledger, by a worker that had seen none of the others.
			if before, after := asked[2].Messages, asked[3].Messages; !slices.EqualFunc(before, after[:len(before)], func(a, b modeltest.Message) bool {
				return a.Content == b.Content && a.Thinking == b.Thinking && a.ToolCallID == b.ToolCallID
			}) {
				t.Errorf("the conversation was %+v, and became %+v", before, after)
			}
			h.Starter(t, "export", waiting.Run, "-o", "run.json").Want(t, 0)
			h.Verify(t, "run.json", "--key", h.Write(t, "key.pub", h.Starter(t, "key").Want(t, 0).Stdout)).Want(t, 0)
		})
	}
}
