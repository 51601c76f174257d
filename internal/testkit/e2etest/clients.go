package e2etest

import (
	"os"
	"path/filepath"
	"testing"
)

// Clients copies the programs of a folder under e2e/clients into the home's Dir, with the npm packages that
// `make clients` installed for them. Without those the test is skipped, or fails if $CI is set.
func (h *Home) Clients(t testing.TB, folder string) {
	t.Helper()
	Need(t, "node")
	dir := filepath.Join(Root(t), "e2e", "clients", folder)
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".installed")); err != nil {
		giveUp := t.Skipf
		if os.Getenv("CI") != "" {
			giveUp = t.Fatalf
		}
		giveUp("the packages of e2e/clients/%s are not installed: with npm on PATH, run make clients", folder)
	}
	entries, err := os.ReadDir(dir)
	Must(t, err)
	for _, e := range entries {
		if from := filepath.Join(dir, e.Name()); e.IsDir() {
			Must(t, os.Symlink(from, h.File(e.Name())))
		} else {
			text, err := os.ReadFile(from)
			Must(t, err)
			h.Write(t, e.Name(), string(text))
		}
	}
}
