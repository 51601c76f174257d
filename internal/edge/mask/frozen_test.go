package mask

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

// A sample is what version 1 stored for one addressJSON, under a data key made from a phrase.
// The file never changes: every later build must read it.
type sample struct {
	DataKeyID                string
	Public                   []byte
	Wrapped, Payload, Sealed []byte
	Value                    ledger.Value
	Derived                  string
	Opening                  attest.Content
}

const samplePhrase = "the data key of the sample"

func loadSample(t *testing.T) (s sample, k *Keys) {
	data, err := os.ReadFile("testdata/version1.json")
	check(t, err)
	check(t, json.Unmarshal(data, &s))
	return s, load(t, writeKeyFile(t, "paraph-data-key/1\n"+s.DataKeyID+" "+base64.StdEncoding.EncodeToString(secretOf(samplePhrase))))
}

func TestVersion1StillOpens(t *testing.T) {
	frozen, k := loadSample(t)
	s := newStore(t)
	check(t, errOf(s.Create(t.Context(), ledger.Run{ID: "r", Key: frozen.Wrapped})))
	check(t, errOf(s.PutValues(t.Context(), "r", []ledger.Value{frozen.Value})))

	v := openVault(t, k, s, "r")
	items, err := listed(t, v, "")
	check(t, err)
	equal(t, "the value", items, []Item{{Name: frozen.Value.Name, Kind: "EMAIL", Secret: true, Value: addressJSON}})
	equal(t, "its name", v.Put("EMAIL", true, addressJSON), frozen.Value.Name)
	equal(t, "its opening", v.Opening(items[0]), frozen.Opening)
	equal(t, "a derived value", v.Derive("input", addressJSON), frozen.Derived)
	equal(t, "the public key", k.PublicKey(), frozen.Public)
	plain, err := v.Decrypt("result", frozen.Payload)
	check(t, err)
	equal(t, "the payload", plain, addressJSON)
	plain, err = k.Unseal(frozen.Sealed)
	check(t, err)
	equal(t, "the sealed box", plain, addressJSON)
}

func TestEveryByteIsChecked(t *testing.T) {
	frozen, k := loadSample(t)
	v, err := k.Vault(nil, ledger.Run{ID: "r", Key: frozen.Wrapped})
	check(t, err)
	for _, c := range []struct {
		name string
		good []byte
		open func([]byte) error
	}{
		{"wrapped key", frozen.Wrapped, func(b []byte) error { return errOf(k.Vault(nil, ledger.Run{ID: "r", Key: b})) }},
		{"value", frozen.Value.Box, func(b []byte) error { return errOf(v.values.open(frozen.Value.Name, b)) }},
		{"payload", frozen.Payload, func(b []byte) error { return errOf(v.Decrypt("result", b)) }},
		{"sealed box", frozen.Sealed, func(b []byte) error { return errOf(k.Unseal(b)) }},
	} {
		check(t, c.open(c.good))
		for i := range c.good {
			changed := slices.Clone(c.good)
			changed[i] ^= 1
			if c.open(changed) == nil || c.open(c.good[:i]) == nil {
				t.Errorf("the %s opens when changed or cut at byte %d", c.name, i)
			}
		}
	}
}
