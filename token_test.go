package paraph_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paraph-go/paraph"
)

func TestTokensMadeAtOnceAreAllKept(t *testing.T) {
	c, ctx := serve(t, gated(t), options(t)).Client(), within(t)
	var making sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		making.Go(func() {
			if secret, err := c.NewToken(ctx, paraph.Token{Name: name}); err != nil || !strings.HasPrefix(secret, "paraph_api_") {
				t.Errorf("for %s: %v", name, err)
			}
		})
	}
	making.Wait()
	ok(t, c.RevokeToken(ctx, "B"))
	for _, bad := range []paraph.Token{{}, {Name: "a"}, {Name: "late", Expires: time.Now().Add(-time.Hour)}} {
		if _, err := c.NewToken(ctx, bad); err == nil {
			t.Errorf("%+v was made", bad)
		}
	}
	list, err := c.Tokens(ctx)
	if ok(t, err); len(list) != 3 || list[0].Name+list[1].Name+list[2].Name != "acd" {
		t.Errorf("got %+v", list)
	}
}
