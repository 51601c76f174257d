package inbox

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/home"
)

var errUnverified = errors.New("the identity provider did not give a verified email address; if it never does, set PARAPH_OIDC_CLAIM")

// provider is an OpenID Connect provider. It is discovered at the first sign-in,
// so that a worker starts, and runs graphs, while the provider is down.
type provider struct {
	issuer string
	// claim, if set, is the one that names a person.
	claim  string
	config oauth2.Config
	http   *http.Client
	found  atomic.Pointer[oidc.Provider]
}

func newProvider(set home.Settings, callback string) *provider {
	scopes := []string{oidc.ScopeOpenID, "email"}
	if set.OIDCClaim != "" {
		scopes = append(scopes, "profile")
	}
	return &provider{
		issuer: set.OIDCIssuer,
		claim:  set.OIDCClaim,
		http:   &http.Client{Timeout: 15 * time.Second},
		config: oauth2.Config{
			ClientID: set.OIDCClientID, ClientSecret: set.OIDCClientSecret, RedirectURL: callback,
			Scopes: scopes,
		},
	}
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, oauth2.Config, error) {
	found, config := p.found.Load(), p.config
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(oidc.ClientContext(ctx, p.http), p.issuer); err != nil {
			return nil, config, fmt.Errorf("discover PARAPH_OIDC_ISSUER: %w", err)
		}
		p.found.Store(found)
	}
	config.Endpoint = found.Endpoint()
	return found, config, nil
}

// authURL is where the person proves who they are.
func (p *provider) authURL(ctx context.Context, state string, a attempt, choose bool) (string, error) {
	_, config, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
	if choose {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return config.AuthCodeURL(state, options...), nil
}

// identify redeems the code that came back from an attempt.
func (p *provider) identify(ctx context.Context, code string, a attempt) (session, error) {
	found, config, err := p.discover(ctx)
	if err != nil {
		return session{}, err
	}
	ctx = oidc.ClientContext(ctx, p.http)
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description is left out: some providers repeat the client's secret there.
		return session{}, fmt.Errorf("the provider refused the code: HTTP %d %.40q; check PARAPH_OIDC_CLIENT_ID and its secret",
			refused.Response.StatusCode, refused.ErrorCode)
	}
	if err != nil {
		return session{}, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := found.Verifier(&oidc.Config{ClientID: config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return session{}, err
	}
	if subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(a.Nonce)) != 1 || id.Subject == "" {
		return session{}, errors.New("the ID token has no subject, or belongs to another sign-in")
	}
	var told claims
	if err := id.Claims(&told); err != nil {
		return session{}, fmt.Errorf("read the ID token's claims: %w", err)
	}
	name, final := p.name(told)
	// The standard lets a provider keep claims for its UserInfo endpoint.
	if !final && found.UserInfoEndpoint() != "" {
		var more claims
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return session{}, err
		}
		if info.Subject == id.Subject && info.Claims(&more) == nil {
			if info.EmailVerified { // which some providers spell as text there
				more["email_verified"] = json.RawMessage("true")
			}
			name, _ = p.name(more)
		}
	}
	switch {
	case escape.CheckName(name) == nil:
		return session{Name: name, Issuer: id.Issuer, Subject: id.Subject}, nil
	case p.claim != "" && !final:
		return session{}, fmt.Errorf("the identity provider gave no text in the claim %q that PARAPH_OIDC_CLAIM names", p.claim)
	}
	return session{}, errUnverified
}

type claims map[string]json.RawMessage

// name is empty unless the claims vouch for one. final is set if they leave nothing more to ask.
func (p *provider) name(c claims) (name string, final bool) {
	claim, verified := cmp.Or(p.claim, "email"), string(c["email_verified"])
	if claim == "email" && (verified == "false" || verified == `"false"`) {
		return "", true
	}
	if p.claim != "" || verified == "true" {
		name, _ = jsonv.AsString(c[claim])
	}
	return name, name != ""
}
