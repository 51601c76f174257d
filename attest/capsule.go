package attest

import (
	"cmp"
	"fmt"
	"io"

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
}

// WriteTo writes the capsule as indented JSON. Equal capsules give equal bytes.
// It refuses a capsule past the format's limits, but does not verify it.
func (c *Capsule) WriteTo(w io.Writer) (int64, error) {
	if max(len(c.Records), len(c.Contents), len(c.Values)) > maxEntries {
		return 0, fmt.Errorf("write the capsule: it has more than the limit of %d records, contents or values", maxEntries)
	}
	named := *c
	named.Format = cmp.Or(c.Format, Format)
	out := &countingWriter{w: w}
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.SpaceAfterColon(true))
	if err := json.MarshalEncode(encoder, &named, json.Deterministic(true)); err != nil {
		return out.n, fmt.Errorf("write the capsule: %w", err)
	}
	return out.n, nil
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
