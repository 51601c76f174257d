package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// parent is a failed run, read for another to go on from.
type parent struct {
	*run
	first   runstate.Run
	salvage machine.Salvage
	// cited is what the next run's first record says of it.
	cited record.Parent
}

// retry admits a run that goes on from a failed one. s says who starts it.
func (a *admission) retry(ctx context.Context, row ledger.Run, s record.Started, failed string) (_ wire.Admitted, err error) {
	p, err := a.parent(ctx, failed, row.ID, s)
	if _, refused := errors.AsType[*record.Failure](err); refused {
		err = fmt.Errorf("%w: run %s cannot be retried: %w", wire.ErrBadStart, failed, err)
	}
	if err == nil {
		row.Key, err = a.Keys.HeirKey(row.ID, p.row)
	}
	var r *run
	if err == nil {
		r, err = a.create(ctx, row, record.Values{"": jsonv.Encode(failed)})
	}
	if err != nil {
		return wire.Admitted{}, err
	}
	if err := errors.Join(r.vault.Inherit(ctx, p.vault), a.inheritTalks(ctx, r, p)); err != nil {
		return wire.Admitted{}, err
	}
	was := p.first.Started
	s.Graph, s.Listed, s.Input, s.Retries = was.Graph, was.Listed, record.Values{}, &p.cited
	s.Protection, s.Destinations = was.Protection.With(a.protection()), was.Destinations
	scope := scopeOf(s, p.first.Graph)
	scope.Earlier, scope.EarlierKeys = p.cited.Runs(), p.cited.StartKeys
	admitted, err := a.conclude(ctx, r, scope, &s, func() error { return a.claimed(ctx, r, p) })
	if err == nil && admitted.Failure == nil {
		admitted.Failure, err = r.Failure(ctx, a.succeed(ctx, failed, row.ID, true))
	}
	return admitted, err
}

// parent reads a failed run. A record.Failure says why the run that s starts cannot go on from it.
func (a *admission) parent(ctx context.Context, id, heir string, s record.Started) (*parent, error) {
	row, err := a.Store.Run(ctx, id)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return nil, record.Failf("there is no such run")
	case err != nil:
		return nil, err
	}
	if why := runstate.Retriable(record.Status(row.Status), row.Erased || len(row.Forgotten) > 0, row.Next); why != nil {
		return nil, record.Failf("%v", why)
	}
	p := new(parent)
	if p.run, err = a.runs.hold(row); err == nil {
		err = a.succeed(ctx, id, heir, false)
	}
	if err == nil {
		err = a.read(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	was := p.first.Started
	switch {
	case was.Source != s.Source:
		return nil, record.Failf("it is a run of another graph")
	case was.Roster && !s.Roster:
		return nil, record.Failf("it started under a roster, and this worker has none; set PARAPH_APPROVERS")
	case a.lacks(was.Protection) != nil:
		return nil, record.Failf("%v", a.lacks(was.Protection))
	}
	if before := was.Retries; before != nil {
		p.cited.Before, p.cited.Starters, p.cited.StartKeys = before.Runs(), before.Starters, before.StartKeys
	}
	if p.cited.Run, p.cited.Starters = id, append(p.cited.Starters, was.StartedBy); was.Signature != nil {
		p.cited.StartKeys = append(p.cited.StartKeys, was.Signature.Key)
	}
	if p.cited.State, err = p.salvage.State(); err != nil {
		return nil, record.Failf("%v", err)
	}
	if size := len(p.cited.State) + len(was.Graph) + len(jsonv.Encode(was.Listed)); size > record.MaxRecord {
		return nil, record.Failf("its graph and state take %d KiB, and a run's first record holds %d KiB", size>>10, record.MaxRecord>>10)
	}
	return p, nil
}

// read replays a parent's records.
func (a *admission) read(ctx context.Context, p *parent) error {
	for from := int64(0); from < p.row.Next; {
		entries, err := a.Store.Entries(ctx, p.row.ID, ledger.EntryFilter{From: from, Limit: 500})
		if err != nil {
			return err
		} else if len(entries) == 0 {
			return record.Failf("the ledger lacks its record %d", from)
		}
		for _, e := range entries {
			next := record.Of(e.Record, e.Content)
			if from == 0 {
				_, err = p.first.Take(next)
			}
			if e.Record.Prev != p.cited.Seal || e.Content.Digest() != e.Record.Content {
				return record.Failf("its record %d has been changed; run starter audit", from)
			}
			if err := errors.Join(err, p.salvage.Take(next)); err != nil {
				return record.Failf("%v", err)
			}
			from, p.cited.Seal = from+1, e.Record.Hash()
		}
	}
	return nil
}

// succeed fails if another run has gone on from a failed one. With take, none can after heir.
func (a *admission) succeed(ctx context.Context, failed, heir string, take bool) error {
	for swapped := false; !swapped; {
		other, err := a.Store.Setting(ctx, wire.RetrySetting(failed))
		if err != nil || other == heir {
			return err
		}
		if other != "" {
			// One that was ended before its first record has done nothing.
			if row, err := a.Store.Run(ctx, other); err != nil {
				return err
			} else if !row.Sealed || row.Next > 1 {
				return record.Failf("run %s has gone on from it already; if that one failed too, retry that one", other)
			}
		}
		if !take {
			break
		}
		if swapped, err = a.Store.SwapSetting(ctx, wire.RetrySetting(failed), other, heir); err != nil {
			return err
		}
	}
	return nil
}

// claimed finds the calls that the parent's records leave open or failed, and that may have been made all the same.
func (a *admission) claimed(ctx context.Context, r *run, p *parent) error {
	for _, call := range p.salvage.Unsure() {
		cmd := record.Read[record.ToolCall](call.Command)
		o, claimed, err := a.outcomeOf(ctx, p.row.ID, cmd.Call)
		if err != nil {
			return err
		}
		e := record.Returned{Answer: record.Answer{Call: cmd.Call}}
		switch text := jsonv.Text(o.Value); {
		case !claimed:
			continue
		case o.Unknown != "":
			e.Unknown = fmt.Sprintf("Run %s ended while it was being made.", p.row.ID)
		case o.Status != "" && strings.HasPrefix(text, tool.Dropped):
			e.Unknown = "It was made, but its result was dropped."
		case o.Value == nil || o.Status != "":
			continue
		default:
			if e.Value, err = a.takeIn(ctx, r, call, o.Value); err != nil {
				f, err := r.Failure(ctx, err)
				if err != nil {
					return err
				}
				e.Value, e.Unknown = nil, "It was made, but its result cannot be taken in: "+f.Message
			}
		}
		p.cited.Claimed = append(p.cited.Claimed, e)
	}
	return nil
}

// takeIn masks a stored result, as its own run would have.
func (*admission) takeIn(ctx context.Context, r *run, call machine.Unsure, value json.RawMessage) (json.RawMessage, error) {
	if call.Command.Kind == record.KindFuncCall {
		cmd := record.Read[record.FuncCall](call.Command)
		return r.Writes(ctx, value, cmd.Hide, cmd.NoLog)
	}
	cmd := record.Read[record.ToolCall](call.Command)
	if _, err := mask.Out(ctx, r.Boundary, cmd.Args, mask.Worker); err != nil { // the result is searched for what was sent
		return nil, err
	}
	return r.Result(ctx, cmd, call.Output, value, false)
}

// inheritTalks copies the conversations that a run carries on, which are in its parent's records.
func (a *admission) inheritTalks(ctx context.Context, r *run, p *parent) error {
	for _, id := range p.salvage.Conversations() {
		turns, err := a.turns(ctx, p.row.ID, id)
		if err == nil && len(turns) > 0 {
			err = r.vault.PutNote(ctx, talkNote(p.row.ID, id), jsonv.Encode(turns))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
