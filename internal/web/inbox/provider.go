package inbox

import (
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
	"github.com/paraph-go/paraph/internal/service/home"
)

var errUnverified = errors.New("the identity provider did not give a verified email address")

// provider is an OpenID Connect provider. It is discovered at the first sign-in,
// so that a worker starts, and runs graphs, while the provider is down.
type provider struct {
	issuer string
	config oauth2.Config
	http   *http.Client
	found  atomic.Pointer[oidc.Provider]
}

func newProvider(set home.Settings, callback string) *provider {
	return &provider{
		issuer: set.OIDCIssuer,
		http:   &http.Client{Timeout: 15 * time.Second},
		config: oauth2.Config{
			ClientID: set.OIDCClientID, ClientSecret: set.OIDCClientSecret, RedirectURL: callback,
			Scopes: []string{oidc.ScopeOpenID, "email"},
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
	var claims struct {
		Email    string          `json:"email"`
		Verified json.RawMessage `json:"email_verified"`
	}
	if err := id.Claims(&claims); err != nil {
		return session{}, fmt.Errorf("read the ID token's email claims: %w", err)
	}
	verified := string(claims.Verified) == "true" && claims.Email != ""
	// The standard lets a provider keep these claims for its UserInfo endpoint.
	if !verified && string(claims.Verified) != "false" && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return session{}, err
		}
		claims.Email, verified = info.Email, info.EmailVerified && info.Subject == id.Subject
	}
	if !verified || escape.CheckName(claims.Email) != nil {
		return session{}, errUnverified
	}
	return session{Name: claims.Email, Issuer: id.Issuer, Subject: id.Subject}, nil
}
