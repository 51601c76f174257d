package activities

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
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
	var given wire.Envelope
	if err == nil {
		given, err = a.input(execution.ID, start)
	}
	if err == nil && given.Retries == "" {
		err = g.CheckInput(given.Input)
	}
	if err != nil {
		return wire.Admitted{}, fmt.Errorf("%w: %w", wire.ErrBadStart, err)
	}
	row := ledger.Run{ID: execution.ID, Graph: g.Name, StartedBy: started.StartedBy, Owner: wire.Owner(a.Namespace, execution.RunID)}
	if started.Source, started.Pure = g.Source, a.pure(); given.Retries != "" {
		return a.retry(ctx, row, started, given.Retries)
	}
	if row.Key, err = a.Keys.NewRunKey(row.ID); err != nil {
		return wire.Admitted{}, err
	}
	r, err := a.create(ctx, row, given.Input)
	if err != nil {
		return wire.Admitted{}, err
	}
	started.Protection, started.Destinations = a.protection(), r.locator().destinations(g.Definition)
	scope := scopeOf(started, g.Definition)
	if scope.Redact, err = conceal(ctx, r.vault, withKinds(g.Redact)); err != nil {
		return wire.Admitted{}, err
	}
	return a.conclude(ctx, r, scope, &started, func() (err error) {
		if err := a.pin(ctx, r, &started, g.Definition); err != nil {
			return err
		}
		started.Input, err = r.Channels(ctx, given.Input, g.NoLog())
		return err
	})
}

func scopeOf(s record.Started, def *graph.Definition) wire.Scope {
	scope := wire.Scope{
		Source: s.Source, Redact: def.Redact, NoLog: def.HasNoLog(), Names: catalog.NamesOf(def),
		Roster: s.Roster, Protection: s.Protection, Destinations: s.Destinations,
	}
	if proof := s.Signature; proof != nil && proof.Issuer != "" {
		scope.Issuer = proof.Issuer
	} else if proof != nil {
		scope.StartKey = proof.Key
	}
	return scope
}

// conclude has describe complete a run's first event, masked. A failure there is the run's own.
func (a *admission) conclude(ctx context.Context, r *run, scope wire.Scope, s *record.Started, describe func() error) (_ wire.Admitted, err error) {
	if err := a.runs.enter(ctx, r, scope); err != nil {
		return wire.Admitted{}, err
	}
	s.Nonce, err = r.nonce(), describe()
	s.FailedOpen = s.FailedOpen || r.FailedOpen()
	if size := len(jsonv.Encode(s)); err == nil && size > record.MaxRecord {
		err = record.Limitf("the graph, its MCP tools and the input take %d KiB in the first record, and the limit is %d KiB", size>>10, record.MaxRecord>>10)
	}
	admitted := wire.Admitted{Execution: activity.GetInfo(ctx).WorkflowExecution.RunID, Scope: scope}
	if admitted.Failure, err = r.Failure(ctx, err); admitted.Failure == nil {
		admitted.Started = *s
	}
	return admitted, err
}

func (a *admission) pure() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.Catalog.Funcs)), func(name string) bool { return !a.Catalog.Funcs[name].Pure })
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
		claim := sign.Start{Run: id, Graph: start.Graph, By: start.StartedBy, Input: wire.Digest(start.Sealed), Issuer: start.Issuer}
		key, err := a.verifyStart(start.Signed, claim, roster)
		if err != nil {
			return s, err
		}
		if s.Signature = (&record.StartSignature{Key: key, Input: claim.Input, Proof: start.Signed, Issuer: claim.Issuer}); claim.Issuer != "" {
			s.Assurance = approval.Authenticated
		} else if s.Roster {
			s.Assurance = approval.Signed
		}
	}
	return s, nil
}

// verifyStart returns the key that made a proof. Only the attestor key in use vouches for a new start.
func (c *Config) verifyStart(proof string, claim sign.Start, roster *approval.Roster) (key string, err error) {
	attestor, err := c.Attestor()
	if err != nil {
		return "", err
	}
	return sign.VerifyVouched(proof, claim, sign.Trust{Roster: roster, Workers: []ed25519.PublicKey{attestor.PublicKey()}})
}

// input opens a run's input and puts its values in stored form.
func (a *admission) input(id string, start wire.Start) (e wire.Envelope, err error) {
	if e.Input = start.Input; len(start.Sealed) > 0 {
		switch e, err = wire.Unseal(start.Sealed, a.Keys); {
		case err != nil:
			return e, err
		case e.Run != id || e.Graph != start.Graph || len(start.Input) > 0:
			return e, errors.New("the sealed input was made for another run or graph")
		}
	}
	input := record.Values{}
	for name, value := range e.Input {
		if input[name], err = jsonv.Canonical(value); err != nil {
			return e, errors.New("a value of the input is not JSON")
		}
	}
	e.Input = input
	return e, nil
}

// create takes a run's ID for good. The same execution may come again, since a local activity can run twice.
func (a *admission) create(ctx context.Context, row ledger.Run, input record.Values) (_ *run, err error) {
	row.Status, row.Started = string(record.Running), time.Now()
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
