package replay_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/replay"
)

// Each line of the file is a run as the first release recorded it: those of its transcripts, and 100 random ones.
func TestRunsOfMachineVersion1Replay(t *testing.T) {
	file, err := os.Open("testdata/machine-1.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	lines, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	for d := json.NewDecoder(lines); d.More(); n++ {
		var records []record.Record
		if err := d.Decode(&records); err != nil {
			t.Fatal(err)
		}
		head, e := attest.Head{Run: "run-1"}, &attest.Evidence{Run: "run-1", Contents: map[string]attest.Content{}}
		for _, r := range records {
			content := attest.Content{Data: string(r.Data)}
			e.Records, e.Contents[content.Digest()] = append(e.Records, head.Append(r.Time, string(r.Kind), r.Labels, content)), content
		}
		if report, err := replay.Run(e); err != nil || !report.OK() {
			t.Errorf("line %d does not replay: %v, %v", n+1, report, err)
		}
	}
	if n != 170 {
		t.Errorf("replayed %d runs", n)
	}
}
