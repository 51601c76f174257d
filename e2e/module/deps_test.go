package module

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const module = "github.com/paraph-go/paraph"

func TestPurePackagesLinkNoServerOrDatabase(t *testing.T) {
	temporal, sql := "go.temporal.io", []string{"database/sql", "modernc.org/sqlite", "github.com/jackc"}
	pure := append([]string{temporal}, sql...)
	server := []string{module + "/embedded", temporal + "/server", "github.com/temporalio/ui-server"}
	for pkg, barred := range map[string][]string{
		"./graph":      pure,
		"./approval":   pure,
		"./replay":     pure,
		"./verify":     pure,
		"./attest":     append([]string{module}, pure...),
		".":            server,
		"./paraphtest": server,
	} {
		t.Run(pkg, func(t *testing.T) {
			for _, dep := range deps(t, pkg) {
				if slices.ContainsFunc(barred, func(tree string) bool { return within(dep, tree) }) {
					t.Errorf("%s links %s", pkg, dep)
				}
			}
		})
	}
	// The same look finds all of them where they belong, so their names are not out of date.
	linked := deps(t, "./examples/kyc")
	for _, tree := range slices.Concat(pure, server) {
		if !slices.ContainsFunc(linked, func(dep string) bool { return within(dep, tree) }) {
			t.Errorf("nothing links %s any more; bar what replaced it", tree)
		}
	}
}

func within(pkg, tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") }

func deps(t *testing.T, pkg string) []string {
	t.Helper()
	cmd := exec.Command("go", "list", "-deps", "-f", "{{if .DepOnly}}{{.ImportPath}}{{end}}", pkg)
	cmd.Dir = e2etest.Root(t)
	return strings.Fields(output(t, cmd))
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
