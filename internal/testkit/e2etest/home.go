package e2etest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Home is a user's working folder and environment. Commands inherit nothing
// from the test but PATH, so no setting or Temporal profile of this machine reaches them.
type Home struct {
	// Dir is where commands run, and where Write puts files.
	Dir string
	// Path is PARAPH_HOME, inside Dir. The first command makes it.
	Path string

	env   map[string]string
	stdin string
	uid   int // zero for the test's own user
}

// NewHome makes an empty folder. Each of env is NAME=VALUE.
func NewHome(t testing.TB, env ...string) *Home {
	t.Helper()
	dir := t.TempDir()
	h := &Home{Dir: dir, Path: filepath.Join(dir, ".paraph")}
	h.env = map[string]string{"PATH": os.Getenv("PATH"), "HOME": dir, "PARAPH_HOME": h.Path}
	return h.With(env...)
}

// NewUser is NewHome for another OS user, as whom its commands run.
func NewUser(t testing.TB, uid int) *Home {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to act as a second user")
	}
	h := NewHome(t)
	h.uid = uid
	Must(t, os.Chmod(filepath.Dir(h.Dir), 0o711))
	Must(t, os.Chown(h.Dir, uid, uid))
	return h
}

// Setenv sets a variable for all later commands. An empty value unsets it.
// A home that tests share must use With instead.
func (h *Home) Setenv(name, value string) {
	h.env[name] = value
	if value == "" {
		delete(h.env, name)
	}
}

// With returns the same home with further variables, each NAME=VALUE.
func (h *Home) With(env ...string) *Home {
	c := *h
	c.env = maps.Clone(h.env)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		c.Setenv(name, value)
	}
	return &c
}

// Stdin returns the same home, with text as each command's standard input.
func (h *Home) Stdin(text string) *Home {
	c := h.With()
	c.stdin = text
	return c
}

// Env is the whole environment of the home's commands.
func (h *Home) Env() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(h.env)) {
		env = append(env, name+"="+h.env[name])
	}
	return env
}

// File returns the path of a name in Dir.
func (h *Home) File(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(h.Dir, name)
}

// Write creates or replaces a private file in Dir, atomically, and returns its
// path. Content that starts with #! is made executable.
func (h *Home) Write(t testing.TB, name, content string) string {
	t.Helper()
	path, mode := h.File(name), os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path+".draft", []byte(content), mode))
	if h.uid != 0 {
		Must(t, os.Chown(path+".draft", h.uid, h.uid))
	}
	Must(t, os.Rename(path+".draft", path))
	return path
}

// Read returns the content of a file in Dir.
func (h *Home) Read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(h.File(name))
	Must(t, err)
	return string(data)
}

// Command prepares starter, worker, verify or any other program, for a test that runs it itself.
func (h *Home) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	if _, ours := builds[program]; ours {
		program = Binary(t, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = h.Dir, h.Env()
	if h.stdin != "" {
		cmd.Stdin = strings.NewReader(h.stdin)
	}
	endWithTest(cmd)
	if h.uid != 0 {
		runAs(t, cmd, h.uid)
	}
	return cmd
}

// Run runs a program to its end.
func (h *Home) Run(t testing.TB, program string, args ...string) Result {
	t.Helper()
	return start(t, h.Command(t, program, args...)).Wait(t)
}

// Starter runs starter to its end.
func (h *Home) Starter(t testing.TB, args ...string) Result {
	t.Helper()
	return h.Run(t, "starter", args...)
}

// Verify runs verify to its end.
func (h *Home) Verify(t testing.TB, args ...string) Result {
	t.Helper()
	return h.Run(t, "verify", args...)
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
