package mask

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func errOf[T any](_ T, err error) error { return err }

func secretOf(phrase string) []byte {
	sum := sha256.Sum256([]byte(phrase))
	return sum[:]
}

func newStore(t testing.TB) ledger.Store {
	s, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func startRun(t testing.TB, k *Keys, s ledger.Store, id string) *Vault {
	t.Helper()
	key, err := k.NewRunKey(id)
	check(t, err)
	check(t, errOf(s.Create(t.Context(), ledger.Run{ID: id, Key: key})))
	return openVault(t, k, s, id)
}

func tryVault(t testing.TB, k *Keys, s ledger.Store, id string) (*Vault, error) {
	r, err := s.Run(t.Context(), id)
	check(t, err)
	return k.Vault(s, r)
}

func openVault(t testing.TB, k *Keys, s ledger.Store, id string) *Vault {
	t.Helper()
	v, err := tryVault(t, k, s, id)
	check(t, err)
	return v
}

func flush(t testing.TB, v *Vault) (again bool) {
	t.Helper()
	again, err := v.Flush(t.Context())
	check(t, err)
	return again
}

func get(t testing.TB, v *Vault, name string) string {
	t.Helper()
	items, err := v.Get(t.Context(), name)
	check(t, err)
	return string(items[name].Value)
}

var addressJSON = json.RawMessage(`"ann@example.com"`)

func TestValuesReachAnotherWorker(t *testing.T) {
	k, s, ctx := newKeys(), newStore(t), t.Context()
	v := startRun(t, k, s, "r")
	number := json.RawMessage(`9007199254740993`)
	email := Item{Name: v.Put("EMAIL", false, addressJSON), Kind: "EMAIL", Secret: false, Value: addressJSON}
	pin := Item{Name: v.Put("GITHUB_TOKEN", true, number), Kind: "GITHUB_TOKEN", Secret: true, Value: number}
	equal(t, "placeholders", placeholder.All(email.Name+pin.Name), []string{email.Name, pin.Name})
	equal(t, "an unflushed value", get(t, v, email.Name), string(addressJSON))

	other := openVault(t, k, s, "r")
	equal(t, "elsewhere, before the flush", get(t, other, email.Name), "")
	equal(t, "again", flush(t, v), false)
	items, err := other.Get(ctx, pin.Name, "[EMAIL_00000000]", email.Name)
	check(t, err)
	equal(t, "elsewhere", items, map[string]Item{email.Name: email, pin.Name: pin})

	third := openVault(t, k, s, "r")
	equal(t, "the name on another worker", third.Put("EMAIL", false, addressJSON), email.Name)
	equal(t, "again, for the same value", flush(t, third), false)
	for kind, want := range map[string][]Item{"": {email, pin}, "GITHUB_TOKEN": {pin}, "CARD": nil} {
		list, err := listed(t, third, kind)
		check(t, err)
		equal(t, "List "+kind, list, want)
	}
	equal(t, "the opening", third.Opening(email), v.Opening(email))
	if v.Opening(email).Salt == v.Opening(pin).Salt || v.Put("EMAIL", true, addressJSON) == email.Name {
		t.Fatal("two items share a salt, or a secret has the name of what is not one")
	}

	stored, err := s.Values(ctx, "r", ledger.ValueFilter{})
	check(t, err)
	if all := fmt.Sprintf("%s %v %v", stored, v, k); strings.Contains(all, "example.com") {
		t.Fatal("a value is readable")
	}
}

func TestNothingLinksTwoRuns(t *testing.T) {
	k, s := newKeys(), newStore(t)
	a, b := startRun(t, k, s, "a"), startRun(t, k, s, "b")
	item := Item{Name: a.Put("EMAIL", false, addressJSON), Value: addressJSON}
	if item.Name == b.Put("EMAIL", false, addressJSON) || a.Derive("p", nil) == b.Derive("p", nil) || a.Opening(item) == b.Opening(item) {
		t.Fatal("two runs share a name, a derived value or a salt")
	}
	if a.Derive("ab", []byte("c")) == a.Derive("a", []byte("bc")) || a.Derive(item.Name, nil) == a.Opening(item).Salt {
		t.Fatal("two uses share a derived value")
	}
	box := a.Encrypt("result", addressJSON)
	if bytes.Equal(box, a.Encrypt("result", addressJSON)) {
		t.Fatal("a nonce was used twice")
	}
	wantError(t, errOf(b.Decrypt("result", box)), "encrypted for something else")
	wantError(t, errOf(a.Decrypt("reason", box)), "encrypted for something else")

	r, err := s.Run(t.Context(), "a")
	check(t, err)
	r.ID = "b"
	wantError(t, errOf(k.Vault(s, r)), `key of run "b"`)
}

func TestMovedValuesDoNotOpen(t *testing.T) {
	k, s := newKeys(), newStore(t)
	v := startRun(t, k, s, "r")
	name := v.Put("PASSWORD", true, addressJSON)
	box := v.values.lock(name, v.known[name].plain)
	for _, value := range []ledger.Value{{Name: "[EMAIL_00000000]", Kind: "EMAIL", Box: box}, {Name: name, Kind: "EMAIL", Box: box}} {
		check(t, errOf(s.PutValues(t.Context(), "r", []ledger.Value{value})))
		wantError(t, errOf(openVault(t, k, s, "r").Get(t.Context(), value.Name)), "cannot decrypt "+value.Name)
	}
}

func TestFlushWritesOnlyWhatIsPending(t *testing.T) {
	k, s := newKeys(), newStore(t)
	v := startRun(t, k, s, "r")
	name := v.Put("EMAIL", false, addressJSON)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, errOf(v.Flush(cancelled)), "canceled")
	flush(t, v)
	other := openVault(t, k, s, "r")
	equal(t, "a value after a failed flush", get(t, other, name), string(addressJSON))

	check(t, s.Close())
	for _, v := range []*Vault{v, other} {
		v.Put("EMAIL", false, addressJSON)
		flush(t, v)
		equal(t, "a cached value", get(t, v, name), string(addressJSON))
	}
}

// collision finds two values whose shortest names are the same under v's key.
func collision(v *Vault) (a, b json.RawMessage) {
	seen := map[string]json.RawMessage{}
	for i := 0; ; i++ {
		value := json.RawMessage(fmt.Sprint(i))
		short := v.Put("ID", false, value)[:len("[ID_")+firstDigits]
		if earlier, ok := seen[short]; ok {
			return earlier, value
		}
		seen[short] = value
	}
}

func TestCollisionsLengthenTheName(t *testing.T) {
	k, s := newKeys(), newStore(t)
	// Runs with one key have the same collisions.
	for _, id := range []string{"search", "two workers", "one worker"} {
		check(t, errOf(s.Create(t.Context(), ledger.Run{ID: id, Key: k.inUse().wrap(id, secretOf("a run with collisions"))})))
	}
	a, b := collision(openVault(t, k, s, "search"))

	first := openVault(t, k, s, "two workers")
	short := first.Put("ID", false, a)
	flush(t, first)
	var long string
	for range 2 {
		v := openVault(t, k, s, "two workers")
		equal(t, "the first try", v.Put("ID", false, b), short)
		v.Put("ID", false, a)
		check(t, errOf(listed(t, v, "")))
		equal(t, "again", flush(t, v), true)
		long = v.Put("ID", false, b)
		equal(t, "the holder's name", v.Put("ID", false, a), short)
		equal(t, "again, the second time", flush(t, v), false)
		equal(t, "the taken name", get(t, v, short), string(a))
	}
	equal(t, "the longer name", len(long), len(short)+moreDigits)
	equal(t, "its value", get(t, first, long), string(b))

	v := openVault(t, k, s, "one worker")
	equal(t, "names in one flush", []string{v.Put("ID", false, a), v.Put("ID", false, b)}, []string{short, long})
	equal(t, "again, in one flush", flush(t, v), false)
}

func erase(t *testing.T, s ledger.Store, id string) {
	h := attest.Head{Run: id}
	seal := h.Append(time.Now(), attest.KindSeal, nil, attest.Content{})
	check(t, s.Append(t.Context(), ledger.Batch{Run: id, Entries: []ledger.Entry{{Record: seal}}}))
	check(t, s.Erase(t.Context(), h.Append(time.Now(), attest.KindErased, nil, attest.Content{})))
}

func TestErasedRunHasNoVault(t *testing.T) {
	k, s := newKeys(), newStore(t)
	startRun(t, k, s, "r")
	erase(t, s, "r")
	if _, err := tryVault(t, k, s, "r"); !errors.Is(err, ledger.ErrErased) {
		t.Fatalf("got %v", err)
	}
}

func Benchmark100000Values(b *testing.B) {
	k, s := newKeys(), newStore(b)
	names, runs := make([]string, 100_000), 0
	b.Run("PutAndFlush", func(b *testing.B) {
		for b.Loop() {
			runs++
			v := startRun(b, k, s, fmt.Sprint(runs))
			for i := range names {
				names[i] = v.Put("EMAIL", false, fmt.Appendf(nil, `"%d@example.com"`, i))
			}
			flush(b, v)
		}
	})
	b.Run("Get", func(b *testing.B) {
		for b.Loop() {
			check(b, errOf(openVault(b, k, s, fmt.Sprint(runs)).Get(b.Context(), names...)))
		}
	})
}

func BenchmarkOpenVault(b *testing.B) {
	k := newKeys()
	key, err := k.NewRunKey("r")
	check(b, err)
	for b.Loop() {
		check(b, errOf(k.Vault(nil, ledger.Run{ID: "r", Key: key})))
	}
}

func listed(t testing.TB, v *Vault, kind string) (items []Item, err error) {
	err = v.Each(t.Context(), kind, func(item Item) error { items = append(items, item); return nil })
	return items, err
}
