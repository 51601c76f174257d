package module

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestFreshModuleRunsTheExamples(t *testing.T) {
	bin := buildOutside(t, "kyc", "agent")

	t.Run("kyc", func(t *testing.T) {
		got := e2etest.NewHome(t).Run(t, filepath.Join(bin, "kyc")).Want(t, 0,
			"The reviewer sent your last note back: Say where the funds come from.",
			"completed, verified: true", "holds the passport: false")
		if n := strings.Count(got.Stdout, "asked:"); n != 2 || got.Stderr != "" {
			t.Errorf("want two reviews and no log, got %s", got)
		}
	})

	for answer, told := range map[string]string{"approve": "paid back A1", "reject": "not made: rejected by"} {
		t.Run("agent/"+answer, func(t *testing.T) {
			model := modeltest.New(t,
				modeltest.Reply{Calls: []modeltest.Call{{Name: "refund", Args: `{"Order":"A1"}`}}},
				modeltest.Reply{Text: "That is all."}).ExpectRefusals() // away from OpenAI's address, Chat is tried first
			h := e2etest.NewHome(t, "OPENAI_BASE_URL="+model.URL)
			h.Stdin("maybe\n"+answer+"\n").Run(t, filepath.Join(bin, "agent")).Want(t, 0, "Call refund", "That is all.")
			if last := model.Requests()[1].Last().Content; !strings.Contains(last, told) {
				t.Errorf("the model was told %q, want %q", last, told)
			}
		})
	}
}

// buildOutside copies examples into a new module, which gets Paraph with go get
// from a git repository of the working tree. It returns the folder of the programs.
//
// The build and module caches are the user's, or this would take minutes. So each
// state of the tree leaves one version in the module cache, dated 2000.
func buildOutside(t *testing.T, examples ...string) string {
	t.Helper()
	e2etest.Need(t, "git")
	root, repo, dir := e2etest.Root(t), t.TempDir(), t.TempDir()
	env := append(os.Environ(),
		"GOWORK=off", "GOPRIVATE=github.com/paraph-go", "GONOPROXY=", "GONOSUMDB=",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+filepath.ToSlash(repo)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	)
	// An unchanged tree makes the same commit, whose packages are then compiled already.
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, who+"_NAME=test", who+"_EMAIL=test@example.com", who+"_DATE=2000-01-01T00:00:00Z")
	}
	run := func(dir, program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, env
		return strings.TrimSpace(output(t, cmd))
	}

	run(repo, "git", "init", "--quiet", "--bare", "--initial-branch=main")
	run(root, "git", "--git-dir", repo, "--work-tree", root, "add", "--all")
	run(root, "git", "--git-dir", repo, "--work-tree", root, "commit", "--quiet", "--message", "Working tree")

	for _, name := range examples {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, "examples", name))); err != nil {
			t.Fatal(err)
		}
	}
	// Known sums spare a look-up of every dependency in the checksum database.
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	run(dir, "go", "mod", "init", "example.com/fresh")
	version := "@" + run(repo, "git", "--git-dir", repo, "rev-parse", "main")
	run(dir, "go", "get", module+version, module+"/embedded"+version)
	if from := run(dir, "go", "list", "-m", "-f", "{{.Dir}}", module); !strings.Contains(from, "paraph@v0.0.0-2000") {
		t.Fatalf("the module came from %q, not from the repository", from)
	}
	bin := t.TempDir()
	run(dir, "go", "build", "-ldflags", "-s -w", "-o", bin, "./...")
	return bin
}
