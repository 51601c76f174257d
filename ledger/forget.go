package ledger

import "context"

// A Forgetter is a Store that can destroy a run's masked values and keep its records. Erasing a person needs one.
type Forgetter interface {
	// Forget destroys each sealed run's values, but for those of the kind to keep, its Input, and its claims' results
	// and destinations. The claims stay, unsettled, since a tool's first total counts by them.
	// It refuses a run that is not sealed, and passes over an erased one.
	Forget(ctx context.Context, keep string, runs []Forgetting) error
}

// A Forgetting is one run's part in [Forgetter.Forget].
type Forgetting struct {
	Run string
	// Notice becomes the run's Forgotten, unless it has one. Key, if set, replaces its Key.
	Notice, Key []byte
}
