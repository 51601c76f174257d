package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// shownRefusals is how many of a run's latest refusals a View has.
const shownRefusals = 20

// View is the state of a run.
type View struct {
	Summary
	Channels record.Values      `json:"channels"`
	Pending  []approval.Request `json:"pending"`
	Error    string             `json:"error"`
	// Code types the error, where a program may want to tell: see record.Failure.
	Code      string                  `json:"code,omitempty"`
	Decisions []approval.Vote         `json:"decisions"`
	Refused   []approval.Refusal      `json:"refused"`
	Usage     map[string]record.Usage `json:"usage"`
	// Outages holds, by node, the last failed attempt of each model call that is still being tried.
	Outages map[string]record.ModelWaiting `json:"outages,omitempty"`
	// Scripted is set if any reply came from a script and not from a model.
	Scripted bool `json:"scripted"`
}

// outcome is the part of a seal that says how the run ended.
type outcome struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	Code   string `json:"code,omitempty"`
}

func contentOf(e ledger.Entry) json.RawMessage {
	if e.Content.Data == "" {
		return nil
	}
	var o outcome
	if e.Record.Kind == attest.KindSeal && json.Unmarshal([]byte(e.Content.Data), &o) == nil {
		o.Code = e.Record.Labels[record.LabelCode]
		return jsonv.Encode(o)
	}
	return json.RawMessage(e.Content.Data)
}

// View reads a run's state from its records.
func (l Ledger) View(ctx context.Context, id string) (View, error) {
	row, err := l.row(ctx, id)
	if err != nil {
		return View{}, err
	}
	v := &viewer{View: View{
		Summary: summarise(row), Channels: record.Values{}, Pending: []approval.Request{},
		Decisions: []approval.Vote{}, Refused: []approval.Refusal{}, Usage: map[string]record.Usage{},
		Outages: map[string]record.ModelWaiting{},
	}}
	if row.Erased {
		return v.View, nil
	}
	// Records past the row's count came later, and would not go with its status.
	_, err = Walk(ctx, l, Position{Run: id}, func(e Event) error {
		if e.Seq >= row.Next {
			return nil
		}
		return v.take(e)
	})
	if err == nil && !v.finished {
		err = v.derive(ctx, l)
	}
	return v.View, err
}

type viewer struct {
	View
	finished bool
}

func (v *viewer) take(e Event) (err error) {
	switch e.Kind {
	case record.KindModelWaiting:
		var waiting record.ModelWaiting
		err = json.Unmarshal(e.Data, &waiting)
		v.Outages[e.Node] = waiting
	case record.KindModelReplied:
		var reply record.ModelReplied
		err = json.Unmarshal(e.Data, &reply)
		v.Usage[e.Node] = v.Usage[e.Node].Plus(record.Usage{Calls: 1}).With(reply)
		if v.Outages[e.Node].Call == reply.Call {
			delete(v.Outages, e.Node)
		}
		v.Scripted = v.Scripted || reply.Provider == record.ProviderScripted
	case record.KindDecision:
		var vote approval.Vote
		err = json.Unmarshal(e.Data, &vote)
		v.Decisions = append(v.Decisions, vote)
	case record.KindRefusal:
		var r approval.Refusal
		err = json.Unmarshal(e.Data, &r)
		v.Refused = append(v.Refused[max(0, len(v.Refused)+1-shownRefusals):], r)
	case record.KindFinished:
		var f record.Finished
		err = json.Unmarshal(e.Data, &f)
		v.Channels, v.Error, v.Code, v.finished = f.Channels, f.Error, f.Code, true
	case attest.KindSeal:
		var o outcome
		err = json.Unmarshal(e.Data, &o)
		v.Error, v.Code, v.Outages = o.Error, cmp.Or(o.Code, v.Code), nil
	}
	if err != nil {
		return fmt.Errorf("record %d of run %s: %w", e.Seq, e.Run, err)
	}
	return nil
}

// derive gets the channels and requests of a run that has no result from the Machine.
func (v *viewer) derive(ctx context.Context, l Ledger) error {
	var m graph.Machine
	_, err := Walk(ctx, l, Position{Run: v.ID}, func(e Event) error {
		if e.Seq >= v.Records || !record.IsEvent(e.Kind) {
			return nil
		}
		if _, err := m.Apply(e.Time, graph.Record{Kind: e.Kind, Data: e.Data}); err != nil {
			return fmt.Errorf("record %d of run %s: %w", e.Seq, e.Run, err)
		}
		return nil
	})
	if channels := m.Channels(); channels != nil {
		v.Channels = channels
	}
	if !v.Sealed {
		for _, q := range m.Pending() {
			if Overdue(q) {
				v.Expired = append(v.Expired, q.ID)
			} else {
				v.Pending = append(v.Pending, q)
			}
		}
	}
	return err
}
