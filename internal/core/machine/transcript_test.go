package machine_test

import (
	stdcmp "cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
	"github.com/paraph-go/paraph/replay"
)

var update = flag.Bool("update", false, "rewrite the transcripts with what the Machine says now")

// TestTranscripts plays each file in testdata/transcripts, whose README gives the format.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/transcripts/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			want := strings.ReplaceAll(string(must(os.ReadFile(file))), "\r\n", "\n")
			got, records := playTranscript(t, want, false)
			if _, reloaded := playTranscript(t, want, true); !reflect.DeepEqual(records, reloaded) {
				t.Errorf("a trip through JSON after each event changes the records:\n%s", cmp.Diff(records, reloaded))
			}
			if *update {
				must(0, os.WriteFile(file, []byte(got), 0o644))
			} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("the Machine now says otherwise (-file +now); if that is right, run with -update:\n%s", diff)
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// player plays one transcript.
type player struct {
	t      *testing.T
	reload bool
	yaml   string
	script simulate.Script
	run    *simulate.Run
	// holding leaves checks and evaluations in flight.
	holding bool
	printer printer
	all     []record.Record
}

var (
	long        = regexp.MustCompile(`«(\d+)»`)
	requestName = regexp.MustCompile(`#\d+`)
)

func playTranscript(t *testing.T, text string, reload bool) (string, []record.Record) {
	p := &player{t: t, reload: reload}
	var out strings.Builder
	previous := ""
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "  "):
			continue
		case strings.HasPrefix(line, "|"):
			if !strings.HasPrefix(previous, "|") {
				p.yaml = "name: test\n"
			}
			p.yaml += strings.TrimPrefix(line[1:], " ")
		}
		out.WriteString(line)
		if order, ok := strings.CutPrefix(line, "> "); ok {
			order = long.ReplaceAllStringFunc(strings.TrimSpace(order), func(n string) string {
				return strings.Repeat("x", must(strconv.Atoi(strings.Trim(n, "«»"))))
			})
			out.WriteString(p.obey(order))
		}
		previous = line
	}
	p.endRun()
	return out.String(), p.all
}

// endRun holds every run of a transcript to the promise that it replays.
func (p *player) endRun() {
	if p.run == nil {
		return
	}
	if report := must(replay.Run(must(p.run.Evidence()))); !report.OK() || report.Status != string(p.run.Machine.Status()) {
		p.t.Errorf("the run is %s, and replays as %s: %v", p.run.Machine.Status(), report.Status, report.Mismatches)
	}
	p.all, p.run = append(p.all, p.run.Records...), nil
}

func (p *player) obey(order string) string {
	verb, rest, _ := strings.Cut(order, " ")
	switch verb {
	case "with":
		must(0, jsonv.Strict([]byte(rest), &p.script))
		return ""
	case "start":
		p.endRun()
		p.script.Input, p.script.Reload, p.script.Machine = rest, p.reload, max(p.script.Machine, 1)
		run, err := simulate.Start(p.parse(), p.script)
		p.script, p.printer, p.holding = simulate.Script{}, printer{}, false
		if err != nil {
			return "  error: " + err.Error() + "\n"
		}
		p.run = run
	case "retry":
		by, claimed, _ := strings.Cut(rest, " ")
		run, err := p.run.Retry(by, strict[[]record.Returned](stdcmp.Or(claimed, "[]"))...)
		if err != nil {
			return "  error: " + err.Error() + "\n"
		}
		p.endRun()
		p.run, p.printer = run, printer{}
	default:
		before := jsonv.Encode(p.run.Machine)
		if err := p.act(verb, rest); err != nil {
			if string(before) != string(jsonv.Encode(p.run.Machine)) {
				p.t.Errorf("%s: the Machine refused the event, and yet changed", order)
			}
			return "  error: " + err.Error() + "\n"
		}
	}
	p.settle()
	return p.printer.news(p.run)
}

func (p *player) parse() *graph.Definition {
	def, err := graph.Parse("test.yaml", []byte(p.yaml))
	if err != nil {
		p.t.Fatalf("%v\n%s", err, p.yaml)
	}
	return def
}

// settle does what a driver does without waiting for anyone.
func (p *player) settle() {
	for {
		i := slices.IndexFunc(p.run.InFlight, func(c simulate.Command) bool {
			return !p.holding && (c.Kind == record.KindEvaluate || c.Kind == record.KindToolCheck || c.Kind == record.KindReply)
		})
		switch {
		case i >= 0:
			must(0, p.run.Answer(p.run.InFlight[i]))
		case p.run.Machine.Busy():
			must(0, p.run.Continue())
		default:
			return
		}
	}
}

func (p *player) act(verb, rest string) error {
	r := p.run
	target, body, _ := strings.Cut(rest, " ")
	switch verb {
	case "model":
		return r.Reply(p.command(record.KindModelCall, target), strict[record.ModelReplied](body))
	case "tool":
		return r.Return(p.command(record.KindToolCall, target), strict[record.Returned](body))
	case "func":
		return r.Return(p.command(record.KindFuncCall, target), strict[record.Returned](body))
	case "approve", "reject", "happened", "not-happened", "answer":
		by, more, _ := strings.Cut(body, " ")
		vote := approval.Vote{Decision: approval.Decision{Request: p.printer.request(target), Answer: approval.Answer(verb), By: by}}
		if more != "" {
			must(0, jsonv.Strict([]byte(more), &vote))
		}
		_, err := r.Decide(vote)
		return err
	case "policy":
		read := strict[record.PolicyRead](body)
		read.Request = p.printer.request(target)
		return r.Apply(record.KindPolicyRead, read)
	case "timer":
		return r.Apply(record.KindTimerFired, record.TimerFired{Request: p.printer.request(target)})
	case "today":
		r.Today = p.parse()
		tool := r.Today.Tools[target]
		tool.Approval = strict[graph.Approval](body)
		r.Today.Tools[target] = tool
	case "wait":
		return r.Wait(must(time.ParseDuration(target)))
	case "clock":
		r.Now = r.Now.Add(must(time.ParseDuration(target)))
	case "cancel":
		return r.Cancel()
	case "event":
		return r.Apply(record.Kind(target), json.RawMessage(requestName.ReplaceAllStringFunc(body, p.printer.request)))
	case "hold", "release":
		p.holding = verb == "hold"
	default:
		p.t.Fatalf("unknown order %q", verb)
	}
	return nil
}

func strict[T any](text string) T {
	var v T
	if err := jsonv.Strict([]byte(text), &v); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return v
}

// command finds the oldest command in flight for a node, tool or function; NAME#2 is the next oldest.
func (p *player) command(kind record.Kind, target string) simulate.Command {
	name, place, _ := strings.Cut(target, "#")
	skip, _ := strconv.Atoi(place)
	for _, c := range p.run.InFlight {
		if c.Kind == kind && (c.Node == name || c.Tool+c.Func == name) {
			if skip--; skip <= 0 {
				return c
			}
		}
	}
	p.t.Fatalf("no %s for %s is in flight", kind, target)
	panic("unreachable")
}
