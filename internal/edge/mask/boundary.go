// Package mask is the one way in and out of a run. [In] stores every sensitive
// value in the run's [Vault], encrypted, and leaves a placeholder. [Out] restores
// the classes of value that a [Destination] may have.
//
// Four invariants hold for Worker it masks:
//
//   - Restoring every class gives the original, in jsonv's stored form.
//   - Every placeholder in it is the run's own. Other text of that shape is
//     stored as a TEXT value.
//   - NOLOG, HIDDEN and LARGE values are containers, and hold masked values. A file
//     holds masked texts. Any other value is a leaf, never read for placeholders.
//   - Text that is both a secret and something else is stored as a secret, so
//     revealing another class never shows one.
package mask

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/paraph-go/paraph/redact"
)

const (
	// MaxRestored bounds the bytes that one call restores, since a short text
	// can name a large value any number of times.
	MaxRestored = 256 << 20

	// A name grows on each collision, so only a faulty store gets this far.
	maxCollisions = 64

	// credential is the kind of the values in Config.Credentials.
	credential = "CREDENTIAL"
	// anyPersonal and anySecret are the kinds of values that have no other.
	anyPersonal, anySecret = "PERSONAL", "SECRET"
)

// ErrValue is wrapped by errors that lie in the value itself, which a retry cannot cure.
var ErrValue = errors.New("unusable value")

// Config says what a Boundary looks for.
type Config struct {
	Scanner     *redact.Scanner // nil means the default detectors
	Credentials []string        // exact secrets that the worker holds
	Analyzer    redact.Analyzer // optional; called from several goroutines at once
	FailOpen    bool            // go on with built-in masking when the Analyzer fails
	NoLog       bool            // the graph has noLog channels: search for their values
	Cache       *Cache          // nil means one of its own
	Memory      *Memory         // the run's; without one, only what this Boundary has met is searched for
	// Authored reports whether the graph's own text has a word or a phrase. Such a name is left in what goes to or comes from a model.
	Authored func(string) bool
}

// A Boundary serves one activity of one run. It is not safe for concurrent use.
type Boundary struct {
	vault      *Vault
	config     Config
	rules      *redact.Scanner // config.Scanner without names
	known      index           // credentials, and the secrets and personal data restored so far
	recalled   recalled
	noLog      noLogValues // those that have been restored so far
	failedOpen bool
}

// New returns a Boundary over v. It does no I/O.
func New(v *Vault, c Config) *Boundary {
	b := &Boundary{vault: v, config: c}
	if c.Cache == nil {
		b.config.Cache = NewCache()
	}
	if c.NoLog && c.Memory == nil {
		b.config.Memory = new(Memory)
	}
	if c.Scanner == nil {
		b.config.Scanner = defaultScanner()
	}
	b.rules = b.config.Scanner.WithoutNames()
	for _, value := range c.Credentials {
		b.known.add(value, label{credential, secret})
	}
	return b
}

var defaultScanner = sync.OnceValue(func() *redact.Scanner {
	s, err := redact.NewScanner(redact.Options{})
	if err != nil {
		panic(fmt.Sprintf("boundary: the default detectors do not compile: %v", err))
	}
	return s
})

// Tolerate returns a redaction service's error, or nil if text may go on without its answer.
// A refusal is an answer, and a cancelled caller is not a failed service.
func (b *Boundary) Tolerate(ctx context.Context, err error) error {
	if err != nil && b.config.FailOpen && ctx.Err() == nil && !errors.Is(err, redact.ErrBlocked) {
		b.failedOpen = true
		return nil
	}
	return err
}

// FailedOpen reports whether any text went on without a service's answer.
func (b *Boundary) FailedOpen() bool { return b.failedOpen }

// commit runs mask, which puts values in the vault, and stores them. If another
// value already held one of the names, mask runs again and gets a longer one.
func (b *Boundary) commit(ctx context.Context, mask func() error) error {
	for range maxCollisions {
		if err := mask(); err != nil {
			return err
		}
		again, err := b.vault.Flush(ctx)
		if err != nil || !again {
			return err
		}
	}
	return errors.New("the ledger refuses every name for a masked value; check that it is not damaged")
}

// Scrub masks a message that no vault stands behind, so nothing in it can be restored.
// It looks for no names, since it is given our own words and identifiers.
func Scrub(message string) string {
	var b strings.Builder
	at := 0
	for _, s := range defaultScanner().WithoutNames().Scan(message) {
		b.WriteString(message[at:s.Start] + "[" + s.Kind + "]")
		at = s.End
	}
	return b.String() + message[at:]
}
