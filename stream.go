package paraph

import (
	"context"
	"errors"
	"iter"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Text is a part of a model's reply. Personal data in it is restored, and secrets and noLog values are masked.
type Text struct {
	// Node is the agent's path.
	Node string
	// Call tells one reply from another. The parts of replies in different branches may alternate.
	Call int
	Text string
	// Replace withdraws the call's earlier parts: another attempt has begun, or the whole reply differs from them.
	Replace bool
	// End marks the reply's last part.
	End bool
}

// Stream yields what a run's models say as they say it, from the run's start until its end.
// A client with only Temporal gets each reply as one part, with placeholders.
func (c *Client) Stream(ctx context.Context, run string) iter.Seq2[Text, error] {
	return func(yield func(Text, error) bool) {
		left := errors.New("the caller has left the loop")
		r, err := c.connect(ctx)
		if err == nil {
			err = runs.Stream(ctx, r.Reader(), wire.Position{Run: run}, func(u runs.Update) error {
				if u.Text != nil && !yield(Text(*u.Text), nil) {
					return left
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, left) {
			yield(Text{}, err)
		}
	}
}
