// Package ledger defines the durable memory of runs: their records and contents,
// open requests, claims on calls, encrypted values, and the Merkle log of seals.
//
// Package sqlstore implements [Store] on SQLite and Postgres. To use another
// database, implement Store and run ledgertest.Run against it.
package ledger

import (
	"context"
	"errors"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph-go/paraph/attest"
)

// Errors that a Store wraps. Trying again changes none of them; any other error may be temporary.
var (
	ErrNotFound = errors.New("not in the ledger")
	ErrNotOwner = errors.New("the run belongs to another execution")
	ErrFork     = errors.New("the records do not continue the run's chain")
	ErrSealed   = errors.New("the run is sealed")
	ErrErased   = errors.New("the run is erased")
)

// Names for [Store.Setting].
const (
	// SettingOrigin names the Merkle log in checkpoints. A new store gives it a
	// random value, free of spaces and plus signs, which then never changes.
	SettingOrigin = "origin"
	// SettingDataKey is the ID of the data key that wraps the keys of new runs.
	SettingDataKey = "data-key"
	// SettingAttestorKeys lists the public keys that have signed here, one a line.
	// It is a directory, not a source of trust.
	SettingAttestorKeys = "attestor-keys"
)

// A Store holds a ledger. Every implementation keeps these rules:
//
//   - It is safe for use by many goroutines, and by many processes at once.
//   - Each method is atomic, and is durable before it returns (but see Settle).
//     An error other than this package's may hide a commit, so every write can be repeated.
//   - Bytes come back exactly as given. Times come back in UTC, cut to milliseconds.
//     IDs and names are UTF-8 text without NUL, and compare as bytes.
//   - A write to an unknown run gives [ErrNotFound]; a list for an unknown run is empty.
type Store interface {
	// Create adds the run unless its ID is taken, and returns what is stored either way.
	// The chain starts empty: Updated is set to Started, and Next, Sealed, Erased and LogIndex are ignored.
	Create(ctx context.Context, r Run) (Run, error)
	// Run returns one run, or ErrNotFound.
	Run(ctx context.Context, id string) (Run, error)
	// Runs lists runs, newest first: by Started, then ID, both descending.
	Runs(ctx context.Context, f RunFilter) ([]Run, error)
	// Handover makes to the run's owner. It gives ErrSealed on a sealed run,
	// and ErrNotOwner if the owner is neither from nor, already, to.
	Handover(ctx context.Context, run, from, to string) error

	// Append adds a batch to its run's chain.
	//
	// It gives ErrNotOwner unless b.Owner owns the run, even for a batch with no entries.
	// An entry whose place holds a record with the same hash is skipped. Another hash, a gap,
	// a wrong Prev, a record of another run, or a tombstone (see Erase) gives ErrFork.
	// Status, Open and Closed apply only if the batch adds a record, so a late repeat undoes nothing.
	//
	// A seal record closes the run in the same transaction: the run takes the status in the
	// record's "status" label, its requests close, and attest.Leaf of the record joins the
	// Merkle log. A new record after a seal gives ErrSealed.
	Append(ctx context.Context, b Batch) error
	// Entries returns a run's entries in order. Those of an erased run have a zero Content.
	Entries(ctx context.Context, run string, f EntryFilter) ([]Entry, error)
	// Requests lists open requests, oldest first: by Opened, then ID.
	Requests(ctx context.Context, f RequestFilter) ([]Request, error)

	// Claim appends b and claims the run's call with that number, in one transaction.
	// Exactly one caller gets First, and only that caller may make the call.
	// It gives ErrSealed if the run is sealed, or if b would seal it.
	Claim(ctx context.Context, b Batch, call int) (Claim, error)
	// Claimed looks at a claim without making it. First is always false.
	Claimed(ctx context.Context, run string, call int) (c Claim, found bool, err error)
	// Settle stores the result of a claimed call; the first result stays. Without a claim it
	// gives ErrNotFound. A power cut may lose the latest results, which leaves their outcome unknown.
	Settle(ctx context.Context, run string, call int, result []byte) error

	// PutValues adds each value whose name is free in the run. It returns the names that are held
	// by a value with another Digest; those keep their holder. It gives ErrSealed on a sealed run.
	PutValues(ctx context.Context, run string, vs []Value) (taken []string, err error)
	// Values returns a run's values, ordered by name.
	Values(ctx context.Context, run string, f ValueFilter) ([]Value, error)

	// LogSize returns the number of seals in the Merkle log.
	LogSize(ctx context.Context) (int64, error)
	// LogHashes returns the log's stored hashes, as a [tlog.HashReader] does.
	// An index that is not stored gives ErrNotFound.
	LogHashes(ctx context.Context, indexes []int64) ([]tlog.Hash, error)

	// Erase appends the tombstone to a sealed run, and destroys the run's contents, values,
	// claims, Key and Input. Its records and its place in the log stay. A run that is not sealed
	// is refused, and a record that is not an "erased" record following the seal gives ErrFork.
	// On an erased run, the same tombstone succeeds and another gives ErrErased.
	Erase(ctx context.Context, tombstone attest.Record) error
	// Rewrap replaces a run's Key if it is still from. Otherwise another rotation or an
	// erasure came first: the run stays as it is, and that is no error.
	Rewrap(ctx context.Context, run string, from, to []byte) error

	// Setting returns a value that belongs to the whole ledger, or "" if it is unset.
	Setting(ctx context.Context, name string) (string, error)
	// SwapSetting changes a setting if its value is from, and reports whether it was.
	SwapSetting(ctx context.Context, name, from, to string) (bool, error)

	// Stats counts runs and open requests.
	Stats(ctx context.Context) (Stats, error)
	// Close releases the store. Later calls fail, except to Close.
	Close() error
}

// A Notifier is a Store that says when a run changes. One that is not is read again and again by whoever waits.
type Notifier interface {
	// Changes receives after each later Create, Append or Claim on a run, by any process, until ctx ends.
	// Several changes may come as one, and one may come for nothing: ask first, then read the run, then wait.
	Changes(ctx context.Context, run string) <-chan struct{}
}
