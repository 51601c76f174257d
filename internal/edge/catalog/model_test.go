package catalog_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func TestSampleModelsAreInService(t *testing.T) {
	for name, at := range map[string][2]string{
		catalog.SampleOpenAI:    {"github.com/openai/openai-go/v3", "shared/shared.go"},
		catalog.SampleAnthropic: {"github.com/anthropics/anthropic-sdk-go/v2", "message.go"},
	} {
		dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", at[0]).Output()
		if err != nil {
			t.Fatal(err)
		}
		source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), at[1]))
		constant := regexp.MustCompile(`(?m)(^\t//.*\n)*^\t\w+ +\w*Model = "` + regexp.QuoteMeta(name) + `"`).Find(source)
		if constant == nil || strings.Contains(string(constant), "Deprecated") {
			t.Errorf("the SDK does not list %s as in service: %s %v", name, constant, err)
		}
	}
}

func TestUsersAreShownOnlyTheSampleModels(t *testing.T) {
	name, root, found := regexp.MustCompile(`\b(gpt-\d|claude-[a-z]+-\d|claude-\d)([.-]?\w)*`), os.DirFS("../../.."), 0
	for _, top := range []string{"README.md", "doc.go", "example_test.go", "docs", "examples", "starter", "worker"} {
		err := fs.WalkDir(root, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := fs.ReadFile(root, path)
			for _, shown := range name.FindAllString(string(text), -1) {
				if found++; shown != catalog.SampleOpenAI && shown != catalog.SampleAnthropic {
					t.Errorf("%s names %s: use %s or %s", path, shown, catalog.SampleOpenAI, catalog.SampleAnthropic)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if found == 0 {
		t.Error("no name was found")
	}
}
