package ledger

import (
	"encoding/json"
	"time"

	"github.com/paraph-go/paraph/attest"
)

// A Run is the ledger's summary of one run. Its ID is used once, for good.
type Run struct {
	ID        string
	Graph     string
	StartedBy string
	Owner     string // the one execution that may append
	Status    string
	Started   time.Time
	Updated   time.Time // the time of the last record
	Key       []byte    // the run's key, wrapped by the data key
	Input     string    // a keyed fingerprint of the input
	Next      int64     // the number of records, and so the next one's Seq
	Sealed    bool
	Erased    bool
	LogIndex  int64 // the seal's place in the Merkle log, if Sealed
	// Index is that of the batch that sealed the run, until it is erased. A store need not keep it.
	Index []byte
	// Forgotten is the signed notice that the run's values were destroyed: see [Forgetter].
	Forgotten []byte
}

// An Entry is a record with the content that it commits to.
type Entry struct {
	Record  attest.Record
	Content attest.Content
}

// A Request is a question that waits for a person.
type Request struct {
	ID     string // unique in the ledger
	Run    string // in a Batch, the batch's run is used
	Opened time.Time
	Data   json.RawMessage
}

// A Batch is a stretch of one run's chain, with what it changes.
type Batch struct {
	Run     string
	Owner   string
	Entries []Entry   // consecutive
	Status  string    // "" keeps the run's status
	Open    []Request // added, or replaced by ID
	Closed  []string  // IDs of the run's requests; applied after Open
	// Destination is kept with a claim that the batch makes: a digest of where the call goes.
	Destination string
	// Call is listed with a claim that the batch makes, by a [Counter]. If After is set, the list must be that long.
	Call  *Call
	After *int64
	// Index comes with a seal. It spares questions across runs the reading of their records.
	Index []byte
}

// A Claim is the state of one call that must happen at most once.
type Claim struct {
	First  bool   // this caller made the claim
	Result []byte // nil until the call is settled, and never nil after
	// Destination is that of the batch that made the claim. It is given to later callers, until the call is settled.
	Destination string
}

// A Value is one encrypted value of a run's vault.
type Value struct {
	Name   string // its placeholder
	Kind   string
	Digest string // a keyed hash, equal exactly for equal values
	Box    []byte
}

// Stats describes a whole ledger.
type Stats struct {
	Runs          map[string]int64 // by status
	OpenRequests  int64
	OldestRequest time.Time // when the oldest open request opened; zero if there is none
}
