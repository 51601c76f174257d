package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/ledger"
)

// admission starts runs.
type admission struct {
	*Config
	runs    *opener
	servers *servers
}

// admit checks a start, gives the run its place in the ledger, and returns its first event.
// All that can refuse the start comes before that place is taken, so a refused ID stays free.
func (a *admission) admit(ctx context.Context, start wire.Start) (wire.Admitted, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	if err := wire.CheckRunID(execution.ID); err != nil {
		return wire.Admitted{}, err
	}
	g, err := a.Catalog.Graph(start.Graph)
	if err != nil {
		return wire.Admitted{}, err
	}
	started, err := a.starter(execution.ID, start)
	var input record.Values
	if err == nil {
		input, err = a.input(execution.ID, start)
	}
	if err == nil {
		err = g.CheckInput(input)
	}
	if err != nil {
		return wire.Admitted{}, fmt.Errorf("%w: %w", wire.ErrBadStart, err)
	}
	r, err := a.create(ctx, ledger.Run{ID: execution.ID, Graph: g.Name, StartedBy: started.StartedBy, Owner: wire.Owner(a.Namespace, execution.RunID)}, input)
	if err != nil {
		return wire.Admitted{}, err
	}
	scope := wire.Scope{Source: g.Source, NoLog: g.HasNoLog(), Roster: started.Roster, Names: g.Names, Protection: a.protection()}
	if scope.Redact, err = conceal(ctx, r.vault, g.Redact); err != nil {
		return wire.Admitted{}, err
	}
	scope.Destinations = r.locator().destinations(g.Definition)
	if started.Signature != nil {
		scope.StartKey = started.Signature.Key
	}
	if err := a.runs.enter(ctx, r, scope); err != nil {
		return wire.Admitted{}, err
	}
	admitted := wire.Admitted{Execution: execution.RunID, Scope: scope}
	if admitted.Failure, err = r.Failure(ctx, a.describe(ctx, r, &started, g, input)); admitted.Failure == nil {
		admitted.Started = started
	}
	return admitted, err
}

// starter establishes who starts a run.
func (a *admission) starter(id string, start wire.Start) (record.Started, error) {
	s := record.Started{Machine: record.Version, Run: id, StartedBy: strings.TrimSpace(start.StartedBy), Assurance: approval.Asserted}
	if err := sign.CheckName(s.StartedBy); err != nil {
		return s, fmt.Errorf("startedBy: %w", err)
	}
	roster, err := a.Catalog.Roster()
	if err != nil {
		return s, err
	}
	s.Roster = roster != nil
	// Under a roster the name must be proved, or an approver could start a run as someone else and approve it.
	if start.Signed != "" || s.Roster {
		if start.Signed != "" && len(start.Sealed) == 0 {
			return s, errors.New("a signed start needs a sealed input")
		}
		claim := sign.Start{Run: id, Graph: start.Graph, By: start.StartedBy, Input: wire.Digest(start.Sealed)}
		key, err := sign.VerifyStart(start.Signed, claim, roster)
		if err != nil {
			return s, err
		}
		if s.Signature = (&record.StartSignature{Key: key, Input: claim.Input, Proof: start.Signed}); s.Roster {
			s.Assurance = approval.Signed
		}
	}
	return s, nil
}

// input opens a run's input and puts its values in stored form.
func (a *admission) input(id string, start wire.Start) (record.Values, error) {
	given := start.Input
	if len(start.Sealed) > 0 {
		envelope, err := wire.Unseal(start.Sealed, a.Keys)
		switch {
		case err != nil:
			return nil, err
		case envelope.Run != id || envelope.Graph != start.Graph || len(given) > 0:
			return nil, errors.New("the sealed input was made for another run or graph")
		}
		given = envelope.Input
	}
	input := record.Values{}
	for name, value := range given {
		var err error
		if input[name], err = jsonv.Canonical(value); err != nil {
			return nil, errors.New("a value of the input is not JSON")
		}
	}
	return input, nil
}

// create takes a run's ID for good. The same execution may come again, since a local activity can run twice.
func (a *admission) create(ctx context.Context, row ledger.Run, input record.Values) (_ *run, err error) {
	row.Status, row.Started = string(record.Running), time.Now()
	if row.Key, err = a.Keys.NewRunKey(row.ID); err != nil {
		return nil, err
	}
	r, err := a.runs.hold(row)
	if err != nil {
		return nil, err
	}
	row.Input = r.vault.Fingerprint(wire.InputDigest(row.Graph, input))
	stored, err := a.Store.Create(ctx, row)
	if err != nil {
		return nil, err
	}
	if stored.Owner != row.Owner {
		return nil, fmt.Errorf("%w: %s was used by an earlier run, and an ID is used once", wire.ErrRunExists, row.ID)
	}
	return a.runs.hold(stored)
}

// describe completes a run's first event with the graph and the input, masked.
func (a *admission) describe(ctx context.Context, r *run, s *record.Started, g *catalog.Graph, input record.Values) (err error) {
	s.Source, s.Nonce = g.Source, r.nonce()
	if err := a.pin(ctx, r, s, g.Definition); err != nil {
		return err
	}
	if s.Input, err = r.Channels(ctx, input, g.NoLog()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(a.Catalog.Funcs)) {
		if a.Catalog.Funcs[name].Pure {
			s.Pure = append(s.Pure, name)
		}
	}
	s.FailedOpen = s.FailedOpen || r.FailedOpen()
	if size := len(jsonv.Encode(s)); size > record.MaxRecord {
		return record.Limitf("the graph, its MCP tools and the input take %d KiB in the first record, and the limit is %d KiB", size>>10, record.MaxRecord>>10)
	}
	return nil
}
