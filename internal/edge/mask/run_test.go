package mask

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
	"github.com/paraph-go/paraph/redact"
)

var ctx = context.Background()

const (
	address = "ann@example.com"
	card    = "4111111111111111"
)

// token is in GitHub's format, and credentialText in none that a detector knows.
var token, credentialText = "ghp_" + digits("a token")[:18] + "QwErTyUiOpAsDfGhJk", digits("a credential")[:24]

func digits(phrase string) string {
	sum := sha256.Sum256([]byte(phrase))
	return hex.EncodeToString(sum[:])
}

func both[A, B any](a A, b B, err error) (A, B) { return must(a, err), b }

func first[A, B any](a A, _ B, err error) A { return must(a, err) }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// wrote masks what a model wrote, and returns what it made up too.
func wrote(b *Boundary, value json.RawMessage, hide string) (masked json.RawMessage, invented []string, err error) {
	masked, err = In(ctx, b, value, Source{Model: true, Invented: &invented, Hide: hide})
	return masked, invented, err
}

func raw(text string) json.RawMessage { return must(jsonv.Canonical([]byte(text))) }

var named = regexp.MustCompile(`\[([A-Z][A-Z0-9_]{0,47})_[0-9a-f]{8,64}\]`)

// kinds writes each placeholder as «KIND», since its digits differ from run to run.
func kinds[T ~string | ~[]byte](masked T) string {
	return named.ReplaceAllString(string(masked), "«$1»")
}

// A site is a real ledger that counts its use.
type site struct {
	ledger.Store
	keys                *Keys
	runs, reads, writes int
}

func newSite(t testing.TB) *site {
	store := must(sqlstore.Open(ctx, filepath.Join(t.TempDir(), "ledger.db")))
	t.Cleanup(func() { equal(t, "closing the ledger", store.Close(), nil) })
	return &site{Store: store, keys: newKeys()}
}

func (s *site) Values(ctx context.Context, run string, f ledger.ValueFilter) ([]ledger.Value, error) {
	s.reads++
	return s.Store.Values(ctx, run, f)
}

func (s *site) PutValues(ctx context.Context, run string, vs []ledger.Value) ([]string, error) {
	s.writes++
	return s.Store.PutValues(ctx, run, vs)
}

type run struct {
	*site
	row ledger.Run
}

func (s *site) start() run {
	s.runs++
	id := fmt.Sprint("run-", s.runs)
	return run{s, must(s.Create(ctx, ledger.Run{ID: id, Key: must(s.keys.NewRunKey(id))}))}
}

func newRun(t testing.TB) run { return newSite(t).start() }

func (r run) vault() *Vault { return must(r.keys.Vault(r.site, r.row)) }

// with returns the Boundary of a new activity, which shares only the ledger with the others.
func (r run) with(c Config) *Boundary { return New(r.vault(), c) }

func (r run) fresh() *Boundary { return r.with(Config{}) }

func (r run) restore(masked json.RawMessage, reveal Destination) string {
	return string(must(Out(ctx, r.fresh(), masked, reveal)))
}

func (r run) restoreText(masked string) string {
	return must(Out(ctx, r.fresh(), masked, Worker))
}

// An analyzer stands in for the service: it claims what its patterns match, and notes what it was shown.
type analyzer struct {
	claims [][2]string // kind, pattern
	err    error
	mu     sync.Mutex
	seen   []string
}

func (a *analyzer) Analyze(_ context.Context, text string) (spans []redact.Span, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seen = append(a.seen, text)
	for _, claim := range a.claims {
		for _, m := range regexp.MustCompile(claim[1]).FindAllStringIndex(text, -1) {
			spans = append(spans, redact.Span{Start: m[0], End: m[1], Kind: claim[0]})
		}
	}
	return spans, a.err
}

func claiming(kind, pattern string) *analyzer { return &analyzer{claims: [][2]string{{kind, pattern}}} }

type analyzerFunc func(context.Context, string) ([]redact.Span, error)

func (f analyzerFunc) Analyze(ctx context.Context, text string) ([]redact.Span, error) {
	return f(ctx, text)
}

func lacks(t testing.TB, what, text string, values ...string) {
	t.Helper()
	for _, value := range values {
		if strings.Contains(text, value) {
			t.Fatalf("%s holds %q: %s", what, value, text)
		}
	}
}
