package runs_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func TestAPeriodsFolderProvesThatNoRunIsMissing(t *testing.T) {
	h, q1 := quarters(t)
	l, trust := runs.Ledger{Home: h}, audit.Trust{Keys: must(h.AttestorKeys(ctx))}
	export := func(s runs.Selection) string {
		dir := filepath.Join(t.TempDir(), "out")
		must(l.ExportPeriod(ctx, s, dir, false))
		return dir
	}
	listed := func(f *audit.FolderFinding) (ids string) {
		for _, r := range f.Runs {
			ids += r.Run + " "
		}
		return ids
	}
	filtered, all := q1, export(runs.Selection{Since: day(0, 1)})
	filtered.Graph = "other"
	for want, s := range map[string]runs.Selection{"small other early late ": q1, "other ": filtered, "": {Since: day(1, 5), Until: day(1, 6)}, "after ": {Since: day(4, 2)}} {
		if f := must(audit.Folder(export(s), trust)); f.Verdict != audit.Verified || f.Complete != (s.Graph == "") || listed(f) != want {
			t.Errorf("%+v: %+v", s, f)
		}
	}

	copyTo := func(from, to string) { must(0, os.WriteFile(to, must(os.ReadFile(from)), 0o600)) }
	for want, damage := range map[string]func(dir string){
		"place 1 in the log":   func(dir string) { must(0, os.Remove(dir+"/000001-small.json")) },
		"place 4 in the log":   func(dir string) { must(0, os.Truncate(dir+"/000004-late.json", 100)) },
		"no run is missing":    func(dir string) { must(0, os.Remove(dir+"/manifest")) },
		"file checkpoint":      func(dir string) { must(0, os.Remove(dir+"/checkpoint")) },
		"no part of this":      func(dir string) { copyTo(all+"/000005-after.json", dir+"/more.json") },
		"place 2 in the log":   func(dir string) { copyTo(dir+"/000001-small.json", dir+"/000002-other.json") },
		"content was changed":  func(dir string) { edit(dir+"/000004-late.json", "20000", "200") },
		"the manifest: its co": func(dir string) { edit(dir+"/manifest", "2026-01-01", "2025-01-01") },
		// The key's holder leaves out the first run, or the last, and signs again.
		"before its range": func(dir string) { shorten(l, dir, q1, 1, 0) },
		"after its range":  func(dir string) { shorten(l, dir, q1, 0, 1) },
	} {
		dir := export(q1)
		damage(dir)
		if f := must(audit.Folder(dir, trust)); f.Verdict != audit.Failed || f.Complete || !strings.Contains(string(jsonv.Encode(f.Problems)), want) {
			t.Errorf("want %q in %+v", want, f.Problems)
		}
	}

	if _, err := l.ExportPeriod(ctx, q1, all, false); !errors.Is(err, runs.ErrFolder) || !must(audit.Folder(all, trust)).OK {
		t.Errorf("a second export to one folder: %v", err)
	}
	// An erased run stays in the period of its seal.
	must(l.Erase(ctx, "small", "dana"))
	if f := must(audit.Folder(export(q1), trust)); f.Verdict != audit.Erased || !f.Complete || len(f.Runs) != 4 {
		t.Errorf("got %+v", f)
	}
}

func edit(file, from, to string) {
	must(0, os.WriteFile(file, []byte(strings.Replace(string(must(os.ReadFile(file))), from, to, 1)), 0o600))
}

// shorten replaces a folder by the export of a shorter period, under a manifest that claims all of s.
func shorten(l runs.Ledger, dir string, s runs.Selection, start, end int) {
	must(0, os.RemoveAll(dir))
	must(l.ExportPeriod(ctx, runs.Selection{Since: s.Since.AddDate(0, 0, 5*start), Until: s.Until.AddDate(0, 0, -5*end)}, dir, false))
	var m audit.Manifest
	content := jsonv.Members(jsonv.Members(must(os.ReadFile(dir + "/manifest")))["content"])
	must(0, jsonv.Strict([]byte(jsonv.Text(content["data"])), &m))
	m.Since, m.Until = s.Since, s.Until.AddDate(0, 0, end)
	must(0, os.WriteFile(dir+"/manifest", must(m.Sign(must(l.Home.Attestor()))), 0o600))
}
