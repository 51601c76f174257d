package examples

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/examples/invoices/bank"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const invoices = "examples/invoices/graph.yaml"

func TestInvoicesFromOneCommand(t *testing.T) {
	e2etest.Need(t, "mcp-server-filesystem")
	wantInOrder(t, demo(t, built(t), 0, invoices), append([]string{
		"vendors.read_text_file returned", "invoice.pdf (application/pdf", "$ bin/starter approve", "HTTP 504", "$ bin/starter resolve",
		"Transfers on its statement: 1", "$1240.00 to acct_fernhill for FC-2041",
	}, evidence...)...)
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
		reply = call("pay", `{"account": "acct_fernhill", "cents": 124000, "invoice": "FC-2041"}`)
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
			worker := h.Worker(t, invoices)
			restart := func() { worker.Kill(); worker = h.Worker(t, invoices) }

			waiting := start(t, h, 3, "invoices", "--set", "invoice=@examples/invoices/invoice.pdf")
			if len(books.Statement()) > 0 {
				t.Fatal("the bank paid before anyone approved")
			}
			restart()
			h.Starter(t, "approve", waiting.Request(t).ID, "--as", "alice").Want(t, 0)
			doubt := h.Starter(t, "wait", waiting.Run, "--no-wait", "--json").Want(t, 3).View(t).Request(t)
			if doubt.Kind != approval.KindOutcome {
				t.Fatalf("after a 504 the run asks: %s", doubt.Subject)
			}
			restart()
			h.Starter(t, "resolve", doubt.ID, "--as", "alice", "--happened", "--result", `{"id": "tr_1"}`).Want(t, 0)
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
