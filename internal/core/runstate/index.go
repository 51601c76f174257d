package runstate

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// An Index is what questions across runs need of one, masked. The ledger keeps it with a sealed run, to spare them the fold.
type Index struct {
	Version int                     `json:"version"`
	Calls   []*Use                  `json:"calls,omitempty"`
	Usage   map[string]record.Usage `json:"usage,omitempty"`
}

// indexVersion must rise whenever the same records would give another index. One of another version is not used.
const indexVersion = 1

// maxIndex keeps a page of runs small. A run with a larger index is folded when it is needed.
const maxIndex = 64 << 10

// Index gives the run's so far.
func (r *Run) Index() Index { return Index{indexVersion, r.Uses, r.Usage} }

// Stored returns the bytes to keep, or nil.
func (x Index) Stored() []byte {
	if data := jsonv.Encode(x); len(data) <= maxIndex {
		return data
	}
	return nil
}

// Current reports whether stored bytes are an index of this build's version.
func Current(stored []byte) bool {
	const start = `{"version":`
	rest, ok := strings.CutPrefix(string(stored[:min(len(stored), 32)]), start+strconv.Itoa(indexVersion))
	return ok && (strings.HasPrefix(rest, ",") || rest == "}")
}

// ReadIndex undoes Stored. It reports false if the run must be folded instead.
func ReadIndex(stored []byte) (x Index, ok bool) {
	ok = Current(stored) && json.Unmarshal(stored, &x) == nil
	return x, ok
}
