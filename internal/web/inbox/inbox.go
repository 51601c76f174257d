// Package inbox serves the page on which people approve requests and look into runs.
//
// People get in one of two ways. With OpenID Connect they sign in, must be on the
// roster, and the worker's key vouches for their decisions. Without it, the inbox is
// for one machine, and lets in whoever holds the link that the terminal printed.
// A server keeps no sessions in memory, so any worker of a ledger can answer any request.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/guard"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Options says what to serve. Sign-in and the public URL come from Home's settings.
type Options struct {
	Client *runs.Client
	Home   *home.Home
	// Roster returns the roster as it is now, or nil if there is none.
	Roster func() (*approval.Roster, error)
	// Listen defaults to PARAPH_INBOX_LISTEN, and then to a free loopback port.
	Listen   string
	Embedded bool
	// TemporalUI defaults to PARAPH_TEMPORAL_UI_URL.
	TemporalUI, Namespace string
	Logger                *slog.Logger
	// API, if set, answers for /v1/ and /mcp/, to anyone and under any host name.
	API http.Handler
}

// Server is a running inbox.
type Server struct {
	options Options
	ledger  runs.Ledger
	decide  func(context.Context, approval.Decision, sign.Options) error
	// base is where people reach the inbox, with no slash at its end. It is nil if there are no pages.
	base *url.URL
	// address is the listener's, and entrance is set if the pages are only for the home's user on this machine.
	address  string
	entrance *guard.Door
	// Exactly one of provider and token is set.
	provider *provider
	token    string

	http   *http.Server
	linger linger
}

const closeWait = 500 * time.Millisecond

// Start serves the inbox until Close. A cluster's worker has no pages unless sign-in or an
// address is set, and with no API either, Start returns nil. It contacts nobody, so it is cheap.
func Start(o Options) (*Server, error) {
	return start(o, o.Client.Decide)
}

func start(o Options, decide func(context.Context, approval.Decision, sign.Options) error) (*Server, error) {
	set := o.Home.Settings
	set.InboxListen = cmp.Or(o.Listen, set.InboxListen)
	o.TemporalUI = strings.TrimSuffix(cmp.Or(o.TemporalUI, set.TemporalUI), "/")
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if err := set.CheckInbox(); err != nil {
		return nil, err
	}
	pageless := set.OIDCIssuer == "" && set.InboxListen == "" && !o.Embedded
	if pageless && o.API == nil {
		return nil, nil
	}
	if o.Roster == nil {
		o.Roster = func() (*approval.Roster, error) { return nil, nil }
	}
	s := &Server{options: o, ledger: runs.Ledger{Home: o.Home, Roster: o.Roster}, decide: decide}
	open := s.listenByLink
	if set.OIDCIssuer != "" {
		open = s.listenWithSignIn
	} else if pageless {
		open, set.InboxListen = listen, freePort
	}
	l, err := open(set.InboxListen)
	if err != nil {
		return nil, fmt.Errorf("inbox: %w", err)
	}
	s.address = nearest(l.Addr())
	s.http = &http.Server{
		Handler: s.share(s.handler()), ConnContext: keepConn, ErrorLog: slog.NewLogLogger(o.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute,
	}
	go func() {
		if err := s.http.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			o.Logger.Error("the inbox stopped", "error", err)
		}
	}()
	return s, nil
}

func (s *Server) listenWithSignIn(address string) (net.Listener, error) {
	set := s.options.Home.Settings
	roster, err := s.options.Roster()
	if err != nil {
		return nil, err
	}
	if roster == nil {
		return nil, errors.New("sign-in admits only the people on a roster; set PARAPH_APPROVERS")
	}
	if s.base, err = url.Parse(set.InboxURL); err != nil {
		return nil, err
	}
	l, err := listen(cmp.Or(address, freePort))
	if err != nil {
		return nil, err
	}
	if set.InboxURL == "" {
		s.base = &url.URL{Scheme: "http", Host: l.Addr().String()}
	}
	s.provider = newProvider(set, s.URL()+callbackPath)
	return l, nil
}

// URL is where the inbox is. It holds no secret, and is empty if there are no pages.
func (s *Server) URL() string {
	if s == nil || s.base == nil {
		return ""
	}
	return s.base.String()
}

// Entry is the link to print in a terminal. Without sign-in it lets its holder in.
func (s *Server) Entry() string {
	if s == nil || s.token == "" {
		return s.URL()
	}
	return s.URL() + "?" + tokenParam + "=" + s.token
}

// Close stops serving and frees the port. It does nothing to a nil Server.
func (s *Server) Close() {
	if s == nil {
		return
	}
	s.linger.wait()
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}
