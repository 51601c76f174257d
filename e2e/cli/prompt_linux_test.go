package cli_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const question = "[a]pprove or [r]eject: "

func TestThePromptTakesADecisionFromAnyoneButTheStarter(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	term := atTerminal(t, h, "starter", "run", "pay.yaml", "--as", "ann")
	term.answer(question, "\n")
	term.answer(question, "a\n")
	term.answer("Your name: ", "Ann\n")
	term.await("someone else must decide")
	wantPayments(t, h, 0)
	term.answer("Your name: ", "bob\n")
	term.await("approved by bob")
	term.exits(0)
	wantPayments(t, h, 1)
}

func TestThePromptNoticesADecisionFromElsewhere(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	term := atTerminal(t, h, "starter", "run", "pay.yaml", "--id", "r", "--as", "ann")
	term.answer(question, "a\n")
	term.await("Your name: ")
	request := h.Show(t, "r").Request(t).ID
	h.Starter(t, "approve", request, "--as", "ann").Want(t, 1)
	term.await("refused a signal from ann")
	term.await("Your name: ")
	h.Starter(t, "reject", request, "--as", "cy").Want(t, 0)
	term.await("rejected by cy")
	term.exits(1)
	wantPayments(t, h, 0)
}

func TestThePromptSignsUnderARoster(t *testing.T) {
	t.Parallel()
	keygen := e2etest.Need(t, "ssh-keygen")
	h, bob, passphrase := newHome(t), e2etest.NewPerson(t, "bob"), rand.Text()
	ann := e2etest.NewPerson(t, "ann")
	h.Roster(t, bob, ann)
	h.Write(t, ".ssh/id_ed25519", h.Read(t, bob.KeyFile))
	h.Run(t, keygen, "-p", "-a", "1", "-N", passphrase, "-f", ".ssh/id_ed25519").Want(t, 0)

	term := atTerminal(t, h, "starter", ann.As("run", "pay.yaml")...)
	term.answer(question, "reject\n")
	term.answer("Your name: ", "bob\n")
	term.answer("Reason (optional): ", "too much\n")
	term.answer("Your SSH key", "\n")
	term.awaitNoEcho()
	term.answer("Passphrase for", passphrase+"\n")
	term.await("rejected by bob (signed): too much")
	term.exits(1)
	if strings.Contains(term.text(), passphrase) {
		t.Error("the passphrase was shown")
	}
}

func TestApproveShowsTheRequestAndAsks(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	run := atTerminal(t, h, "starter", "run", "pay.yaml", "--id", "r")
	run.answer(question, "\x03")
	run.await("wait r")
	run.exits(3)
	request := h.Show(t, "r").Request(t).ID

	term := atTerminal(t, h, "starter", "approve", request, "--as", "bob")
	term.await(`"to": "ada@example.com"`)
	term.answer("Approve as bob? [y/N] ", "\n")
	term.await("Nothing was signed or sent")
	term.exits(1)
	wantPayments(t, h, 0)

	term = atTerminal(t, h, "starter", "approve", request, "--as", "bob")
	term.answer("[y/N] ", "y\n")
	term.exits(0)
	wantPayments(t, h, 1)

	request = h.Starter(t, "run", "pay.yaml", "--no-wait", "--json").View(t).Request(t).ID
	atTerminal(t, h, "starter", "approve", request, "--as", "bob", "--yes").exits(0)
	wantPayments(t, h, 2)
}

// A background job that read the terminal would be stopped, and its server with it.
func TestABackgroundRunDoesNotPrompt(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	shell := atTerminal(t, h, e2etest.Need(t, "bash"), "-mc", `"$0" run pay.yaml --id r & trap 'kill $!' HUP; wait $!`, e2etest.Binary(t, "starter"))
	shell.await(waiting)
	h.Starter(t, "approve", h.Show(t, "r").Request(t).ID, "--as", "bob").Want(t, 0)
	shell.exits(0)
}

func TestThePromptIsAboutTheRequestShownLast(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Write(t, "two.yaml", `
name: two
start: both
nodes:
  both: {parallel: [first, second]}
  first: {gate: {subject: one}}
  second: {gate: {subject: two}}
`)
	term := atTerminal(t, h, "starter", "run", "two.yaml")
	for _, node := range []string{"first", "second"} {
		term.await(question)
		before := term.text()[:term.seen]
		if last := before[strings.LastIndex(before, "Approval needed: "):]; !strings.HasPrefix(last, "Approval needed: "+node) {
			t.Fatalf("want the question about %s after its request, and got:\n%s", node, last)
		}
		term.answer("", "a\n")
		term.answer("Your name: ", "bob\n")
		term.await("approved by bob")
	}
	term.exits(0)
}

func TestAGraphThatAsksIsAChat(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Write(t, "chat.yaml", `
name: chat
channels: {name: {type: string}, happy: {type: boolean}}
start: who
nodes:
  who:  {ask: {prompt: "Who are you?", output: name}, next: how}
  how:  {ask: {prompt: "Happy, {{ name }}?", output: happy}, next: [{when: "!happy", to: who}]}
`)
	term := atTerminal(t, h, "starter", "run", "chat.yaml", "--id", "r", "--as", "ann")
	term.await("Who are you?")
	term.answer("> ", "Ada\x1b[D\n")
	term.await("Not sent: arrow keys")
	term.answer("> ", strings.Repeat("long ", 1000)+"\n")
	term.await("Not sent: the terminal may have cut")
	term.answer("> ", "ada@example.com\n")
	term.await("Happy, ada@example.com?")
	term.answer("> ", "quite\n")
	term.await("does not fit")
	term.answer("> ", "\x03")
	term.exits(3)

	term = atTerminal(t, h, "starter", "wait", "r")
	term.await("Happy, ada@example.com?")
	term.answer("> ", "yes\n")
	term.answer("Your name: ", "ann\n")
	term.exits(0)
}
