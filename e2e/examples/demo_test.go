package examples

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestMain(m *testing.M) { e2etest.Main(m) }

var demoBinary = e2etest.Shared(func(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "demo")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./examples/demo")
	build.Dir = e2etest.Root(t)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
})

// built is a checkout as make build leaves it, with no variable set.
func built(t *testing.T) *e2etest.Home {
	h := checkout(t)
	e2etest.Must(t, os.Mkdir(h.File("bin"), 0o700))
	for _, name := range []string{"starter", "verify"} {
		e2etest.Must(t, os.Symlink(e2etest.Binary(t, name), h.File("bin/"+name)))
	}
	return h.With("PARAPH_HOME=")
}

// demo plays the demo with no terminal, and returns its two streams as a person would read them.
func demo(t *testing.T, h *e2etest.Home, code int, args ...string) string {
	t.Helper()
	return h.Run(t, "sh", append([]string{"-c", `exec "$@" 2>&1`, "sh", demoBinary(t)}, args...)...).Want(t, code).Stdout
}

func wantInOrder(t *testing.T, story string, parts ...string) {
	t.Helper()
	rest := story
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of place in:\n%s", part, story)
		}
	}
}

var evidence = []string{"$ bin/starter export", "$ bin/verify", "$ bin/starter replay", "changed.json", "The changed copy fails"}

func TestDemoWithNoTerminal(t *testing.T) {
	h := built(t)
	story := demo(t, h, 0)
	wantInOrder(t, story, append([]string{"$ bin/starter run examples/refund.yaml", "scripted", "ORD-8830", "temporal", "$ bin/starter approve", teapot}, evidence...)...)
	wantInOrder(t, story, "http://", "$ bin/starter approve", "[EMAIL_")
	wantRefunds(t, h, teapot)

	if again := demo(t, h, 0); strings.Count(again, teapot) != 1 {
		t.Errorf("a second demo should show its own refund alone:\n%s", again)
	}
	wantRefunds(t, h, teapot, teapot)
}

func TestDemoPassesItsArguments(t *testing.T) {
	h := built(t)
	withModel(t, h, kettleClerk)
	wantInOrder(t, demo(t, h, 0, "--model", "openai:some-model", "--set", "ticket=ORD-8832 never came."), evidence...)
	wantRefunds(t, h, "refunded $140 for ORD-8832")

	wantInOrder(t, demo(t, h, 0, "examples/docqa.yaml", "--input", "examples/docqa/input.json"), append([]string{"five working days"}, evidence...)...)
	wantInOrder(t, demo(t, h, 0, "--set", `orders=["ORD-8830","ORD-8832"]`, "examples/recall.yaml"), "$ bin/starter approve", "$ bin/starter approve", "collect the teapot")
	if story := demo(t, h, 2, "absent.yaml"); strings.Contains(story, "export") {
		t.Errorf("the demo went on without a run:\n%s", story)
	}
}

// A terminal is a tmux server of the test's own, with one program in it.
type terminal struct {
	*e2etest.Home
	t      *testing.T
	socket string
}

func inTerminal(t *testing.T, h *e2etest.Home, program string) terminal {
	e2etest.Need(t, "tmux")
	// A socket's path must be short, which a test's own folder is not.
	s := terminal{h, t, filepath.Join(os.TempDir(), "paraph-"+rand.Text()[:10])}
	s.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "200", "sh", "-c", `"$0"; echo "exit code $?"; read _`, program)
	t.Cleanup(func() {
		_ = h.Command(t, "tmux", "-S", s.socket, "kill-server").Run() // it may have ended
		_ = os.Remove(s.socket)
	})
	return s
}

func (s terminal) tmux(args ...string) string {
	s.t.Helper()
	return s.Run(s.t, "tmux", append([]string{"-S", s.socket}, args...)...).Want(s.t, 0).Stdout
}

// await returns the screen once it matches.
func (s terminal) await(pattern string) (screen string) {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	e2etest.Eventually(s.t, pattern, func() bool {
		screen = s.tmux("capture-pane", "-p", "-J", "-S", "-")
		screen = strings.TrimSpace(screen)
		return wanted.MatchString(screen) || strings.Contains(screen, "exit code")
	})
	if !wanted.MatchString(screen) {
		s.t.Fatalf("the screen never matched %s:\n%s", pattern, screen)
	}
	return screen
}

func (s terminal) answer(question, text string) {
	s.t.Helper()
	s.await(regexp.QuoteMeta(question))
	s.tmux("send-keys", text, "Enter")
}

func TestDemoAtATerminal(t *testing.T) {
	const question = "[a]pprove or [r]eject"
	for name, c := range map[string]struct {
		decide  func(s terminal)
		refunds []string
	}{
		"approved at the prompt": {func(s terminal) {
			s.answer(question, "a")
			s.answer("Your name", "alice")
		}, []string{teapot}},
		"rejected at the prompt": {func(s terminal) {
			s.answer(question, "r")
			s.answer("Your name", "alice")
			s.answer("Reason", "It was used.")
		}, nil},
		"approved from another shell": {func(s terminal) {
			shown := regexp.MustCompile(`bin/starter approve .*`).FindString(s.await(regexp.QuoteMeta(question)))
			s.Run(s.t, "sh", "-c", strings.Replace(shown, "you@", "alice@", 1)).Want(s.t, 0)
		}, []string{teapot}},
	} {
		t.Run(name, func(t *testing.T) {
			h := built(t)
			s := inTerminal(t, h, demoBinary(t))
			s.await(regexp.QuoteMeta(question))
			wantRefunds(t, h)
			c.decide(s)
			story := s.await("exit code 0")
			wantInOrder(t, story, evidence...)
			if strings.Contains(story, "the demo plays the approver") {
				t.Errorf("the demo decided for the person at the terminal:\n%s", story)
			}
			wantRefunds(t, h, c.refunds...)
		})
	}
}
