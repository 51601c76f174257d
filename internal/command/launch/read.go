package launch

import (
	"context"
	"errors"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Reading is what a command that only reads needs.
type Reading struct {
	Reader wire.Reader
	// Ledger has no Home when the runs are read through a worker.
	Ledger runs.Ledger

	session *Session
}

// Read starts nothing and creates nothing. It opens the ledger where there is
// one, and otherwise asks a worker at the configured address. With neither it
// gives home.ErrNoLedger.
func Read(ctx context.Context, o Options) (*Reading, error) {
	outside, err := Outside()
	if err != nil {
		return nil, err
	}
	// Only the server can tell whether a ledger in the home is that of its workers.
	if outside && o.Settings.Ledger == "" {
		o.Graphs = nil
		s, err := Open(ctx, o)
		if err != nil {
			return nil, err
		}
		return &Reading{Reader: s.Client.Reader(), Ledger: s.Client.Ledger(), session: s}, nil
	}
	h, err := home.Read(ctx, o.home())
	if errors.Is(err, home.ErrNoLedger) {
		return nil, err
	}
	if err != nil {
		return nil, exit.Usage(err)
	}
	r := &Reading{Reader: runs.Ledger{Home: h}, Ledger: runs.Ledger{Home: h}, session: new(Session)}
	r.session.keep(h)
	return r, nil
}

// Close closes the ledger or the connection.
func (r *Reading) Close() { r.session.Close() }
