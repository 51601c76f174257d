package module

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/e2etest"
)

func TestEveryGoSampleIsCodeThatRuns(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(e2etest.Root(t), name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(data)), " ")
	}
	code := read("example_test.go") + read("examples/agent/main.go") + read("paraphtest/paraphtest_test.go")
	samples := regexp.MustCompile("```go (.*?) ```").FindAllStringSubmatch(read("docs/go.md"), -1)
	if len(samples) == 0 {
		t.Fatal("docs/go.md has no Go sample")
	}
	for _, sample := range samples {
		if !strings.Contains(code, sample[1]) {
			t.Errorf("no example or test has this sample of docs/go.md:\n%s", sample[1])
		}
	}
}
