package safety_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

// spellings are the forms in which a value could sit in other bytes.
func spellings(value string) []string {
	forms := []string{value, url.QueryEscape(value), hex.EncodeToString([]byte(value))}
	// Whatever comes before it, a value in base64 is in one of three alignments.
	for skip := range 3 {
		whole := value[skip:]
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)), base64.URLEncoding.EncodeToString([]byte(whole)))
	}
	return forms
}

// find returns the surroundings of a value in a text, or "".
func find(text, value string) string {
	for _, form := range spellings(value) {
		if i := strings.Index(text, form); i >= 0 {
			return text[max(0, i-120):min(len(text), i+len(form)+40)]
		}
	}
	return ""
}

func TestSearchFindsEverySpelling(t *testing.T) {
	value := freshAddress()
	hidden := []string{url.QueryEscape(value), hex.EncodeToString([]byte(value))}
	for _, before := range []string{"", "a", "ab"} {
		hidden = append(hidden, base64.StdEncoding.EncodeToString([]byte(before+value+"!")))
	}
	if i := slices.IndexFunc(hidden, func(text string) bool { return find(text, value) == "" }); i >= 0 {
		t.Errorf("%s is not found in %s", value, hidden[i])
	}
	equal(t, "another value", find(strings.Join(hidden, " "), freshAddress()), "")
}

// history is every event of the run as Temporal stores it, payloads and all.
func (s *scene) history() string {
	s.t.Helper()
	var b strings.Builder
	for _, e := range s.worker.History(s.t, s.run) {
		data, err := e.Marshal()
		e2etest.Must(s.t, err)
		b.Write(data)
	}
	return b.String()
}

// disk is the bytes of every file in the home: Temporal's databases, the ledger, and their journals.
func (st *stage) disk(t *testing.T) string {
	t.Helper()
	var b strings.Builder
	e2etest.Must(t, filepath.WalkDir(st.Path, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		b.Write(data)
		return err
	}))
	return b.String()
}

// freshCard is a Visa number with a right check digit.
func freshCard() string {
	digits, sum := fmt.Sprintf("4%014d", rand.Int64N(1e14)), 0
	for i, d := range digits {
		n := int(d - '0')
		if i%2 == 0 {
			n = 2*n%10 + 2*n/10
		}
		sum += n
	}
	return digits + fmt.Sprint((10-sum%10)%10)
}
