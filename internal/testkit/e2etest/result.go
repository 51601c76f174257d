package e2etest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Result is what a command wrote, and its exit code: -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int

	command string
}

// Output is both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

func (r Result) String() string {
	return fmt.Sprintf("%s (exit %d)\n-- stdout --\n%s\n-- stderr --\n%s", clip(r.command), r.Code, clip(r.Stdout), clip(r.Stderr))
}

func clip(text string) string {
	const half = 4000
	if len(text) <= 2*half {
		return text
	}
	return text[:half] + "\n[…]\n" + text[len(text)-half:]
}

// Want ends the test unless the command had this exit code and wrote each text, to either stream.
func (r Result) Want(t testing.TB, code int, texts ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit %d from %v", code, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.Output(), text) {
			t.Fatalf("want %q from %v", text, r)
		}
	}
	return r
}

// JSON decodes standard output, which must be exactly one value.
func (r Result) JSON(t testing.TB, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		t.Fatalf("%v in the output of %v", err, r)
	}
}

// View decodes the output of run, wait or show with --json.
func (r Result) View(t testing.TB) View {
	t.Helper()
	var v View
	r.JSON(t, &v)
	return v
}
