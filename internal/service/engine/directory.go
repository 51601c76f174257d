package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/activities"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

// Directory answers the clients that query this worker. It is there once Register has returned.
func (e *Engine) Directory() wire.Directory {
	return directory{runs.Ledger{Home: e.options.Home, Roster: e.config.Catalog.Roster}, e.config, e.reconciler}
}

type directory struct {
	runs.Ledger
	*activities.Config
	*activities.Reconciler
}

func (d directory) Describe(_ context.Context, name string) (wire.Description, error) {
	roster, err := d.Catalog.Roster()
	// A roster that cannot be read is still a roster, and the decision's refusal says what is wrong.
	description := wire.Description{PublicKey: d.Home.Keys.PublicKey(), Roster: roster != nil || err != nil, Inbox: d.Inbox()}
	if name == "" {
		return description, nil
	}
	g, err := d.Catalog.Graph(name)
	if err != nil {
		fault := wire.FaultOf(err)
		fault.Message = mask.Scrub(fault.Message)
		return description, fault
	}
	description.Source, description.Name, description.Channels = g.Source, g.Name, map[string]graph.Channel{}
	description.Serves = g.ServeNode() != ""
	for name, c := range g.Channels {
		c.Default, c.Description = nil, mask.Scrub(c.Description)
		description.Channels[name] = c
	}
	return description, nil
}

// SameInput answers anyone who can query, so only the run's starter learns more from it than its records show.
func (d directory) SameInput(ctx context.Context, sealed []byte) (bool, error) {
	q, err := wire.Unseal(sealed, d.Keys)
	if err != nil {
		return false, err
	}
	row, err := d.Store.Run(ctx, q.Run)
	if errors.Is(err, ledger.ErrNotFound) {
		return false, fmt.Errorf("%w: %s", wire.ErrUnknownRun, q.Run)
	}
	if err != nil || row.Erased {
		return false, err
	}
	if row.Owner == wire.Owner(d.Namespace, q.Execution) {
		return true, nil // whatever the digest
	}
	first, err := runs.Read(ctx, d.Ledger, q.Run, 1, nil)
	switch started := first.Started; {
	case err != nil:
		return false, err
	case d.byStarter(q, row.StartedBy, started.Signature):
		return d.HadInput(ctx, q.Run, q.Digest)
	case started.Run != "" && !placeholder.In(jsonv.Encode(started.Input)):
		return wire.InputDigest(row.Graph, started.Input) == q.Digest, nil
	}
	return false, fmt.Errorf("%w: %s has masked input, which is compared only for the key that started it, or with the ledger and the data key; "+
		"follow it with `starter wait %[2]s`, or choose another ID", wire.ErrRunExists, q.Run)
}

// byStarter reports whether q is signed by the key that signed the run's start, or by one that the roster lists for its starter.
func (d directory) byStarter(q wire.Envelope, name string, start *record.StartSignature) bool {
	claim := sign.Start{Run: q.Run, By: name, Input: q.Digest}
	if key, err := sign.VerifyStart(q.Signed, claim, nil); err == nil && start != nil && key == start.Key {
		return true
	}
	roster, _ := d.Catalog.Roster() // one that cannot be read lists nobody
	_, err := sign.VerifyStart(q.Signed, claim, roster)
	return roster != nil && err == nil
}
