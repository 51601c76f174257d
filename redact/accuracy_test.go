package redact

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// dataDir holds outside data, which is not part of the repository.
var dataDir = cmp.Or(os.Getenv("PARAPH_TEST_DATA"), "../../shared/data") + "/"

var labelKinds = map[string]string{
	"EMAIL_ADDRESS": kindEmail, "PHONE_NUMBER": kindPhone, "CREDIT_CARD": kindCard, "IBAN_CODE": kindIBAN, "US_SSN": kindSSN,
	Person: Person, "STREET_ADDRESS": kindAddress, kindAddress: kindAddress, kindBirth: kindBirth,
}

type sentence struct {
	text   string
	labels []Span // in bytes; Kind is empty for a type with no default detector
}

func labelledSentences(b *testing.B, set string) (all []sentence) {
	data, err := os.ReadFile(dataDir + set + ".jsonl")
	if err != nil {
		b.Skipf("no labelled sentences: set PARAPH_TEST_DATA to the folder that holds %s.jsonl", set)
	}
	for line := range strings.Lines(string(data)) {
		var row struct {
			Text  string
			Spans []struct {
				Start, End int
				Type       string
			}
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			b.Fatal(err)
		}
		s, runes := sentence{text: row.Text}, []rune(row.Text)
		for _, l := range row.Spans {
			if runes[l.Start] != '@' { // a handle is no name
				s.labels = append(s.labels, Span{len(string(runes[:l.Start])), len(string(runes[:l.End])), labelKinds[l.Type]})
			}
		}
		all = append(all, s)
	}
	return all
}

// BenchmarkAccuracy counts a span as right only if its start, end and kind all equal a label's.
func BenchmarkAccuracy(b *testing.B) {
	all, s := labelledSentences(b, "pii/presidio-synth-v2"), newScanner(b, Options{})
	measure := func(name string, counts func(kind string) bool) {
		b.Run(name, func(b *testing.B) {
			var labels, found, right float64
			for b.Loop() {
				labels, found, right = 0, 0, 0
				for i := range all {
					for _, l := range all[i].labels {
						if counts(l.Kind) {
							labels++
						}
					}
					for _, span := range s.Scan(all[i].text) {
						if counts(span.Kind) {
							found++
							if slices.Contains(all[i].labels, span) {
								right++
							}
						}
					}
				}
			}
			b.ReportMetric(labels, "labels")
			b.ReportMetric(found, "found")
			b.ReportMetric(right/labels, "recall")
			b.ReportMetric(right/found, "precision")
		})
	}
	exact := []string{kindEmail, kindPhone, kindCard, kindIBAN, kindSSN}
	measure("five-kinds", func(kind string) bool { return slices.Contains(exact, kind) })
	for _, kind := range exact {
		measure(kind, func(k string) bool { return k == kind })
	}
	measure("all-types", func(string) bool { return true })
}

type file struct{ path, text string }

// goDistribution reads the sources and documents that come with the toolchain.
func goDistribution(b *testing.B, tests bool) (files []file) {
	out, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		b.Skip("no Go distribution:", err)
	}
	root := os.DirFS(strings.TrimSpace(string(out)))
	err = fs.WalkDir(root, ".", func(path string, d fs.DirEntry, err error) error {
		isTest := strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata/") || strings.HasPrefix(path, "test/")
		if err != nil || d.IsDir() || isTest != tests || !slices.Contains([]string{".go", ".s", ".md", ".html", ".txt"}, filepath.Ext(path)) {
			return err
		}
		data, err := fs.ReadFile(root, path)
		if utf8.Valid(data) {
			files = append(files, file{path, string(data)})
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return files
}

// BenchmarkFalsePositives counts every span in the Go distribution. With -v it lists them.
func BenchmarkFalsePositives(b *testing.B) {
	s := newScanner(b, Options{})
	for _, name := range []string{"sources", "tests"} {
		b.Run(name, func(b *testing.B) {
			files := goDistribution(b, name == "tests")
			counts := map[string]float64{}
			for b.Loop() {
				clear(counts)
				for _, f := range files {
					counts["MB"] += float64(len(f.text)) / 1e6
					if strings.HasSuffix(f.path, ".go") {
						counts["MB-of-go"] += float64(len(f.text)) / 1e6
					}
					for _, span := range s.Scan(f.text) {
						counts[span.Kind]++
						if span.Kind == Person && strings.HasSuffix(f.path, ".go") {
							counts["PERSON-in-go"]++
						}
						if testing.Verbose() {
							b.Logf("%s %s %q", span.Kind, f.path, f.text[max(span.Start-30, 0):span.Start]+"«"+f.text[span.Start:min(span.End, span.Start+60)]+"»")
						}
					}
				}
			}
			for unit, n := range counts {
				b.ReportMetric(n, unit)
			}
		})
	}
}
