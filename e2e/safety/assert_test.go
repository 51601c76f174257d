package safety_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func holds(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

func lacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q:\n%.3000s", what, part, text)
		}
	}
}

func compact(t testing.TB, data []byte) string {
	t.Helper()
	var b bytes.Buffer
	e2etest.Must(t, json.Compact(&b, data))
	return b.String()
}
