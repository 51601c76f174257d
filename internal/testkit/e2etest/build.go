// Package e2etest is the harness of the end-to-end tests. They run the built
// commands as a user would, so no test binary has to link the Temporal server.
//
//	h := e2etest.NewHome(t)
//	shop := e2etest.NewTools(t)
//	h.Setenv("SHOP_URL", shop.URL)
//	h.Write(t, "refund.yaml", source)
//	h.Worker(t, "refund.yaml")
//	waiting := h.Starter(t, "run", "refund", "--no-wait", "--json").Want(t, 3).View(t)
//	h.Starter(t, "approve", waiting.Request(t).ID, "--as", "alice").Want(t, 0)
//
// Every method takes the test that it serves, so tests can share a worker: see Shared.
package e2etest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds = map[string]func() (string, error){
	"starter": sync.OnceValues(func() (string, error) { return build("starter") }),
	"worker":  sync.OnceValues(func() (string, error) { return build("worker") }),
	"verify":  sync.OnceValues(func() (string, error) { return build("verify") }),
}

// Binary returns the path of starter, worker or verify, building it on first use.
func Binary(t testing.TB, name string) string {
	t.Helper()
	built, ok := builds[name]
	if !ok {
		t.Fatalf("%s is not one of Paraph's commands", name)
	}
	path, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	dir := filepath.Dir(strings.TrimSpace(string(out)))
	return dir, visit(dir)
})

// visit lists every source folder. go test notes what a test reads, and would
// otherwise answer from its cache after the commands have changed.
func visit(top string) error {
	return filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && d.IsDir() && path != top && strings.HasPrefix(d.Name(), "."):
			return filepath.SkipDir
		}
		return err
	})
}

// build keeps its output between runs: go build does not relink what is up to date.
func build(name string) (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, ".tools", "e2e")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, name+".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", path, "./"+name)
	cmd.Dir = top
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}

// Need returns the path of a program. Without it the test is skipped, or fails if $CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	switch {
	case err != nil && os.Getenv("CI") != "":
		t.Fatalf("%s is not on PATH, and CI must run every test", program)
	case err != nil:
		t.Skipf("%s is not on PATH", program)
	}
	return path
}
