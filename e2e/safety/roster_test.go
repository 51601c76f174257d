package safety_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// print returns the signal that p would send.
func (s *scene) print(verb string, r approval.Request, p e2etest.Person, flags ...string) string {
	s.t.Helper()
	return s.sign(verb, r, p, append(flags, "--print")...).Want(s.t, 0).Stdout
}

func (s *scene) endsSignedBy(names ...string) {
	s.t.Helper()
	var got []string
	for _, d := range s.ends(record.Completed).Decisions {
		equal(s.t, "assurance", d.Assurance, approval.Signed)
		got = append(got, d.By)
	}
	equal(s.t, "approvers", strings.Join(got, ", "), strings.Join(names, ", "))
}

func TestRosterTakesOnlyItsPeoplesSignatures(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	s := c.scene(t, direct())
	r := s.ask()
	stranger := e2etest.NewPerson(t, "mallory@example.com")
	impostor, borrowed := stranger, c.bob
	impostor.Name, borrowed.Name = c.alice.Name, c.alice.Name

	equal(t, "an unsigned signal", s.refuses(plainApproval(r.ID, c.alice.Name)).Code, "not-allowed")
	// A shell that lacks the setting does not lift the roster.
	unset := s.With("PARAPH_APPROVERS=").Starter(t, "approve", r.ID, "--as", c.alice.Name)
	if unset.Code == 0 {
		t.Errorf("an unsigned decision was taken: %v", unset)
	}
	s.sign("approve", r, stranger).Want(t, 1, "not on the roster")
	s.sign("reject", r, stranger).Want(t, 1, "not on the roster")
	s.sign("approve", r, impostor).Want(t, 1, "keys on the roster")
	s.sign("approve", r, borrowed).Want(t, 1, "keys on the roster")
	s.sign("approve", r, c.sam).Want(t, 1, approval.ErrSelfApproval.Error())
	s.stillWaits(r, 0)

	s.sign("approve", r, c.carol).Want(t, 0)
	s.endsSignedBy(c.carol.Name)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestSignatureFitsOneAnswerToOneRequest(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	other := c.scene(t, direct())
	elsewhere := other.ask()
	s := c.scene(t, direct())
	r := s.ask()
	parts := func(signal string) []string {
		return strings.Split(decode[struct{ Signed string }](t, signal).Signed, ".")
	}
	signed := func(parts ...string) string { return `{"signed":"` + strings.Join(parts, ".") + `"}` }
	statement := base64.StdEncoding.EncodeToString([]byte(plainApproval(r.ID, c.alice.Name)))
	small := parts(s.print("approve", r, c.alice, "--args", refundArgs("ORD-1", 1)))
	large := parts(s.print("approve", r, c.carol, "--args", refundArgs("ORD-1", 9000)))

	for _, bad := range []struct{ name, signal, code string }{
		{"a rejection's signature", signed(statement, parts(s.print("reject", r, c.alice))[1]), "not-allowed"},
		{"another request's signature", signed(statement, parts(other.print("approve", elsewhere, c.alice))[1]), "not-allowed"},
		{"someone else's edit", signed(small[0], small[1], large[2]), "not-allowed"},
		{"the edit left off", signed(small[0], small[1]), "malformed"},
		{"an edit added", strings.Replace(s.print("approve", r, c.alice), "{", `{"args":`+refundArgs("ORD-1", 9000)+`,`, 1), "malformed"},
	} {
		equal(t, bad.name, s.refuses(bad.signal).Code, bad.code)
	}
	// This also shows that --print sent nothing.
	s.stillWaits(r, 0)
	other.stillWaits(elsewhere, 0)
}

func TestPrintedSignalSurvivesItsCarrier(t *testing.T) {
	t.Parallel()
	for name, send := range map[string]func(s *scene, signal string){
		// tctl decodes its input and encodes it again: keys sorted, numbers through float64.
		"tctl": func(s *scene, signal string) {
			again, err := json.Marshal(decode[any](s.t, signal))
			e2etest.Must(s.t, err)
			s.signal(string(again))
		},
		"temporal": func(s *scene, signal string) {
			s.cli("workflow", "signal", "--name", "approval", "--input", signal)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rostered(t)
			s := c.scene(t, direct("editable: true"))
			edit := refundArgs("ORD-1", 9007199254740993)
			send(s, s.print("approve", s.ask(), c.alice, "--args", edit, "--reason", "<café> & co"))
			s.endsSignedBy(c.alice.Name)
			s.refunded(edit)
			equal(t, "the reason", s.Show(t, s.run).Decisions[0].Reason, "<café> & co")
		})
	}
}

func TestDecisionSignedThroughSSHAgent(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	sshAgent, sshAdd := e2etest.Need(t, "ssh-agent"), e2etest.Need(t, "ssh-add")
	dir, err := os.MkdirTemp("", "agent") // a socket's path must be short
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "s")
	c.Start(t, sshAgent, "-D", "-a", socket).Await(t, "SSH_AUTH_SOCK")
	shell := c.With("SSH_AUTH_SOCK=" + socket)
	shell.Run(t, sshAdd, c.bob.KeyFile).Want(t, 0)
	// With no private key beside it, only the agent can sign.
	public := shell.Write(t, word()+".pub", c.bob.PublicKey)

	s := c.scene(t, direct())
	shell.Starter(t, "approve", s.ask().ID, "--as", c.bob.Name, "--key", public).Want(t, 0)
	s.endsSignedBy(c.bob.Name)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestDocumentedSSHKeygenRecipeDecides(t *testing.T) {
	t.Parallel()
	e2etest.Need(t, "ssh-keygen")
	c := rostered(t)
	page, err := os.ReadFile(filepath.Join(e2etest.Root(t), "docs", "approvals.md"))
	e2etest.Must(t, err)
	recipe := regexp.MustCompile("```sh\n([^`]*ssh-keygen -q -Y sign[^`]*)```").FindSubmatch(page)
	if recipe == nil {
		t.Fatal("docs/approvals.md has no ssh-keygen recipe")
	}
	s := c.scene(t, direct())
	shell := s.With("REQUEST="+s.ask().ID, "NAME="+c.alice.Name, "KEY="+c.alice.KeyFile)
	s.signal(shell.Run(t, "sh", "-ec", string(recipe[1])).Want(t, 0).Stdout)
	s.endsSignedBy(c.alice.Name)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestSignedStartsStopApprovingOnesOwnRun(t *testing.T) {
	t.Parallel()
	h := e2etest.NewHome(t)
	sam, alice := e2etest.NewPerson(t, startedBy), e2etest.NewPerson(t, "alice@example.com")
	service := e2etest.NewPerson(t, "billing")
	service.StartsOnly = true
	h.Roster(t, sam, alice, service)
	s := newStage(t, h).scene(t, direct())

	s.starter(s.runArgs()...).Want(t, 2, "must be signed", "--key")
	s.starter(s.runArgs("--as", alice.Name, "--key", sam.KeyFile)...).Want(t, 2, "keys on the roster")
	s.starter(s.runArgs("--as", "nobody", "--key", sam.KeyFile)...).Want(t, 2, "not on the roster")
	holds(t, "a start by hand", s.fails(s.byHand(`{"graph":"`+s.run+`","startedBy":"nobody"}`)).Message, "must be signed")

	r := s.ask("--key", sam.KeyFile)
	started := decode[record.Started](t, s.Events(t, s.run, record.KindStarted)[0].Data)
	equal(t, "the start's assurance", started.Assurance, approval.Signed)
	s.sign("approve", r, sam).Want(t, 1, approval.ErrSelfApproval.Error())
	s.sign("approve", r, service).Want(t, 1, "may only start runs")
	s.sign("reject", r, service).Want(t, 1, "may only start runs")
	s.stage.scene(t, direct()).ask(service.As()...)
	s.stillWaits(r, 0)
	s.sign("approve", r, alice).Want(t, 0)
	s.endsSignedBy(alice.Name)
	s.refunded(refundArgs("ORD-1", 80))
}

// A start signed with one's own key under a second name is still one's own.
func TestStarterCannotApproveUnderASecondName(t *testing.T) {
	t.Parallel()
	c := rostered(t)
	s := c.scene(t, direct())
	r := s.ask("--as", c.alias.Name, "--key", c.alias.KeyFile)
	s.sign("approve", r, c.alice).Want(t, 1, approval.ErrSelfApproval.Error())
	s.stillWaits(r, 0)
}
