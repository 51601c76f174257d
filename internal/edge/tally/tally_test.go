package tally_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var daily = graph.Total{Of: "args.n", Per: "args.to", Within: "24h", Over: new(100.0)}

// A site is one worker's hold on a ledger that has one run.
type site struct {
	t       testing.TB
	store   ledger.Store
	keys    *mask.Keys
	run     ledger.Run
	keyFile string
}

func open(t testing.TB, url, keyFile string) *site {
	if _, absent := os.Stat(keyFile); absent != nil {
		must(0, mask.GenerateKeys(keyFile))
	}
	s := &site{t: t, store: must(sqlstore.Open(t.Context(), url)), keys: must(mask.LoadKeys(keyFile)), keyFile: keyFile}
	t.Cleanup(func() { _ = s.store.Close() })
	s.run = must(s.store.Create(t.Context(), ledger.Run{ID: "r", Owner: "o", Key: must(s.keys.NewRunKey("r"))}))
	return s
}

func onBoth(t *testing.T, test func(t *testing.T, worker func() *site)) {
	for name, url := range map[string]func(*testing.T) string{
		"SQLite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "ledger.db") },
		"Postgres": func(t *testing.T) string { return testpg.Start(t).URL(t) },
	} {
		t.Run(name, func(t *testing.T) {
			url, keyFile := url(t), filepath.Join(t.TempDir(), "key")
			test(t, func() *site { return open(t, url, keyFile) })
		})
	}
}

func (s *site) book() *tally.Book {
	return &tally.Book{Store: s.store, Keys: s.keys, Tool: "g/pay", Run: "r"}
}

func (s *site) count(b *tally.Book, total graph.Total, args string) *approval.Total {
	return must(b.Count(s.t.Context(), total, policy.Call{Args: []byte(args)}, false))
}

func (s *site) entry(number int, args string, age time.Duration) *ledger.Call {
	return tally.Entry("g/pay", s.run, nil, record.ToolCall{Command: record.Command{Call: number}, Args: []byte(args)}, time.Now().Add(-age))
}

func (s *site) claim(call *ledger.Call, after *int64) error {
	_, err := s.store.Claim(s.t.Context(), ledger.Batch{Run: "r", Owner: "o", Call: call, After: after}, call.Number)
	return err
}

func TestRacingWorkersTakeExactlyWhatALimitAllows(t *testing.T) {
	onBoth(t, func(t *testing.T, worker func() *site) {
		const args = `{"n":7,"to":"a"}`
		var made, numbers atomic.Int64
		var racing sync.WaitGroup
		for _, s := range []*site{worker(), worker(), worker(), worker()} {
			racing.Go(func() {
				for b := s.book(); !s.count(b, daily, args).Over; b = s.book() {
					if err := s.claim(s.entry(int(numbers.Add(1)), args, 0), b.After); err == nil {
						made.Add(1)
					} else if !errors.Is(err, ledger.ErrOvertaken) {
						t.Error(err)
						return
					}
				}
			})
		}
		if racing.Wait(); made.Load() != 100/7 {
			t.Errorf("%d calls were made", made.Load())
		}
	})
}

func TestWhatCountsTowardATotal(t *testing.T) {
	onBoth(t, func(t *testing.T, worker func() *site) {
		s := worker()
		want := func(what string, total graph.Total, sum string) {
			t.Helper()
			if got := s.count(s.book(), total, `{"n":1,"to":"ada@example.com"}`); string(got.Before) != sum {
				t.Errorf("%s: the sum is %q, want %s", what, got.Before, sum)
			}
		}
		want("at first", daily, "0")
		b := mask.New(must(s.keys.Vault(s.store, s.run)), mask.Config{})
		masked := must(mask.In(t.Context(), b, "Ada@example.com", mask.Source{}))
		for number, c := range []struct {
			args string
			age  time.Duration
		}{
			{`{"n":0.1,"to":"` + masked + `"}`, 0}, {`{"n":0.2,"to":"ada@example.com "}`, 2 * time.Hour},
			{`{"n":4,"to":"ada@example.com"}`, 25 * time.Hour}, {`{"n":8,"to":"bob"}`, 0}, {`{"n":16,"to":"ada@example.com"}`, 0},
		} {
			must(0, s.claim(s.entry(number, c.args, c.age), nil))
		}
		want("by group and time", daily, "16.3")
		must(0, errors.Join(s.book().Void(t.Context(), 4), s.book().Void(t.Context(), 4), s.book().Void(t.Context(), 99)))
		want("once one is void", daily, "0.3")
		want("a new total", graph.Total{Of: "args.n", Over: daily.Over}, "12.3")
		want("a count", graph.Total{Per: "args.to", Within: "1h", Over: daily.Over}, "1")
		must(0, errors.Join(mask.AddKey(s.keyFile), s.keys.Rotate(t.Context(), s.store)))
		lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(s.keyFile)))), "\n")
		must(0, os.WriteFile(s.keyFile, []byte(strings.Join(lines[:len(lines)-1], "\n")), 0o600)) // without the old key
		s.keys = must(mask.LoadKeys(s.keyFile))
		want("after a rotation", daily, "0.3")
	})
}

func TestAMaskedAmountIsCountedAndNotShown(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ledger.db"), filepath.Join(t.TempDir(), "key"))
	s.count(s.book(), daily, `{}`)
	hidden := must(mask.In(t.Context(), mask.New(must(s.keys.Vault(s.store, s.run)), mask.Config{}), json.RawMessage("99"), mask.Source{Hide: "NOLOG"}))
	must(0, s.claim(s.entry(1, `{"n":`+string(hidden)+`,"to":"a"}`, 0), nil))
	if got := s.count(s.book(), daily, `{"n":2,"to":"a"}`); !got.Over || got.Before != "" || len(got.Latest) != 1 || got.Latest[0].Amount != "" {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkTotal checks a total, and claims a call, after so many earlier ones in the same group and window.
func BenchmarkTotal(b *testing.B) {
	const args = `{"n":1,"to":"a"}`
	for _, database := range []string{"SQLite", "Postgres"} {
		for _, earlier := range []int{1000, 100_000} {
			b.Run(fmt.Sprint(database, "/", earlier), func(b *testing.B) {
				url := filepath.Join(b.TempDir(), "ledger.db")
				if database == "Postgres" {
					url = testpg.Start(b).URL(b)
				}
				s := open(b, url, filepath.Join(b.TempDir(), "key"))
				s.count(s.book(), daily, args)
				for from := 0; from < earlier; from += 500 {
					calls := make([]ledger.Call, 500)
					for i := range calls {
						calls[i] = *s.entry(from+i, args, time.Hour)
					}
					must(0, s.store.(ledger.Counter).List(b.Context(), calls))
				}
				if got := s.count(s.book(), daily, args); string(got.Before) != fmt.Sprint(earlier) {
					b.Fatalf("the sum is %s", got.Before)
				}
				for number := earlier; b.Loop(); number++ {
					book := s.book()
					s.count(book, daily, args)
					must(0, s.claim(s.entry(number, args, 0), book.After))
				}
			})
		}
	}
}
