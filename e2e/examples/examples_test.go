// Package examples tests the shipped examples and the demo, as a newcomer meets them.
package examples

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const customer = "maya@example.com"

// checkout returns a folder with its own copy of the examples, as they are before any has run.
func checkout(t *testing.T) *e2etest.Home {
	h := e2etest.NewHome(t)
	e2etest.Must(t, os.CopyFS(h.File("examples"), os.DirFS(filepath.Join(e2etest.Root(t), "examples"))))
	e2etest.Must(t, os.RemoveAll(h.File("examples/refund/refunds.log")))
	e2etest.Must(t, os.RemoveAll(h.File("examples/mcp/desk/todo.md")))
	return h
}

// wantRefunds checks the shop's log against the start of each line, in sorted order.
func wantRefunds(t *testing.T, h *e2etest.Home, want ...string) {
	t.Helper()
	log, err := os.ReadFile(h.File("examples/refund/refunds.log"))
	if !errors.Is(err, fs.ErrNotExist) {
		e2etest.Must(t, err)
	}
	if !slices.EqualFunc(slices.Sorted(strings.Lines(string(log))), want, strings.HasPrefix) {
		t.Fatalf("the shop's log is %q, want %q", log, want)
	}
}

const teapot = "refunded $80 for ORD-8830"

func start(t *testing.T, h *e2etest.Home, code int, args ...string) e2etest.View {
	t.Helper()
	return h.Starter(t, append([]string{"run", "--as", "sam", "--json", "--no-wait"}, args...)...).Want(t, code).View(t)
}

// finish decides a run's last request, and returns the completed run.
func finish(t *testing.T, h *e2etest.Home, verb string, v e2etest.View) e2etest.View {
	t.Helper()
	h.Starter(t, verb, v.Request(t).ID, "--as", "alice").Want(t, 0)
	return h.Starter(t, "wait", v.Run, "--json", "--no-wait").Want(t, 0).View(t)
}

func TestRefundNeedsOnlyAShell(t *testing.T) {
	h := checkout(t)
	elsewhere := e2etest.NewHome(t)
	e2etest.Must(t, os.Symlink(e2etest.Need(t, "sh"), elsewhere.File("sh")))
	elsewhere = elsewhere.With("PATH="+elsewhere.Dir, "PARAPH_HOME=")
	args := []string{h.File("examples/refund.yaml"), "--input", h.File("examples/refund/input.json")}

	finish(t, elsewhere, "reject", start(t, elsewhere, 3, args...))
	wantRefunds(t, h)
	waiting := start(t, elsewhere, 3, args...)
	wantRefunds(t, h)
	if v := finish(t, elsewhere, "approve", waiting); !strings.Contains(v.Text(t, "reply"), "ORD-8830") {
		t.Errorf("the reply is %s", v.Channels["reply"])
	}
	wantRefunds(t, h, teapot)
	if events := elsewhere.Starter(t, "events", waiting.Run, "--json").Want(t, 0, "[EMAIL_"); strings.Contains(events.Stdout, customer) {
		t.Error("the events hold the customer's address")
	}
}

// withModel points --model openai:NAME at a stand-in.
func withModel(t *testing.T, h *e2etest.Home, answer func(modeltest.Request) modeltest.Reply) *modeltest.Server {
	model := modeltest.NewFunc(t, answer)
	h.Setenv("OPENAI_BASE_URL", model.URL)
	return model
}

func call(name, args string) modeltest.Reply {
	return modeltest.Reply{Calls: []modeltest.Call{{Name: name, Args: args}}}
}

var maskedEmail = regexp.MustCompile(`\[EMAIL_\w+\]`)

// kettleClerk refunds the kettle, and writes to the address that the shop has for it.
func kettleClerk(q modeltest.Request) modeltest.Reply {
	switch q.Index {
	case 0:
		return call("lookup_order", `{"order":"ORD-8832"}`)
	case 1:
		return call("refund", `{"order":"ORD-8832","amount":140}`)
	}
	return modeltest.Reply{Text: "Refunded, " + maskedEmail.FindString(q.Messages[3].Content) + "."}
}

func TestRefundOnARealProvider(t *testing.T) {
	h := checkout(t)
	model := withModel(t, h, kettleClerk)
	waiting := start(t, h, 3, "examples/refund.yaml", "--model", "openai:some-model", "--set", "ticket=ORD-8832 never came. imani@example.com")
	if reply := finish(t, h, "approve", waiting).Text(t, "reply"); reply != "Refunded, imani@example.com." {
		t.Errorf("the reply is %q", reply)
	}
	wantRefunds(t, h, "refunded $140 for ORD-8832")
	last := model.Requests()[2]
	masked := maskedEmail.FindAllString(string(last.Body), -1)
	if last.Model != "some-model" || len(masked) != 2 || masked[0] != masked[1] || strings.Contains(string(last.Body), "imani@") {
		t.Errorf("the ticket and the order should show one placeholder twice: %s", last.Body)
	}
}

func TestDocQA(t *testing.T) {
	h := checkout(t)
	h.Worker(t, "examples/docqa.yaml")
	const filler = "Staff meet on Mondays in the main hall. Lunch is served from noon.\n\n"
	h.Write(t, "huge.txt", strings.Repeat(filler, 20_000))
	h.Write(t, "long.txt", strings.Repeat(filler, 1500)+"The boiler is serviced\r\nevery March.")
	const own = `documents=[{"title":"Pets","text":"Cats are welcome. Dogs need a lead."},"For parking write to ada@example.com. Bikes are free."]`
	for want, args := range map[string][]string{
		"“A refund takes five working days to reach your card.”": {"--input", "examples/docqa/input.json"},
		": “Dogs need a lead.”":                                  {"--set", "question=Do DOGS need anything?", "--set", own},
		": “For parking write to ada@example.com.”":              {"--set", "question=Who handles parking?", "--set", own},
		"too long":   {"--set", "question=When is lunch?", "--set", "documents=@huge.txt"},
		"No passage": {"--set", "question=Where is the moon?", "--set", own},
		": “The boiler is serviced every March.”": {"--set", "question=When is the boiler serviced?", "--set", "documents=@long.txt"},
	} {
		v := start(t, h, 0, append(args, "docqa")...)
		if answer := v.Text(t, "answer"); !strings.Contains(answer, want) {
			t.Errorf("%q: the answer is %q, want %q", args, answer, want)
		}
		h.Starter(t, "replay", v.Run).Want(t, 0)
	}
}

func TestDocQAOnARealProvider(t *testing.T) {
	h := checkout(t)
	model := withModel(t, h, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Five working days."} })
	v := start(t, h, 0, "examples/docqa.yaml", "--model", "openai:some-model", "--input", "examples/docqa/input.json")
	h.Starter(t, "replay", v.Run).Want(t, 0)
	sent := model.Requests()
	if v.Text(t, "answer") != "Five working days." || len(sent) != 1 || !strings.Contains(sent[0].Last().Content, "limescale") {
		t.Errorf("the answer is %s, after %d requests", v.Channels["answer"], len(sent))
	}
}

func TestRecall(t *testing.T) {
	h := checkout(t)
	h.Worker(t, "examples")
	run := start(t, h, 3, "recall", "--set", `orders=["ORD-8830","ORD-8831","ORD-8832","ORD-1"]`).Run
	for _, r := range h.Await(t, run, "two requests", func(v e2etest.View) bool { return len(v.Pending) == 2 }).Pending {
		verb := "reject"
		if strings.Contains(string(r.Args), "ORD-8832") {
			verb = "approve"
		}
		h.Starter(t, verb, r.ID, "--as", "alice").Want(t, 0)
	}
	var report []string
	e2etest.Must(t, json.Unmarshal(h.Starter(t, "wait", run, "--json").Want(t, 0).View(t).Channels["report"], &report))
	want := []string{"ORD-8830: not refunded", "ORD-8831: refunded $12; collect the mug", "ORD-8832: refunded $140; do not ship the kettle", "no such order"}
	if !slices.EqualFunc(report, want, strings.Contains) {
		t.Errorf("the report is %q", report)
	}
	wantRefunds(t, h, "refunded $12 for ORD-8831", "refunded $140 for ORD-8832")
}

// Each command hosts the worker, so it restarts between any two turns.
func TestSupportChat(t *testing.T) {
	h := checkout(t)
	v := start(t, h, 3, "examples/support-chat/graph.yaml")
	for _, turn := range [][2]string{{"How can I help?", "My teapot came broken."}, {"What is the number of your order?", "ORD-8830, for " + customer}} {
		if q := v.Request(t); q.Kind != "question" || !strings.Contains(q.Subject, turn[0]) {
			t.Fatalf("want the question %q, and got %+v", turn[0], q)
		}
		h.Starter(t, "answer", v.Request(t).ID, "--as", "sam", "--text", turn[1]).Want(t, 0)
		v = h.Show(t, v.Run)
	}
	wantRefunds(t, h)
	h.Starter(t, "events", v.Run, "--json").Want(t, 0, "It waits for a colleague's approval")
	if answer := finish(t, h, "approve", v).Text(t, "answer"); !strings.Contains(answer, "Thank you for your patience") {
		t.Errorf("the customer was last told %q", answer)
	}
	wantRefunds(t, h, teapot)
	h.Starter(t, "replay", v.Run).Want(t, 0)
}
