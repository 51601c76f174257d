package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/inspect"
	"github.com/paraph-go/paraph/internal/wire"
	"github.com/paraph-go/paraph/ledger"
)

// Directory answers the clients that query this worker.
func (a *Activities) Directory() wire.Directory {
	return directory{inspect.Ledger{Home: a.config.Home}, a}
}

type directory struct {
	inspect.Ledger
	a *Activities
}

func (d directory) Describe(_ context.Context, name string) (wire.Description, error) {
	roster, err := d.a.config.Catalog.Roster()
	// A roster that cannot be read is still a roster, and the decision's refusal says what is wrong.
	description := wire.Description{PublicKey: d.Home.Keys.PublicKey(), Roster: roster != nil || err != nil, Inbox: d.a.config.Inbox()}
	if name == "" {
		return description, nil
	}
	g, err := d.a.config.Catalog.Graph(name)
	if err != nil {
		fault := wire.FaultOf(err)
		fault.Message = scrub(fault.Message)
		return description, fault
	}
	description.Source, description.Name, description.Channels = g.Source, g.Name, map[string]graph.Channel{}
	for name, c := range g.Channels {
		c.Default, c.Description = nil, scrub(c.Description)
		description.Channels[name] = c
	}
	return description, nil
}

func (d directory) SameInput(ctx context.Context, sealed []byte) (bool, error) {
	envelope, err := d.a.unseal(sealed)
	if err != nil {
		return false, err
	}
	row, err := d.a.store().Run(ctx, envelope.Run)
	if errors.Is(err, ledger.ErrNotFound) {
		return false, fmt.Errorf("%w: %s", wire.ErrUnknownRun, envelope.Run)
	}
	if err != nil || row.Erased {
		return false, err
	}
	r, err := d.a.hold(row)
	return err == nil && r.fingerprint(envelope.Digest) == row.Input, err
}
