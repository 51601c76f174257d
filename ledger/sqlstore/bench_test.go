package sqlstore

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
	"github.com/paraph-go/paraph/ledger"
)

func BenchmarkSQLite(b *testing.B) { benchmarkDatabase(b, tempFile(b)) }

func BenchmarkPostgres(b *testing.B) { benchmarkDatabase(b, testpg.Start(b).URL(b)) }

// benchmarkDatabase measures a ledger in which 10,000 runs are waiting.
func benchmarkDatabase(b *testing.B, location string) {
	s, ctx := open(b, location), b.Context()
	var filling errgroup.Group
	filling.SetLimit(64)
	content := `"` + strings.Repeat("x", 300) + `"`
	for i := range 10_000 {
		filling.Go(func() error {
			id, at := fmt.Sprintf("waiting-%d", i), epoch.Add(time.Duration(i)*time.Second)
			if _, err := s.Create(ctx, ledger.Run{ID: id, Started: at}); err != nil {
				return err
			}
			ask := batch(&attest.Head{Run: id}, "asked", content)
			ask.Status, ask.Open = "waiting", []ledger.Request{{ID: id, Opened: at, Data: []byte(content)}}
			return s.Append(ctx, ask)
		})
	}
	check(b, filling.Wait())

	var runs atomic.Int64
	fresh := func() *attest.Head { return start(b, s, fmt.Sprint("run-", runs.Add(1))) }
	toolStep := func(h *attest.Head) error {
		call := int(h.Next)
		if _, err := s.Run(ctx, h.Run); err != nil {
			return err
		}
		if _, err := s.Claim(ctx, batch(h, "step", content, content, content, content), call); err != nil {
			return err
		}
		return s.Settle(ctx, h.Run, call, []byte(content))
	}
	b.Run("ToolStep16AtOnce", func(b *testing.B) {
		var steps atomic.Int64
		var workers errgroup.Group
		for range 16 {
			h := fresh()
			workers.Go(func() (err error) {
				for err == nil && steps.Add(1) <= int64(b.N) {
					err = toolStep(h)
				}
				return err
			})
		}
		check(b, workers.Wait())
	})

	h := fresh()
	values, names := make([]ledger.Value, 100_000), make([]string, 100_000)
	for i := range values {
		names[i] = fmt.Sprintf("[EMAIL_%08x]", uint32(i)*2654435761)
		values[i] = ledger.Value{Name: names[i], Kind: "EMAIL", Digest: content[:64], Box: []byte(content[:64])}
	}
	// The planner's statistics date from when there was one value.
	filled := fresh().Run
	check(b, errOf(s.PutValues(ctx, filled, values[:1])))
	execute(b, s, `ANALYZE paraph_values`)
	for _, c := range []struct {
		name string
		op   func() error
	}{
		{"ToolStep", func() error { return toolStep(h) }},
		{"Append", func() error { return s.Append(ctx, batch(h, "step", content, content)) }},
		{"CreateAndSeal", func() error { return s.Append(ctx, batch(fresh(), attest.KindSeal, content)) }},
		{"Run", func() error { return errOf(s.Run(ctx, h.Run)) }},
		{"RunsPage", func() error {
			return errOf(s.Runs(ctx, ledger.RunFilter{Status: "waiting", After: "waiting-5000", Limit: 100}))
		}},
		{"RunsSearch", func() error { return errOf(s.Runs(ctx, ledger.RunFilter{Search: "absent", Limit: 100})) }},
		{"RequestsPage", func() error { return errOf(s.Requests(ctx, ledger.RequestFilter{After: "waiting-5000", Limit: 100})) }},
		{"RequestsOfRun", func() error { return errOf(s.Requests(ctx, ledger.RequestFilter{Run: "waiting-5000"})) }},
		{"RequestsAll", func() error { return errOf(s.Requests(ctx, ledger.RequestFilter{})) }},
		{"Conversation", func() error { return errOf(s.Entries(ctx, h.Run, ledger.EntryFilter{Conversation: "c"})) }},
		{"Stats", func() error { return errOf(s.Stats(ctx)) }},
		{"Open", func() error {
			again, err := Open(ctx, location)
			if err != nil {
				return err
			}
			return again.Close()
		}},
		{"Put100000Values", func() error {
			filled = fresh().Run
			return errOf(s.PutValues(ctx, filled, values))
		}},
		{"Get100000Values", func() error { return errOf(s.Values(ctx, filled, ledger.ValueFilter{Names: names})) }},
		{"Get1Value", func() error { return errOf(s.Values(ctx, filled, ledger.ValueFilter{Names: names[:1]})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				check(b, c.op())
			}
		})
	}
}
