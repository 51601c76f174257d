package paraphtest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/replay"
)

// Result is what became of a case. Its Status is "waiting" if the decisions ran out.
type Result struct {
	paraph.Result
	// Err is what paraph.Client.Wait would return. It is nil while the run waits.
	Err error

	// Requests lists all that people were asked, and Pending what is still open,
	// as an approver sees them.
	Requests, Pending []approval.Request
	// Refused lists the decisions that changed nothing.
	Refused []approval.Refusal
	// Effects lists the calls of tools, and of functions that are not pure, in the
	// order in which they ended. One that failed before it could act is left out.
	Effects []Effect

	// Events are masked, as the ledger holds them.
	Events []paraph.Event
	// Capsule is the run's capsule file, and Evidence is that file opened with Key.
	Capsule  []byte
	Evidence *attest.Evidence
	Key      ed25519.PublicKey
}

// Effect is a call that was made, with real values.
type Effect struct {
	Node string
	// Name is the tool's or the function's. A function's Args are the channels.
	Name         string
	Args, Result json.RawMessage
	// Unknown is set if the call was interrupted, so that nobody knows its outcome.
	Unknown bool
}

func gather(ctx context.Context, l runs.Ledger, run string) (*Result, error) {
	masked, err := l.View(ctx, run)
	if err != nil {
		return nil, err
	}
	program, person := l.Restorer(ctx, run, mask.Program), l.Restorer(ctx, run, mask.Person|mask.Files)
	view := program.View(masked)
	r := &Result{Pending: person.View(masked).Pending}
	r.Result = paraph.Result{Run: run, Status: string(view.Status), Channels: view.Channels, Decisions: view.Decisions}
	if view.Sealed && view.Status != record.Completed {
		r.Err = &paraph.RunError{Run: run, Status: r.Status, Code: view.Code, Message: masked.Error}
	}
	_, err = runs.Read(ctx, l, run, runs.End, func(s runstate.Seen) {
		r.Events = append(r.Events, paraph.Event(wire.EventOf(s.Record)))
		switch c := s.Content.(type) {
		case record.Opened:
			r.Requests = append(r.Requests, person.Request(c.Request))
		case approval.Refusal:
			r.Refused = append(r.Refused, c)
		case record.Returned:
			if !s.Call.Pure && c.Withheld == nil && c.Failure == nil {
				r.Effects = append(r.Effects, Effect{s.Node(), s.Call.Name, program.Value(s.Call.Args), program.Value(c.Value), c.Unknown != ""})
			}
		}
	})
	if err := cmp.Or(err, program.Err(), person.Err(), r.prove(ctx, l)); err != nil {
		return nil, err
	}
	return r, nil
}

// prove does what an auditor would: it opens the exported capsule, and replays it.
func (r *Result) prove(ctx context.Context, l runs.Ledger) error {
	capsule, err := l.Export(ctx, r.Run, false)
	if err != nil {
		return err
	}
	attestor, err := l.Home.Attestor()
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if _, err := capsule.WriteTo(&file); err != nil {
		return err
	}
	r.Capsule, r.Key = file.Bytes(), attestor.PublicKey()
	if r.Evidence, err = attest.Open(bytes.NewReader(r.Capsule), r.Key); err != nil {
		return fmt.Errorf("the run's capsule does not verify: %w", err)
	}
	report, err := replay.Run(r.Evidence)
	if err == nil && !report.OK() {
		err = fmt.Errorf("the run does not replay: %v", report.Mismatches[0])
	}
	return err
}
