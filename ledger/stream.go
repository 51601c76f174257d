package ledger

import "context"

// A Streamer is a Store that carries a model's text to readers while the call is under way.
// With a store that is not one, they get whole replies.
//
// Pieces are provisional: a power cut may lose them, and the seal deletes them with the run's mark.
type Streamer interface {
	// Changes also receives after each Say.
	Notifier
	// Listen marks a run as one that somebody reads as it goes. It does nothing to a sealed run.
	Listen(ctx context.Context, run string) error
	// Listened reports whether the run has that mark.
	Listened(ctx context.Context, run string) (bool, error)
	// Say adds a piece of a call's text, and returns its place, which is after all that the run has had.
	// Without the mark it stores nothing, and returns 0.
	Say(ctx context.Context, run string, call int, box []byte) (place int64, err error)
	// Pieces returns a run's pieces after a place, in order.
	Pieces(ctx context.Context, run string, after int64) ([]Piece, error)
	// Unsay deletes a call's pieces, up to and including a place.
	Unsay(ctx context.Context, run string, call int, through int64) error
}

// A Piece is some of a model's text, encrypted.
type Piece struct {
	Place int64
	Call  int
	Box   []byte
}
