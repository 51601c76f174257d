package outage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

func TestAnOutageThatNeverEnds(t *testing.T) {
	busy, refused := Failure{Known: true}, Failure{Silent: true}
	for name, c := range map[string]struct {
		main, spare Failure
		fallback    bool
		retry       int
		// want gives the first turns to another model, and the end.
		want string
	}{
		"a provider that answers":           {main: busy, want: "gave up at 10m0.5s"},
		"one that answered, and is gone":    {main: Failure{Known: true, Silent: true}, want: "gave up at 10m0.5s"},
		"a wrong port":                      {main: refused, want: "gave up at 7.5s"},
		"a host that drops packets":         {main: Failure{Silent: true, Took: 5 * time.Second}, want: "gave up at 10.5s"},
		"time-outs get all their retries":   {main: Failure{Took: time.Minute}, want: "gave up at 5m7.5s"},
		"a wait as long as it is told":      {main: Failure{Known: true, RetryAfter: time.Hour}, want: "gave up at 1h0m0s"},
		"the node's own retry":              {main: busy, retry: 2, want: "gave up at 1.5s"},
		"no retry":                          {main: busy, retry: -1, want: "gave up at 0s"},
		"a fallback, and back":              {main: busy, spare: busy, fallback: true, want: "spare at 30s, main at 1m0s, spare at 1m30s, gave up at 10m15s"},
		"a fallback cuts a long wait short": {main: Failure{Known: true, RetryAfter: time.Hour}, spare: refused, fallback: true, retry: 1, want: "spare at 30s, gave up at 30.5s"},
		"two wrong ports":                   {main: refused, spare: refused, fallback: true, want: "spare at 7.5s, gave up at 15s"},
	} {
		var story []string
		var now time.Duration
		for o, ok := (wire.Outage{Model: "main"}), true; ok; {
			failure, choices, before := c.spare, Choices{First: "main", Retry: c.retry}, o.Model
			if o.Model == "main" {
				if failure = c.main; c.fallback {
					choices.Fallback = "spare"
				}
			}
			var wait time.Duration
			o, wait, ok = Next(o, failure, choices)
			if now += failure.Took + wait; o.Model != before {
				story = append(story, fmt.Sprint(o.Model, " at ", now))
			}
		}
		if got := strings.Join(append(slices.Clip(story[:min(len(story), 3)]), fmt.Sprint("gave up at ", now)), ", "); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
