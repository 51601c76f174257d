package bench

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// cost is what the built commands take to run a graph, export it, verify it and audit its home.
type cost struct {
	// runMS is the time that run takes, and allMS that of all four.
	runMS, allMS float64
	// The rest are in MB. peak is the highest of any command.
	ledger, capsule, peak float64
}

// world answers /rows?n=N with N rows, /text?n=N with N bytes, and any other path with N zeros and a last number. Each text is new.
func world(b *testing.B) string {
	calls := 0
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n int
		_, _ = fmt.Sscan(r.FormValue("n"), &n)
		w.Header().Set("Content-Type", "application/json")
		answer := "[" + strings.Repeat("0,", n) + r.FormValue("last") + "]"
		switch r.URL.Path {
		case "/rows":
			rows := make([]string, n)
			for i := range rows {
				rows[i] = fmt.Sprintf(`{"id":%d,"email":"user%d@example.com","note":"%s"}`, i, i, strings.Repeat("in stock ", 20))
			}
			answer = "[" + strings.Join(rows, ",") + "]"
		case "/text":
			calls++
			answer = fmt.Sprintf(`"page %d: %s"`, calls, strings.Repeat("all well. ", n/10))
		}
		_, _ = io.WriteString(w, answer)
	}))
	b.Cleanup(s.Close)
	return s.URL
}

// measure runs a graph of these channels and nodes, which starts at the node first.
func measure(b *testing.B, channels, nodes string) (c cost) {
	h := e2etest.NewHome(b)
	h.Write(b, "growth.yaml", fmt.Sprintf(`name: growth
limits: {steps: 1000000}
channels: {i: {type: integer}, %s}
tools:
  get: {http: {method: GET, url: "%s/{{ args.what }}?n={{ args.n }}&last={{ has(args.last) ? args.last : 0 }}"}, approval: never}
start: first
nodes: {%s}`, channels, world(b), nodes))
	command := func(program string, args ...string) float64 {
		cmd := h.Command(b, program, args...)
		var said strings.Builder
		cmd.Stderr = &said
		took := timed(b, func() error {
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s %s: %w: %s", program, args[0], err, said.String()[max(0, said.Len()-2000):])
			}
			return nil
		})
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1000
		c.allMS, c.peak = c.allMS+took, max(c.peak, peak)
		b.Logf("%s %s: %.0f ms, %.0f MB", program, args[0], took, peak)
		return took
	}
	c.runMS = command("starter", "run", "growth.yaml", "--id", "r")
	capsule := h.Write(b, "capsule.json", "")
	command("starter", "export", "r", "-o", capsule)
	command("verify", capsule, "--key", h.Write(b, "key.pub", h.Starter(b, "key").Want(b, 0).Stdout))
	command("starter", "audit")
	c.capsule = float64(must(os.Stat(capsule)).Size()) / 1e6
	for _, name := range must(fs.Glob(os.DirFS(h.Path), "ledger*")) {
		c.ledger += float64(must(os.Stat(filepath.Join(h.Path, name))).Size()) / 1e6
	}
	return c
}

// BenchmarkGrowth runs each loop at a usual length, and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	const (
		again  = `next: [{when: "i < %[1]d", to: first}]`
		count  = `i: "{{ i + 1 }}"`
		adding = `first: {set: {kept: %s, ` + count + `}, ` + `%s}`
	)
	line := `"{{ i }} ` + strings.Repeat("all well. ", 100) + `"`
	for _, loop := range []struct {
		name            string
		turns           int
		channels, nodes string
	}{
		{"append", 100, `kept: {type: array, reducer: append}`, fmt.Sprintf(adding, line, again)},
		{"append-noLog", 100, `kept: {type: array, reducer: append, noLog: true}, seen: {type: any}`,
			`first: {set: {kept: ` + line + `}, next: look}, look: {tool: {name: get, args: {what: text, n: 100}, output: seen}, next: count}, count: {set: {` + count + `}, ` + again + `}`},
		{"concatenate", 100, `kept: {type: array}`, fmt.Sprintf(adding, `"{{ kept + [string(i) + ' `+strings.Repeat("all well. ", 100)+`'] }}"`, again)},
		{"merge", 100, `kept: {type: object, reducer: merge}`, fmt.Sprintf(adding, `"{{ {'k' + string(i): '`+strings.Repeat("all well. ", 100)+`'} }}"`, again)},
		{"pages", 20, `kept: {type: array, reducer: append}`,
			`first: {tool: {name: get, args: {what: text, n: 20000}, output: kept}, next: count}, count: {set: {` + count + `}, next: [{when: "size(kept) < %[1]d", to: first}]}`},
		{"index", 200, `rows: {type: array}, row: {type: any}`,
			`first: {tool: {name: get, args: {what: rows, n: %[1]d}, output: rows}, next: read}, read: {set: {row: "{{ rows[i] }}", ` + count + `}, next: [{when: "i < size(rows)", to: read}]}`},
	} {
		b.Run(loop.name, func(b *testing.B) {
			for b.Loop() {
				usual := measure(b, loop.channels, fmt.Sprintf(loop.nodes, loop.turns))
				long := measure(b, loop.channels, fmt.Sprintf(loop.nodes, 10*loop.turns))
				b.ReportMetric(long.runMS, "run-ms")
				b.ReportMetric(long.capsule, "capsule-MB")
				b.ReportMetric(long.peak, "peak-MB")
				b.ReportMetric(long.allMS/usual.allMS, "×time")
				b.ReportMetric(long.ledger/usual.ledger, "×ledger")
				b.ReportMetric(long.capsule/usual.capsule, "×capsule")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkMemory(b *testing.B) {
	results := func(n int, to string) string {
		return fmt.Sprintf(`first: {tool: {name: get, args: {what: text, n: 4000000}, output: %s}, next: count}, count: {set: {i: "{{ i + 1 }}"}, next: [{when: "i < %d", to: first}]}`, to, n)
	}
	for _, c := range []struct{ name, nodes string }{
		{"32MB", results(8, "last")},
		{"320MB", results(80, "last")},
		{"320MB-kept", results(80, "kept")},
		{"each-8x8MiB-of-zeros", `first: {each: {in: "[1, 2, 3, 4, 5, 6, 7, 8]", node: one, output: kept}}, one: {tool: {name: get, args: {what: zeros, n: 4194000, last: "{{ item }}"}}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				cost := measure(b, `last: {type: any}, kept: {type: array, reducer: append}`, c.nodes)
				b.ReportMetric(cost.peak, "peak-MB")
				b.ReportMetric(cost.capsule, "capsule-MB")
			}
		})
	}
}
