package api

import (
	"cmp"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/paraph-go/paraph/internal/service/home"
)

// The limits of one token on one worker. docs/api.md states them.
const (
	defaultRate = 300
	// burstSeconds is how much of its rate a token can save up.
	burstSeconds = 10
	defaultOpen  = 2000
	// maxBody leaves room for the largest input, with its files in base64 and its text escaped.
	maxBody = 12 << 20
	maxHeld = 128 << 20
)

var (
	errTooLarge = problemf(http.StatusRequestEntityTooLarge, "too_large", "the body is over the limit of %d MiB; let a tool fetch large data", maxBody>>20)
	errHeld     = problemf(http.StatusTooManyRequests, "too_many_open", "this token's open requests hold over %d MiB; repeat this one when some have ended", maxHeld>>20)
)

type limits struct {
	rate, open int

	mu sync.Mutex
	// used is by the token's name, so it grows only with the names that have had one.
	used map[string]*use
}

type use struct {
	rate *rate.Limiter
	open int
	held int64
}

func newLimits(s home.Settings) *limits {
	return &limits{rate: cmp.Or(s.APIRate, defaultRate), open: cmp.Or(s.APIOpen, defaultOpen), used: map[string]*use{}}
}

// A claim is one request's share of its token's limits.
type claim struct {
	limits *limits
	use    *use
	held   int64
}

func (l *limits) claim(name string) (*claim, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.used[name]
	if u == nil {
		u = &use{rate: rate.NewLimiter(rate.Limit(l.rate), l.rate*burstSeconds)}
		l.used[name] = u
	}
	switch {
	case u.open >= l.open:
		return nil, problemf(http.StatusTooManyRequests, "too_many_open", "this token has %d requests and streams open, which is its limit; close some, or raise PARAPH_API_OPEN", l.open)
	case !u.rate.Allow():
		return nil, problemf(http.StatusTooManyRequests, "rate_limited", "this token is over its limit of %d requests a second; slow down, or raise PARAPH_API_RATE", l.rate)
	}
	u.open++
	return &claim{limits: l, use: u}, nil
}

// Write counts the bytes of a body as they arrive.
func (c *claim) Write(p []byte) (int, error) {
	c.limits.mu.Lock()
	defer c.limits.mu.Unlock()
	c.held += int64(len(p))
	c.use.held += int64(len(p))
	switch {
	case c.held > maxBody:
		return 0, errTooLarge
	case c.use.held > maxHeld:
		return 0, errHeld
	}
	return len(p), nil
}

func (c *claim) release() {
	c.limits.mu.Lock()
	defer c.limits.mu.Unlock()
	c.use.open--
	c.use.held -= c.held
}
