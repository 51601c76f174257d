package attest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/attest"
)

// A tampering is a capsule with one change, made at path.
type tampering struct {
	path    []string
	change  string
	capsule []byte
}

// tamperings returns the capsule with each value in turn changed, emptied,
// retyped or removed, and each key repeated, re-cased or joined by a new one.
func tamperings(capsule []byte) (all []tampering) {
	var visit func(path []string, value json.RawMessage, rebuild func(string) string)
	visit = func(path []string, value json.RawMessage, rebuild func(string) string) {
		try := func(at []string, change, text string) {
			if text != string(value) {
				all = append(all, tampering{at, change, []byte(rebuild(text))})
			}
		}
		for _, standIn := range []string{`null`, `""`, `{}`, `[]`, `0`, `true`, `"x"`, "[" + string(value) + "]"} {
			try(path, "replaced by "+standIn[:min(len(standIn), 4)], standIn)
		}
		var names, prefixes []string
		var children []json.RawMessage
		switch value[0] {
		case '"':
			var s string
			must(0, json.Unmarshal(value, &s))
			runes := []rune(s)
			for i := range runes {
				runes[i] ^= 1
				try(path, fmt.Sprint("character ", i), string(must(json.Marshal(string(runes)))))
				runes[i] ^= 1
			}
			for _, other := range []string{s + "\n", " " + s, s[:len(s)-1], strings.ToUpper(s), strings.ReplaceAll(s, "\n", "\r\n")} {
				if other != s {
					try(path, "respelt", string(must(json.Marshal(other))))
				}
			}
			return
		case '{':
			var object map[string]json.RawMessage
			must(0, json.Unmarshal(value, &object))
			for _, name := range slices.Sorted(maps.Keys(object)) {
				names, prefixes, children = append(names, name), append(prefixes, strconv.Quote(name)+":"), append(children, object[name])
			}
			for _, name := range []string{"extra", "labels", "prev", "key", "sig", "contents", "values", "proof", "head", "hashes"} {
				for _, empty := range []string{`null`, `""`, `{}`, `[]`} {
					try(append(slices.Clone(path), name), "added as "+empty, fmt.Sprintf(`%s,%q:%s}`, value[:len(value)-1], name, empty))
				}
			}
		case '[':
			must(0, json.Unmarshal(value, &children))
			for i := range children {
				names, prefixes = append(names, strconv.Itoa(i)), append(prefixes, "")
			}
		default:
			n := string(value)
			for _, other := range []string{strconv.Itoa(must(strconv.Atoi(n)) + 1), "-" + n, n + ".0", n + "e0", `"` + n + `"`, "9007199254740992"} {
				try(path, "set to "+other, other)
			}
			return
		}
		for i, child := range children {
			at := append(slices.Clone(path), names[i])
			join := func(replacement ...string) string {
				var entries []string
				for j := range children {
					entries = append(entries, prefixes[j]+string(children[j]))
				}
				return string(value[:1]) + strings.Join(slices.Replace(entries, i, i+1, replacement...), ",") + string(value[len(value)-1:])
			}
			entry := prefixes[i] + string(child)
			try(at, "removed", join())
			try(at, "repeated", join(entry, entry))
			if upper := strings.ToUpper(prefixes[i]); upper != prefixes[i] {
				try(at, "re-cased", join(upper+string(child)))
			}
			visit(at, child, func(text string) string { return rebuild(join(prefixes[i] + text)) })
		}
	}
	var compact bytes.Buffer
	must(0, json.Compact(&compact, capsule))
	visit(nil, compact.Bytes(), func(text string) string { return text })
	return all
}

// wantVerdict says what a tampering of s must lead to, and which record it must name, if any.
func (c tampering) wantVerdict(s *sample) (verdict string, records []int) {
	switch {
	case len(c.path) == 0, c.path[0] == "format" && c.change != "repeated":
		return "unreadable", nil
	case slices.Equal(c.path, []string{"values", privateValue}) && c.change == "removed":
		return "sealed", nil // disclosure is the exporter's choice
	case len(c.path) < 2:
		return "failed", nil
	case c.path[0] == "contents" && len(c.path) == 2 && c.change == "removed" && len(s.Records) == 1:
		return "failed", nil // what is left is an empty object, which is a fault of shape
	case c.path[0] == "contents":
		if i := slices.IndexFunc(s.Records, func(r attest.Record) bool { return r.Content == c.path[1] }); i >= 0 {
			return "failed", []int{i}
		}
	case c.path[0] == "records":
		i := must(strconv.Atoi(c.path[1]))
		switch whole := len(c.path) == 2; {
		case whole && c.change == "repeated":
			i++
		case whole && c.change == "removed" && (len(s.Records) == 1 || s.Records[i].Kind == attest.KindErased):
			return "failed", nil
		}
		return "failed", []int{i}
	}
	return "failed", nil
}

func TestNothingIsUnchecked(t *testing.T) {
	for name, build := range everyEnding {
		t.Run(name, func(t *testing.T) {
			s := build()
			all := tamperings(s.bytes())
			if len(all) < 500 {
				t.Fatalf("only %d changes were made", len(all))
			}
			for _, c := range all {
				change := fmt.Sprint(c.path, " ", c.change)
				if want, records := c.wantVerdict(s); want == "failed" {
					wantFailure(t, change, c.capsule, records...)
				} else if got := verdict(open(c.capsule)); got != want {
					t.Errorf("%s: verdict %s, want %s", change, got, want)
				}
			}
		})
	}
}

func TestMovedAndForeignRecordsFail(t *testing.T) {
	other := newSample("run-2", first).steps().seal()
	for name, build := range everyEnding {
		n := len(build().Records)
		for i := range n {
			for j := i + 1; j < n; j++ {
				s := build()
				s.Records[i], s.Records[j] = s.Records[j], s.Records[i]
				wantFailure(t, fmt.Sprint(name, ": swap ", i, j), s.bytes(), i)
			}
			if i == 0 {
				continue
			}

			s := build()
			for _, r := range s.Records[i:] {
				delete(s.Contents, r.Content)
			}
			s.Records = s.Records[:i]
			wantFailure(t, fmt.Sprint(name, ": cut at ", i), s.bytes(), i, 0)

			if s.Contents != nil {
				s.Records, s.Proof, s.Head = append(s.Records, other.Records[i:]...), other.Proof, nil
				for _, r := range other.Records[i:] {
					s.Contents[r.Content] = other.Contents[r.Content]
				}
				// With one record from the first run, that record is the odd one out.
				wantFailure(t, fmt.Sprint(name, ": splice at ", i), s.bytes(), map[bool]int{true: 0, false: i}[i == 1])
			}
		}
	}
}

func TestEachSignatureNeedsATrustedKey(t *testing.T) {
	for i, r := range erasedRun().Records {
		if !r.NeedsSignature() {
			continue
		}
		s := erasedRun()
		must(0, stranger.Sign(&s.Records[i]))
		wantFailure(t, "re-signed", s.bytes(), i)
		s.Records[i].Key = r.Key
		wantFailure(t, "re-signed under the trusted key's ID", s.bytes(), i)
	}
	s := openRun()
	s.Head = must(stranger.SignHead(s.last()))
	wantFailure(t, "head re-signed", s.bytes(), 3)
}

func TestTheFirstOfSeveralFaultsIsNamed(t *testing.T) {
	s := sealedRun()
	s.Records[2].Sig = s.last().Sig
	malformed := func() []byte { return replace(s.bytes(), `"seq": 3`, `"seq": 3, "extra": 1`) }
	wantFailure(t, "a bad signature, then an unknown key", malformed(), 2)
	delete(s.Contents, s.Records[1].Content)
	wantFailure(t, "a missing content before both", malformed(), 1)
}
