package paraphtest

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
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

func gather(ctx context.Context, l inspect.Ledger, run string) (*Result, error) {
	masked, err := l.View(ctx, run)
	if err != nil {
		return nil, err
	}
	g := gatherer{
		program: l.Restorer(ctx, run, inspect.Program), person: l.Restorer(ctx, run, inspect.Person.WithFiles()),
		calls: map[int]Effect{},
	}
	view := g.program.View(masked)
	g.Result.Result = paraph.Result{Run: run, Status: view.Status, Channels: view.Channels, Decisions: view.Decisions}
	g.Pending = g.person.View(masked).Pending
	if view.Sealed && view.Status != record.Completed {
		g.Err = &paraph.RunError{Run: run, Status: view.Status, Code: view.Code, Message: masked.Error}
	}
	if _, err := inspect.Walk(ctx, l, inspect.Position{Run: run}, g.take); err != nil {
		return nil, err
	}
	for _, err := range []error{g.program.Err(), g.person.Err(), g.prove(ctx, l)} {
		if err != nil {
			return nil, err
		}
	}
	return &g.Result, nil
}

type gatherer struct {
	Result
	program, person *inspect.Restorer
	calls           map[int]Effect
}

func (g *gatherer) take(e inspect.Event) (err error) {
	g.Events = append(g.Events, paraph.Event(e))
	switch e.Kind {
	case record.KindRequestOpened:
		var opened record.Opened
		err = json.Unmarshal(e.Data, &opened)
		g.Requests = append(g.Requests, g.person.Request(opened.Request))
	case record.KindRefusal:
		var refusal approval.Refusal
		err = json.Unmarshal(e.Data, &refusal)
		g.Refused = append(g.Refused, refusal)
	case record.KindToolCall:
		var call record.ToolCall
		err = json.Unmarshal(e.Data, &call)
		g.calls[call.Call] = Effect{Node: call.Node, Name: call.Tool, Args: call.Args}
	case record.KindFuncCall:
		var call record.FuncCall
		if err = json.Unmarshal(e.Data, &call); err == nil && !call.Pure {
			effect := Effect{Node: call.Node, Name: call.Func}
			effect.Args, err = json.Marshal(call.State)
			g.calls[call.Call] = effect
		}
	case record.KindToolReturned, record.KindFuncReturned:
		var r record.Returned
		err = json.Unmarshal(e.Data, &r)
		if effect, ok := g.calls[r.Call]; ok && r.Withheld == nil && r.Failure == nil {
			effect.Args, effect.Result, effect.Unknown = g.program.Value(effect.Args), g.program.Value(r.Value), r.Unknown != ""
			g.Effects = append(g.Effects, effect)
		}
	}
	return err
}

// prove does what an auditor would: it opens the exported capsule, and replays it.
func (r *Result) prove(ctx context.Context, l inspect.Ledger) error {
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
