package mask

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/ledger"
)

func load(t *testing.T, path string) *Keys {
	t.Helper()
	k, err := LoadKeys(path)
	check(t, err)
	return k
}

func writeKeyFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "data.key")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestKeyFileAsEditorsSaveIt(t *testing.T) {
	keys := []*dataKey{newDataKey(randomKey()), newDataKey(randomKey())}
	text := formatKeyFile(keys)
	for _, saved := range []string{strings.TrimSpace(text), "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n\r\n")} {
		equal(t, "the keys", formatKeyFile(load(t, writeKeyFile(t, saved)).all), text)
	}
}

func TestBadKeyFile(t *testing.T) {
	key := newDataKey(randomKey())
	good, secret := formatKeyFile([]*dataKey{key}), base64.StdEncoding.EncodeToString(key.secret)
	for text, want := range map[string]string{
		"":                 "holds no key",
		fileFormat:         "holds no key",
		secret:             "not a data key file",
		good + secret:      "line 4 is damaged",
		good[:len(good)-9]: "line 3 is damaged",
		strings.Replace(good, key.id, newKeys().inUse().id, 1): "line 3 is damaged",
		strings.Replace(good, fileFormat, fileFamily+"2", 1):   "upgrade Paraph",
		strings.Repeat(good, maxFile/len(good)+1):              "larger than the limit",
	} {
		path := writeKeyFile(t, text)
		_, err := LoadKeys(path)
		wantError(t, err, want)
		wantError(t, err, path)
		if strings.Contains(err.Error(), secret[:12]) {
			t.Fatalf("the error quotes the file: %v", err)
		}

		// Neither may replace a file that could still be repaired.
		wantError(t, AddKey(path), want)
		check(t, GenerateKeys(path))
		if after, err := os.ReadFile(path); err != nil || string(after) != text {
			t.Fatalf("the file changed (%v)", err)
		}
	}
	if _, err := LoadKeys(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a missing file gives %v", err)
	}
}

func TestRacingWritersLoseNoKey(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "new", "data.key")
	firsts := make([]string, writers)
	var group errgroup.Group
	for i := range writers {
		group.Go(func() error {
			if err := GenerateKeys(path); err != nil {
				return err
			}
			k, err := LoadKeys(path)
			if err != nil {
				return err
			}
			firsts[i] = k.all[len(k.all)-1].id
			return AddKey(path)
		})
	}
	check(t, group.Wait())
	equal(t, "first keys", len(slices.Compact(firsts)), 1)
	equal(t, "keys", len(load(t, path).all), 1+writers)
	info, err := os.Stat(path)
	check(t, err)
	if runtime.GOOS != "windows" {
		equal(t, "the mode", info.Mode().Perm(), 0o600)
	}
}

func wantUnknownKey(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrUnknownKey) {
		t.Fatalf("got %v", err)
	}
}

func TestAnotherInstallationsKey(t *testing.T) {
	k, stranger, s := newKeys(), newKeys(), newStore(t)
	check(t, k.Bind(t.Context(), s))
	check(t, k.Bind(t.Context(), s))
	wantUnknownKey(t, stranger.Bind(t.Context(), s))
	wantUnknownKey(t, stranger.Rotate(t.Context(), s))
	sealed, err := Seal(k.PublicKey(), addressJSON)
	check(t, err)
	wantUnknownKey(t, errOf(stranger.Unseal(sealed)))
	wantError(t, errOf(Seal([]byte("short"), addressJSON)), "5 bytes")
}

func TestRotation(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	old := formatKeyFile(newKeys().all)
	path := writeKeyFile(t, old)
	worker, stale := load(t, path), load(t, writeKeyFile(t, old))
	check(t, errors.Join(worker.Bind(ctx, s), stale.Bind(ctx, s)))
	v := startRun(t, worker, s, "before")
	name := v.Put("EMAIL", false, addressJSON)
	flush(t, v)
	sealed, err := Seal(worker.PublicKey(), addressJSON)
	check(t, err)
	startRun(t, worker, s, "erased")
	erase(t, s, "erased")

	// A key that is only added disturbs nobody.
	check(t, AddKey(path))
	operator := load(t, path)
	check(t, operator.Bind(ctx, s))
	equal(t, "the public key before the rotation", operator.PublicKey(), stale.PublicKey())
	startRun(t, operator, s, "between")
	openVault(t, stale, s, "between")

	check(t, operator.Rotate(ctx, s))
	startRun(t, worker, s, "after")
	equal(t, "a value, on the running worker", get(t, openVault(t, worker, s, "before"), name), string(addressJSON))
	msg, err := load(t, path).Unseal(sealed)
	check(t, err)
	equal(t, "an old sealed box", msg, addressJSON)

	wantUnknownKey(t, stale.Bind(ctx, s))
	wantUnknownKey(t, errOf(stale.NewRunKey("r")))
	wantUnknownKey(t, errOf(tryVault(t, stale, s, "before")))
	onlyNew := holding("", load(t, path).all[:1])
	for _, id := range []string{"before", "between", "after"} {
		openVault(t, onlyNew, s, id)
	}
}

func TestRotationResumesPastADamagedRun(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	path := writeKeyFile(t, formatKeyFile(newKeys().all))
	k := load(t, path)
	var group errgroup.Group
	for i := range rotatePage + 1 {
		id := fmt.Sprint(i)
		group.Go(func() error { return errOf(s.Create(ctx, ledger.Run{ID: id, Key: k.inUse().wrap(id, randomKey())})) })
	}
	check(t, group.Wait())
	check(t, errOf(s.Create(ctx, ledger.Run{ID: "damaged", Key: []byte("?")})))
	check(t, AddKey(path))
	newest := holding("", load(t, path).all[:1])

	wantError(t, k.Rotate(ctx, s), `except for 1 of the runs: cannot open the key of run "damaged"`)
	openVault(t, newest, s, "0") // on the second page
	check(t, s.Rewrap(ctx, "damaged", []byte("?"), k.all[1].wrap("damaged", randomKey())))
	check(t, k.Rotate(ctx, s))
	openVault(t, newest, s, "damaged")
}

func newKeys() *Keys { return holding("", []*dataKey{newDataKey(randomKey())}) }
