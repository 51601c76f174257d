package activities

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// porter is the boundary between a run and an outside agent, which is treated as a model is.
type porter struct {
	*Config
	runs   *opener
	models *models
}

// hear opens and masks a message. It gives nil for one that is not from the run's starter.
func (d *porter) hear(ctx context.Context, in wire.Hearing) (*record.Visit, error) {
	r, err := d.runs.ownOnce(ctx)
	if err == nil {
		err = errors.Join(d.runs.enter(ctx, r, in.Scope), d.lacks(in.Scope.Protection))
	}
	if err != nil {
		return nil, err
	}
	v, err := d.open(r, in.Sealed)
	if err != nil {
		d.Logger.Warn("a message to a gateway run was refused", "run", r.row.ID, "error", mask.Scrub(err.Error()))
		return nil, nil
	}
	if v.Call != nil {
		if *v.Call, err = d.call(ctx, r, *v.Call, v.Input); err != nil {
			return nil, err
		}
	}
	v.FailedOpen = r.FailedOpen()
	return &v.Visit, nil
}

func (d *porter) open(r *run, sealed []byte) (v wire.Visit, err error) {
	plain, err := d.Keys.Unseal(sealed)
	if err != nil || json.Unmarshal(plain, &v) != nil || v.Run != r.row.ID || !plainName.MatchString(v.Connection) {
		return v, errors.New("it is damaged, or meant for another run")
	}
	if !approval.SameName(v.By, r.row.StartedBy) {
		return v, errors.New("it is not from whoever started the run")
	}
	if r.scope.StartKey+r.scope.Issuer == "" {
		return v, nil
	}
	key, err := d.verifyStart(v.Signed, sign.Start{Run: v.Run, By: v.By, Input: wire.VisitInput, Issuer: r.scope.Issuer}, nil)
	if err == nil && r.scope.Issuer == "" && key != r.scope.StartKey {
		err = errors.New("it is not signed by the key that started the run")
	}
	return v, err
}

// call masks a call, and names it by what it really asks for. One that cannot be masked is invalid.
func (*porter) call(ctx context.Context, r *run, asked record.Requested, input json.RawMessage) (record.Requested, error) {
	known := conversation{Request: model.Request{Tools: []model.Tool{{Name: asked.Name, Input: input}}}}
	if !plainName.MatchString(asked.Name) || mask.Scrub(asked.Name) != asked.Name {
		known.Tools = nil
	}
	q, err := listener{r}.requested(ctx, known, model.Call{Name: asked.Name, Args: string(asked.Args)})
	meant := asked.Args
	if err == nil && q.Invalid == "" {
		meant, err = mask.Out(ctx, r.Boundary, q.Args, mask.Worker)
	}
	f, err := r.Failure(ctx, err)
	if f != nil {
		q.Args, q.Invalid = json.RawMessage("{}"), f.Message
	}
	q.ID = r.vault.Lasting("call "+asked.Name, meant)[:16]
	return q, err
}

// reply makes a call's result ready for the agent.
func (d *porter) reply(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, _, err := take[record.Reply](ctx, d.runs, d.runs.ownOnce, job)
	if err == nil && !job.Abandon {
		err = d.lacks(r.scope.Protection)
	}
	if err != nil {
		return wire.Done{}, err
	}
	var e record.Replied
	if err = errAbandoned; !job.Abandon {
		e, err = d.word(ctx, r, cmd.Message)
	}
	e.Answer, err = r.Answer(ctx, cmd.Call, err)
	return wire.Done{Event: jsonv.Encode(e)}, err
}

func (d *porter) word(ctx context.Context, r *run, m record.Message) (e record.Replied, err error) {
	told, _, err := d.models.prepare(ctx, r, conversation{}, record.ModelCall{Said: record.Said{Messages: []record.Message{m}}})
	if err != nil {
		return e, err
	}
	// The gateway opens a large value itself, so one is stored again only if the agent gets other words.
	seen := told.Messages[0]
	if plain, err := mask.Out(ctx, r.Boundary, m.Text, mask.Evidence); err != nil {
		return e, err
	} else if plain != seen.Text {
		saw, err := r.Spill(ctx, jsonv.Encode(seen.Text))
		if e.Saw = jsonv.Text(saw); err != nil {
			return e, err
		}
	}
	for _, f := range seen.Files {
		name, _, _ := strings.Cut(f.Name, ".")
		e.Files = append(e.Files, placeholder.All("["+name+"]")...)
	}
	return e, nil
}
