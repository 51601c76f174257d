package runs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/service/runs"
)

// The sample is what paraph-tokens/1 stored for two tokens. It never changes: every later build must read it.
func TestVersion1TokensStillOpen(t *testing.T) {
	l, stored := runs.Ledger{Home: newHome(t)}, string(must(os.ReadFile("testdata/tokens-v1.json")))
	must(l.Home.Store.SwapSetting(ctx, "api tokens", "", stored))
	set := must(l.Tokens(ctx, runs.TokenSet{}))
	for letter, want := range map[string]string{
		"A": "{shop [pay chat] false 2026-01-01 12:00:00 +0000 UTC 2026-04-01 12:00:00 +0000 UTC}",
		"B": "{overseer [] true 2026-01-01 12:00:00 +0000 UTC 0001-01-01 00:00:00 +0000 UTC}",
	} {
		if got := fmt.Sprint(set.Tokens[runs.HashToken(runs.TokenPrefix+strings.Repeat(letter, 40))]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	must(l.Home.Store.SwapSetting(ctx, "api tokens", stored, strings.Replace(stored, "paraph-tokens/1", "paraph-tokens/2", 1)))
	if _, err := l.NewToken(ctx, &runs.Token{Name: "next"}); err == nil {
		t.Error("the tokens of a later format were written over")
	}
}
