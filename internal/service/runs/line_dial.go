package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Owns reports whether a run is one of s's graph, which d describes, that s's starter began in the same way.
func (c *Client) Owns(ctx context.Context, run string, s Start, d wire.Description) (bool, error) {
	first, err := Read(ctx, c.Reader(), run, 1, nil)
	was, proof := first.Started, cmp.Or(first.Started.Signature, new(record.StartSignature))
	sameKey := proof.Key == "" || proof.Issuer != "" || s.Key != nil && proof.Key == ssh.FingerprintSHA256(s.Key.PublicKey())
	return was.Source == d.Source && approval.SameName(was.StartedBy, s.As) && proof.Issuer == s.Issuer && sameKey, err
}

// Dial connects to the run s.ID, and starts it if there is none. d describes its graph.
func (c *Client) Dial(ctx context.Context, s Start, d wire.Description) (_ *Line, err error) {
	if found, err := c.inLedger(ctx, s.ID); err != nil {
		return nil, err
	} else if !found {
		if _, _, err := c.Start(ctx, s); err != nil {
			return nil, err
		}
	}
	began, err := c.begun(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	if owns, err := c.Owns(ctx, s.ID, s, d); err != nil {
		return nil, err
	} else if began.Records == 1 && began.Sealed && approval.SameName(began.StartedBy, s.As) {
		v, err := c.Reader().View(ctx, s.ID)
		return nil, cmp.Or(err, fmt.Errorf("%w: %s", wire.ErrBadStart, v.Error))
	} else if !owns {
		return nil, fmt.Errorf("%w: %s is a run of another graph, or someone else's", wire.ErrRunExists, s.ID)
	}
	l := &Line{Run: s.ID, c: c, key: d.PublicKey, changed: make(chan struct{})}
	l.letter = wire.Visit{Run: s.ID, By: s.As, Visit: record.Visit{Connection: rand.Text()[:12]}}
	l.desk = newDesk(l.letter.Connection)
	if s.Key != nil {
		if l.letter.Signed, err = sign.ProveStart(sign.Start{Run: s.ID, By: s.As, Input: wire.VisitInput, Issuer: s.Issuer}, s.Key); err != nil {
			return nil, err
		}
	}
	// What has happened so far is read first, so that no caller acts on an earlier state.
	from, err := Walk(ctx, c.Reader(), wire.Position{Run: s.ID}, End, l.hear)
	if err != nil {
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.follow(ctx, from)
	return l, nil
}
