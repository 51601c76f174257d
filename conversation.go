package paraph

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Answer answers a request of the kind question, with text or any value that can be JSON. by is the
// run's starter, or holds the question's role. An answer that does not fit is refused, and the question stays open.
// Under a roster, use [Client.DecideSigned] with approval.Reply and a Value.
func (c *Client) Answer(ctx context.Context, request, by string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("%w: the answer cannot be JSON: %w", approval.ErrMalformed, err)
	}
	return c.Decide(ctx, approval.Decision{Request: request, Answer: approval.Reply, By: by, Value: raw})
}

// Retry says which failed run to go on from. ID, As and Key are as in [Start].
type Retry struct {
	Run, ID, As string
	Key         ssh.Signer
}

// Retry starts a run that goes on from where a failed one stopped, and returns its ID. Only the call
// that failed is made again. A run that did not fail, or has been gone on from, gives [ErrBadStart].
func (c *Client) Retry(ctx context.Context, s Retry) (run string, err error) {
	r, err := c.connect(ctx)
	if err != nil {
		return "", err
	}
	run, _, err = r.Retry(ctx, s.Run, runs.Start{ID: s.ID, As: s.As, Key: s.Key})
	return run, err
}
