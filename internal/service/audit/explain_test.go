package audit_test

import (
	"testing"

	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/replay"
)

func TestDiffShowsTheChangedLineOfAPrompt(t *testing.T) {
	got := audit.Diff(replay.Mismatch{
		Recorded: []byte(`{"call":1,"messages":[{"text":"Hi"}],"system":"You handle refunds.\nBe brief."}`),
		Replayed: []byte(`{"call":1,"messages":[{"text":"Hi"}],"system":"You handle refunds.\nBe \u001b[2Jkind."}`),
	})
	const want = `--- recorded
+++ replayed
 messages[0].text: "Hi"
 system:
     You handle refunds.
-    Be brief.
+    Be \x1b[2Jkind.
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
