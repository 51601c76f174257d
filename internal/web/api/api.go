// Package api serves runs over HTTP to programs that hold a token, and lets them through to the gateway.
//
// Every request passes the gate, which knows the token, applies its limits, and ends the request when the
// token does. A token is not trusted: it gets personal data restored, never a secret or a noLog value,
// and decides nothing. A server keeps only its counts in memory, so any worker of a ledger can answer any request.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/web/gateway"
)

// Options says what to serve. The limits come from Home's settings.
type Options struct {
	Client *runs.Client
	Home   *home.Home
	// Roster returns the roster as it is now, or nil if there is none.
	Roster func() (*approval.Roster, error)
	// Serves returns nil for the name of a graph that can run.
	Serves func(graph string) error
	Logger *slog.Logger
}

// Server answers for the paths under /v1/ and /mcp/.
type Server struct {
	Options
	ledger runs.Ledger
	// key is the attestor's, which vouches for a token's name.
	key     ssh.Signer
	tokens  *tokens
	limits  *limits
	routes  http.Handler
	gateway *gateway.HTTP

	open  context.Context
	close context.CancelCauseFunc
}

// New contacts nobody, and does no work until the first request.
func New(o Options) (*Server, error) {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if _, err := o.Home.Attestor(); err != nil {
		return nil, err
	}
	key, err := ssh.NewSignerFromSigner(o.Home.Signer)
	if err != nil {
		return nil, err
	}
	s := &Server{Options: o, ledger: runs.Ledger{Home: o.Home, Roster: o.Roster}, key: key, limits: newLimits(o.Home.Settings)}
	s.tokens, s.gateway = newTokens(s.ledger), gateway.NewHTTP(o.Client, o.Logger)
	s.open, s.close = context.WithCancelCause(context.Background())
	s.routes = lazily(s.handler)
	return s, nil
}

// Close ends the requests that are open, and refuses new ones.
func (s *Server) Close() {
	s.close(errClosing)
	s.gateway.Close()
}

// caller is who starts a token's run of a graph.
func (s *Server) caller(t runs.Token, graph string) runs.Start {
	return runs.Start{Graph: graph, As: t.Name, Key: s.key, Issuer: sign.TokenIssuer}
}

// mayStart returns nil for the name of a served graph that is one of the token's.
func (s *Server) mayStart(t runs.Token, graph string) error {
	if !t.Covers(graph) {
		return errOtherGraph
	}
	return s.Serves(graph)
}

// mcp hands a request to the gateway.
func (s *Server) mcp(w http.ResponseWriter, r *http.Request) {
	t, graph := tokenOf(r.Context()), r.PathValue("graph")
	err := s.mayStart(t, graph)
	if err == nil {
		err = s.ledger.MayUse(r.Context(), t, strings.TrimSpace(r.Header.Get(gateway.RunHeader)))
	}
	if err != nil {
		s.explain(r.Context(), err).write(w)
		return
	}
	s.gateway.Serve(w, r, s.caller(t, graph))
}
