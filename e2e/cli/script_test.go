// Package cli_test runs the built starter command as people and scripts do.
package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestMain(m *testing.M) { e2etest.Main(m) }

func TestScripts(t *testing.T) {
	bin := filepath.Dir(e2etest.Binary(t, "starter"))
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir)
			return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "files")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
	})
}

// exits CODE PROGRAM ARG… runs a program, which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = failed.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// capture NAME REGEXP sets a variable to the expression's group in the last stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// newHome is a folder with the graphs that the scripts have too.
func newHome(t testing.TB) *e2etest.Home {
	t.Helper()
	h := e2etest.NewHome(t)
	if err := os.CopyFS(h.Dir, os.DirFS(filepath.Join("testdata", "files"))); err != nil {
		t.Fatal(err)
	}
	return h
}

// wantPayments fails unless the pay tool has run exactly n times.
func wantPayments(t *testing.T, h *e2etest.Home, n int) {
	t.Helper()
	log, err := os.ReadFile(h.File("paid.log"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	if got := strings.Count(string(log), "amount"); got != n {
		t.Fatalf("%d payments, want %d: %s", got, n, log)
	}
}

// printed returns the ready command in a command's output that holds marker.
func printed(t *testing.T, output, marker string) string {
	t.Helper()
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "  ") && strings.Contains(line, marker) {
			return strings.ReplaceAll(strings.TrimSpace(line), sign.SampleName, "bob") // as its reader is told to
		}
	}
	t.Fatalf("no command with %q in:\n%s", marker, output)
	return ""
}
