package paraph

import (
	"context"

	"github.com/paraph-go/paraph/internal/service/runs"
)

// Token says what a token for the HTTP API and the gateway allows. Its fields are:
//
//	Name     who starts its runs, and gives its answers
//	Graphs   the names of those that it may start and see; none means every graph
//	All      lets it see runs that others started
//	Expires  zero for a token that lasts until it is revoked
//	Created  set by NewToken
type Token = runs.Token

// NewToken returns a bearer token, of which the ledger keeps only a hash. A name has one at a time. It needs the ledger.
func (c *Client) NewToken(ctx context.Context, t Token) (secret string, err error) {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return "", err
	}
	return l.NewToken(ctx, &t)
}

// RevokeToken ends a name's token at once, on every worker. It needs the ledger.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return err
	}
	return l.RevokeToken(ctx, name)
}

// Tokens lists the tokens by name, expired ones too. It needs the ledger.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	_, l, err := c.ledger(ctx)
	if err != nil {
		return nil, err
	}
	set, err := l.Tokens(ctx, runs.TokenSet{})
	return set.Tokens.List(), err
}
