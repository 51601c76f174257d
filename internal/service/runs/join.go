package runs

import (
	"context"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// join returns nil if the run that has p's ID had its graph and input. execution is the one that p started, if any.
func (c *Client) join(ctx context.Context, d wire.Description, p *Prepared, key ssh.Signer, execution string) (err error) {
	var same bool
	if h := c.ledger.Home; h != nil && h.Keys != nil {
		same, err = c.ledger.HadInput(ctx, p.Run, p.digest)
	} else {
		same, err = c.sameInput(ctx, d, p, key, execution)
	}
	if err == nil && !same {
		return fmt.Errorf("%w: %s was started with another graph or input; choose another ID", wire.ErrRunExists, p.Run)
	}
	return err
}

// sameInput asks a worker, and shows what right it has to know.
func (c *Client) sameInput(ctx context.Context, d wire.Description, p *Prepared, key ssh.Signer, execution string) (same bool, err error) {
	q := wire.Envelope{Run: p.Run, Digest: p.digest, Execution: execution}
	if execution == "" {
		// The worker judges by the first record, which a run that has just begun may yet lack.
		_, err = c.begun(ctx, p.Run)
		if err == nil && key != nil {
			q.Signed, err = sign.ProveStart(sign.Start{Run: p.Run, By: p.Start.StartedBy, Input: p.digest}, key)
		}
		if err != nil {
			return false, err
		}
	}
	sealed, err := seal(d.PublicKey, q)
	if err != nil {
		return false, err
	}
	return ask[bool](ctx, c, wire.SameInputQuery, sealed)
}
