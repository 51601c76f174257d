package record_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, pattern string) string {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	var text strings.Builder
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text.Write(data)
	}
	return text.String()
}

// Constants cannot be listed at run time, so the names come from the source.
func TestRecordsPageNamesEveryKindAndField(t *testing.T) {
	page, source := read(t, "../../../docs/records.md"), read(t, "*.go")
	for _, c := range []struct{ source, pattern, prefix string }{
		{source, `\tKind\w+ +Kind = "(.+)"`, "\n| "},
		{read(t, "../../../attest/*.go"), `\tKind\w+ += "(.+)"`, "\n| "},
		{source, `\tLabel\w+ += "(.+)"`, ""},
		{strings.Replace(source, read(t, "record.go"), "", 1) + read(t, "../../../approval/vote.go") + read(t, "../../../approval/request.go"), `json:"(\w+)`, ""},
	} {
		names := regexp.MustCompile(c.pattern).FindAllStringSubmatch(c.source, -1)
		if len(names) == 0 {
			t.Errorf("nothing in the source matches %s", c.pattern)
		}
		for _, name := range names {
			if !strings.Contains(page, c.prefix+"`"+name[1]+"`") {
				t.Errorf("docs/records.md does not describe %s", name[1])
			}
		}
	}
}
