package runs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// TokenPrefix starts every API token, so that masking and secret scanners know one.
const TokenPrefix = "paraph_api_"

const (
	tokensSetting = "api tokens"
	tokensFormat  = "paraph-tokens/1"
	tokenLength   = 40
)

// ErrToken marks a token that cannot be made or revoked as asked, and adds nothing to the message.
var ErrToken = errors.New("")

// Token is what an API token allows. It does not hold the token itself.
type Token struct {
	// Name is who starts its runs, and gives its answers.
	Name string `json:"name"`
	// Graphs are the names of those that it may start and see. None means every graph.
	Graphs []string `json:"graphs,omitempty"`
	// All lets it see runs that others started.
	All     bool      `json:"all"`
	Created time.Time `json:"created"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}

// Expired reports whether the token's time is up.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// Covers reports whether a graph is one of the token's.
func (t Token) Covers(graph string) bool {
	return len(t.Graphs) == 0 || slices.Contains(t.Graphs, graph)
}

func (t Token) check() error {
	if err := sign.CheckName(t.Name); err != nil {
		return err
	}
	if strings.Contains(t.Name, TokenPrefix) || placeholder.In(t.Name) {
		return errors.New("the name looks like a token or a placeholder; name the program that will hold it, such as shop-backend")
	}
	for _, name := range t.Graphs {
		if escape.CheckName(name) != nil || strings.ContainsAny(name, `/\@,`) || slices.ContainsFunc([]string{".yaml", ".yml", ".json"}, func(ext string) bool { return strings.HasSuffix(name, ext) }) {
			return fmt.Errorf("%.60q is not a graph's name; give each one by itself, as the name: in its file has it", name)
		}
	}
	if t.Expired(t.Created) {
		return errors.New("the token would have expired already")
	}
	return nil
}

// Tokens are a ledger's, by their hash. A token is 200 random bits, so a fast hash hides it.
type Tokens map[string]Token

// HashToken returns a token's key in Tokens.
func HashToken(secret string) string { return wire.Digest([]byte(secret)) }

// List returns them by name.
func (ts Tokens) List() []Token {
	list := make([]Token, 0, len(ts))
	for _, t := range ts {
		list = append(list, t)
	}
	slices.SortFunc(list, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func (ts Tokens) hashOf(name string) string {
	for hash, t := range ts {
		if approval.SameName(t.Name, name) {
			return hash
		}
	}
	return ""
}

// TokenSet is the stored form of Tokens. It can be kept, to spare decoding what has not changed.
type TokenSet struct {
	Format string `json:"format"`
	Tokens Tokens `json:"tokens"`
	stored string
}

// Tokens reads today's tokens, expired ones too. It returns last if they are still that.
func (l Ledger) Tokens(ctx context.Context, last TokenSet) (TokenSet, error) {
	stored, err := l.Home.Store.Setting(ctx, tokensSetting)
	if err != nil || stored == last.stored && last.Tokens != nil {
		return last, err
	}
	set := TokenSet{Format: tokensFormat, Tokens: Tokens{}, stored: stored}
	if stored != "" && (json.Unmarshal([]byte(stored), &set) != nil || set.Format != tokensFormat) {
		return TokenSet{}, fmt.Errorf("the ledger's API tokens are not in the format %s; use the version of Paraph that made them", tokensFormat)
	}
	return set, nil
}

func (l Ledger) changeTokens(ctx context.Context, change func(Tokens) error) error {
	for {
		set, err := l.Tokens(ctx, TokenSet{})
		if err != nil {
			return err
		}
		if err := change(set.Tokens); err != nil {
			return fmt.Errorf("%w%w", ErrToken, err)
		}
		if swapped, err := l.Home.Store.SwapSetting(ctx, tokensSetting, set.stored, string(jsonv.Encode(set))); swapped || err != nil {
			return err
		}
	}
}

// NewToken makes a token, which only its caller will ever see. A name has one at a time. It sets t.Created.
func (l Ledger) NewToken(ctx context.Context, t *Token) (secret string, err error) {
	t.Name, t.Created, t.Expires = strings.TrimSpace(t.Name), time.Now().UTC(), t.Expires.UTC()
	t.Graphs = slices.Clone(t.Graphs)
	for i, name := range t.Graphs {
		t.Graphs[i] = strings.TrimSpace(name)
	}
	if err := t.check(); err != nil {
		return "", fmt.Errorf("%w%w", ErrToken, err)
	}
	secret = TokenPrefix + (rand.Text() + rand.Text())[:tokenLength]
	err = l.changeTokens(ctx, func(ts Tokens) error {
		old := ts.hashOf(t.Name)
		if old != "" && !ts[old].Expired(t.Created) {
			return fmt.Errorf("%s already has a token; revoke that one first, or choose another name", ts[old].Name)
		}
		delete(ts, old)
		ts[HashToken(secret)] = *t
		return nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken ends a name's token, on every worker of the ledger. Its runs go on.
func (l Ledger) RevokeToken(ctx context.Context, name string) error {
	return l.changeTokens(ctx, func(ts Tokens) error {
		hash := ts.hashOf(name)
		if hash == "" {
			return errors.New("no token has that name")
		}
		delete(ts, hash)
		return nil
	})
}
