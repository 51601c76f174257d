package module

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// floors lists the folders of each floor, from the bottom. The longest folder that holds a package places it.
var floors = []struct {
	name    string
	folders []string
}{
	{"Ground", []string{"internal/ground", "attest", "approval", "redact", "docs"}},
	{"Core", []string{"internal/core", "graph"}},
	{"Edge", []string{"internal/edge", "ledger", "redact/service", "embedded", "activities/model", "activities/internal"}},
	{"Drivers", []string{"internal/driver", "workflows", "activities", "activities/internal/outage", "replay"}},
	{"Services", []string{"internal/service"}},
	{"Doors", []string{".", "paraphtest", "internal/web"}},
	{"Commands", []string{"internal/command", "starter", "worker", "verify", "examples"}},
	{"Tests", []string{"internal/testkit", "e2e", "bench"}},
}

func floorOf(pkg string) (floor int) {
	floor, longest := -1, 0
	for i, f := range floors {
		for _, folder := range f.folders {
			if within(pkg, folder) && len(folder) > longest {
				floor, longest = i, len(folder)
			}
		}
	}
	return floor
}

func relative(pkg string) string { return path.Clean("." + strings.TrimPrefix(pkg, module)) }

// packages maps each of ours to what its non-test files import.
func packages(t *testing.T) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	cmd.Dir = e2etest.Root(t)
	all := map[string][]string{}
	for line := range strings.Lines(output(t, cmd)) {
		words := strings.Fields(line)
		all[relative(words[0])] = words[1:]
	}
	return all
}

func TestNoPackageImportsFromAFloorAbove(t *testing.T) {
	for pkg, imports := range packages(t) {
		floor := floorOf(pkg)
		if floor < 0 {
			t.Errorf("%s is on no floor", pkg)
			continue
		}
		for _, imported := range imports {
			if above := floorOf(relative(imported)); within(imported, module) && above > floor {
				t.Errorf("%s (%s) imports %s (%s)", pkg, floors[floor].name, relative(imported), floors[above].name)
			}
		}
	}
}

func TestTheCoreHasNoClockAndNoWorld(t *testing.T) {
	impure := regexp.MustCompile(`time\.(Now|Since|Until|After|Sleep|Tick)\(|"(os|io|net|net/http|context|log|log/slog|crypto/rand|math/rand(/v2)?)"|"go\.temporal\.io`)
	files, _ := filepath.Glob(filepath.Join(e2etest.Root(t), "internal/core/*/*.go"))
	if len(files) == 0 {
		t.Fatal("the core has no files")
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		e2etest.Must(t, err)
		if found := impure.Find(source); found != nil && !strings.HasSuffix(file, "_test.go") {
			t.Errorf("%s uses %s", file, found)
		}
	}
}

func TestTheArchitecturePagePutsEveryPackageOnItsFloor(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(e2etest.Root(t), "docs/architecture.md"))
	e2etest.Must(t, err)
	for pkg := range packages(t) {
		if pkg == "." || floorOf(pkg) < 0 || within(pkg, "e2e") || within(pkg, "examples") {
			continue
		}
		name := floors[floorOf(pkg)].name
		_, section, _ := strings.Cut(string(page), "| **"+name+"**")
		if section, _, _ = strings.Cut(section, "| **"); !regexp.MustCompile("[`/]" + path.Base(pkg) + "`").MatchString(section) {
			t.Errorf("docs/architecture.md does not list %s under %s", pkg, name)
		}
	}
}
