package launch

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Site is the installation that the environment names, as a command that comes and
// goes sees it. Each part is opened when it is first needed, and stays so until Close.
type Site struct {
	options Options
	// badSettings is reported only to a command that needs the settings.
	badSettings error

	home    *home.Home
	session *Session
}

// NewSite opens nothing. ask gets a key file's passphrase.
func NewSite(logger *slog.Logger, ask func(prompt string) ([]byte, error)) *Site {
	settings, err := home.SettingsFromEnv()
	return &Site{
		options:     Options{Settings: settings, Port: DefaultPort, UIPort: DefaultUIPort, Logger: logger, Ask: ask},
		badSettings: exit.Usage(err),
	}
}

// Settings returns the settings as far as they could be read, and their faults.
func (s *Site) Settings() (home.Settings, error) { return s.options.Settings, s.badSettings }

// Open connects a command that starts or decides runs, and hosts Temporal if no address
// is set and nobody else does. Outside, it runs no worker. Only the first call can give graphs.
func (s *Site) Open(ctx context.Context, graphs ...catalog.Origin) (_ *Session, err error) {
	if s.badSettings != nil {
		return nil, s.badSettings
	}
	if s.session == nil {
		s.options.Graphs = graphs
		s.session, err = open(ctx, s.options, false)
	}
	return s.session, err
}

// Ledger opens the ledger and whatever keys are at hand. It needs no Temporal and creates nothing.
func (s *Site) Ledger(ctx context.Context) (_ runs.Ledger, err error) {
	if s.badSettings != nil {
		return runs.Ledger{}, s.badSettings
	}
	if s.home == nil {
		s.home, err = home.Read(ctx, s.options.home())
	}
	return runs.Ledger{Home: s.home}, exit.Usage(err)
}

// Read starts nothing and creates nothing. It reads runs from the ledger where there is one, and otherwise
// through a worker at the configured address, when the Ledger has no Home. With neither it gives home.ErrNoLedger.
func (s *Site) Read(ctx context.Context) (wire.Reader, runs.Ledger, error) {
	outside, err := isOutside()
	if err = cmp.Or(s.badSettings, err); err != nil {
		return nil, runs.Ledger{}, err
	}
	// Only the server can tell whether a ledger in the home is that of its workers.
	if !outside || s.options.Settings.Ledger != "" {
		l, err := s.Ledger(ctx)
		return l, l, err
	}
	session, err := s.Open(ctx)
	if err != nil {
		return nil, runs.Ledger{}, err
	}
	return session.Client.Reader(), session.Client.Ledger(), nil
}

// Make is Ledger, and makes the home if nothing has run yet, so that a key or a token can be handed
// out beforehand. With an outside server a new home would be nobody's, so none is made.
func (s *Site) Make(ctx context.Context) (runs.Ledger, error) {
	_, err := s.Ledger(ctx)
	if errors.Is(err, home.ErrNoLedger) {
		if outside, fault := isOutside(); outside || fault != nil {
			return runs.Ledger{}, errors.Join(fmt.Errorf("%w: run this with the workers' PARAPH_HOME or PARAPH_LEDGER", err), fault)
		}
		s.home, err = home.Create(ctx, s.options.home())
	}
	return runs.Ledger{Home: s.home}, exit.Usage(err)
}

// AttestorKeys is home.KnownKeys, after Make.
func (s *Site) AttestorKeys(ctx context.Context) ([]ed25519.PublicKey, error) {
	if _, err := s.Make(ctx); err != nil {
		return nil, err
	}
	return s.home.KnownKeys(ctx)
}

// WorkersKey returns the key that seals the details of a decision on a run, or nil if there is nobody to ask.
func (s *Site) WorkersKey(ctx context.Context, run string) ([]byte, error) {
	if l, err := s.Ledger(ctx); err == nil {
		// A ledger that has the run is its workers' ledger.
		h := l.Home
		if _, err := h.Store.Run(ctx, run); err == nil && h.Keys != nil && h.Keys.Bind(ctx, h.Store) == nil {
			return h.Keys.PublicKey(), nil
		}
	}
	if outside, err := isOutside(); err != nil || !outside {
		return nil, err
	}
	session, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	d, err := session.Client.Describe(ctx, "")
	return d.PublicKey, err
}

// Close closes whatever was opened.
func (s *Site) Close() {
	if s.session != nil {
		s.session.Close()
	}
	if s.home != nil {
		_ = s.home.Close() // every write was durable when it returned
	}
}
