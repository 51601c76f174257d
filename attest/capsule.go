package attest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Format names the version of the capsule format that this package reads and writes.
const Format = "paraph-capsule/1"

// A Capsule is one run, ready to be written as a file. [Open] reads it back.
type Capsule struct {
	Format   string             `json:"format"` // empty means Format
	Records  []Record           `json:"records"`
	Contents map[string]Content `json:"contents,omitempty"` // by digest; none if the run is erased
	Values   map[string]Content `json:"values,omitempty"`   // by placeholder; only if sealed and not erased
	Proof    *Proof             `json:"proof,omitempty"`    // exactly if the run is sealed
	Head     *SignedHead        `json:"head,omitempty"`     // exactly if it is not

	// Stream, if set, takes the place of Values, so that they need not all be in memory.
	Stream Stream `json:"-"`
}

// A Stream passes each of a capsule's values to write, in the order of their names, and stops at an error.
type Stream func(write func(name string, value Content) error) error

// Load moves the values of the capsule's Stream into Values.
func (c *Capsule) Load() error {
	values := map[string]Content{}
	err := c.values()(func(name string, value Content) error { values[name] = value; return nil })
	if err == nil {
		c.Values, c.Stream = values, nil
	}
	return err
}

func (c *Capsule) values() Stream {
	if c.Stream != nil {
		return c.Stream
	}
	return func(write func(string, Content) error) error {
		for _, name := range slices.Sorted(maps.Keys(c.Values)) {
			if err := write(name, c.Values[name]); err != nil {
				return err
			}
		}
		return nil
	}
}

// WriteTo writes the capsule as indented JSON. Equal capsules give equal bytes.
// It refuses a capsule past the format's limits, but does not verify it.
func (c *Capsule) WriteTo(w io.Writer) (int64, error) {
	out := &countingWriter{w: w}
	if err := c.encode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.SpaceAfterColon(true))); err != nil {
		return out.n, fmt.Errorf("write the capsule: %w", err)
	}
	return out.n, nil
}

var errTooMany = fmt.Errorf("it has more than the limit of %d records, contents or values", maxEntries)

func (c *Capsule) encode(e *jsontext.Encoder) (err error) {
	if max(len(c.Records), len(c.Contents), len(c.Values)) > maxEntries {
		return errTooMany
	}
	tokens := func(tokens ...jsontext.Token) {
		for _, t := range tokens {
			if err == nil {
				err = e.WriteToken(t)
			}
		}
	}
	member := func(name string, value any, present bool) {
		if present {
			if tokens(jsontext.String(name)); err == nil {
				err = json.MarshalEncode(e, value, json.Deterministic(true))
			}
		}
	}
	tokens(jsontext.BeginObject)
	member("format", cmp.Or(c.Format, Format), true)
	member("records", c.Records, true)
	member("contents", c.Contents, len(c.Contents) > 0)
	n := 0
	if failed := c.values()(func(name string, value Content) error {
		if n++; n > maxEntries {
			return errTooMany
		} else if n == 1 {
			tokens(jsontext.String("values"), jsontext.BeginObject)
		}
		member(name, value, true)
		return err
	}); failed != nil {
		return failed
	}
	if n > 0 {
		tokens(jsontext.EndObject)
	}
	member("proof", c.Proof, c.Proof != nil)
	member("head", c.Head, c.Head != nil)
	tokens(jsontext.EndObject)
	return err
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(b []byte) (int, error) {
	if c.n+int64(len(b)) > maxBytes {
		return 0, fmt.Errorf("it is larger than the limit of %d GiB", maxBytes>>30)
	}
	n, err := c.w.Write(b)
	c.n += int64(n)
	return n, err
}
