package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// foretell starts a workflow for each ending in a batch that is to be announced. It comes before the batch
// is written, and may come again, so a worker that dies in between loses none. The run waits for no delivery.
func (n *notifier) foretell(ctx context.Context, r *run, b ledger.Batch) error {
	if n.NotifyURL == "" || n.Temporal == nil {
		return nil
	}
	var ends []string
	for _, e := range b.Entries {
		kind, labels := record.Kind(e.Record.Kind), e.Record.Labels
		if e.Record.Seq < r.row.Next {
			continue
		}
		if kind == record.KindRequestOpened {
			n.expect(labels[record.LabelRequest])
		}
		if kind == record.KindRequestClosed && n.wants(wire.RequestClosed) {
			ends = append(ends, labels[record.LabelRequest])
		}
		if kind == record.KindSeal && n.wants(wire.RequestClosed) {
			// A run that is cut short closes its requests with no record.
			open, err := n.Store.Requests(ctx, ledger.RequestFilter{Run: b.Run})
			if err != nil {
				return err
			}
			for _, q := range open {
				ends = append(ends, q.ID)
			}
		}
		if kind == record.KindSeal && n.wants(n.endEvent(labels[record.LabelStatus])) {
			ends = append(ends, "")
		}
	}
	for _, request := range ends {
		if err := n.start(ctx, wire.Notice{Run: b.Run, Request: request}); err != nil {
			return err
		}
	}
	return nil
}

// endEvent is the one event that tells of a run's end.
func (n *notifier) endEvent(status string) string {
	if status == string(record.Failed) && n.wants(wire.RunFailed) {
		return wire.RunFailed
	}
	return wire.RunEnded
}

func (n *notifier) start(ctx context.Context, notice wire.Notice) error {
	again := n.expect(notice.ID())
	_, err := n.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: notice.ID(), TaskQueue: n.TaskQueue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, wire.NoticeWorkflow, notice)
	if _, started := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !started {
		return err
	}
	if !again {
		n.untried.Delete(notice.ID())
	}
	return nil
}

// expect notes that a notification is about to be tried, and reports whether that was known.
func (n *notifier) expect(id string) bool {
	_, again := n.untried.LoadOrStore(id, true)
	time.AfterFunc(partingTime, func() { n.untried.Delete(id) })
	return again
}

// Settle gives the notifications that this worker has just started a moment to go out. It may be the only worker, and about to stop.
func (a *Activities) Settle() {
	for began, waiting := time.Now(), true; waiting && time.Since(began) < partingTime; {
		waiting = false
		for range a.notifier.untried.Range {
			waiting = sleep(context.Background(), 5*time.Millisecond)
			break
		}
	}
}

// end posts that a request has closed or a run has ended, once the ledger says so.
func (n *notifier) end(ctx context.Context, notice wire.Notice) (wire.Done, error) {
	defer n.untried.Delete(notice.ID())
	for pause := 5 * time.Millisecond; pause < partingTime && sleep(ctx, pause); pause *= 2 {
		row, err := n.Store.Run(ctx, notice.Run)
		if err != nil {
			return wire.Done{}, err
		}
		if notice.Request == "" && !row.Sealed {
			continue
		}
		switch body, lines, err := n.ending(ctx, row, notice.Request); {
		case err != nil:
			return wire.Done{}, err
		case lines != nil:
			return wire.Done{}, n.send(ctx, row, notice.Request, body, lines)
		case row.Sealed: // it was erased
			return wire.Done{}, nil
		}
	}
	return wire.Done{}, errors.New("the ledger does not have the record to announce yet")
}

// ending words a notice. It gives no lines for a request that has not closed.
func (n *notifier) ending(ctx context.Context, row ledger.Run, request string) (body notification, lines []string, err error) {
	var state runstate.Run
	next := max(row.Next-2, 0) // the seal, which a tombstone may follow
	if request != "" {
		if next, err = n.opening(ctx, row, request); err != nil {
			return body, nil, err
		}
	}
	for ; next < row.Next; next += indexPage {
		page, err := n.Store.Entries(ctx, row.ID, ledger.EntryFilter{From: next, Limit: indexPage})
		if err != nil {
			return body, nil, err
		}
		for _, e := range page {
			if request == "" && record.Kind(e.Record.Kind) != record.KindSeal {
				continue
			}
			seen, _ := state.Take(record.Of(e.Record, e.Content)) // one that cannot be read changes nothing
			if seen.Kind == record.KindSeal || seen.Kind == record.KindRequestClosed && seen.Request() == request {
				body, lines = n.word(row, &state, request, seen.Time)
				return body, lines, nil
			}
		}
	}
	return body, nil, nil
}

// opening finds where a request opened. It looks from the end, so that a long run's notices do not each read all of it.
func (n *notifier) opening(ctx context.Context, row ledger.Run, request string) (int64, error) {
	const step = 64
	for end := row.Next; end > 0; end -= step {
		page, err := n.Store.Entries(ctx, row.ID, ledger.EntryFilter{From: max(end-step, 0), Limit: step})
		if err != nil {
			return 0, err
		}
		for _, e := range page {
			if record.Kind(e.Record.Kind) == record.KindRequestOpened && e.Record.Labels[record.LabelRequest] == request {
				return e.Record.Seq, nil
			}
		}
	}
	return 0, nil
}

func (n *notifier) word(row ledger.Run, state *runstate.Run, request string, at time.Time) (body notification, lines []string) {
	if request == "" {
		body, lines = notification{Type: n.endEvent(row.Status), Time: at, Status: row.Status}, []string{named(row) + " has ended: " + row.Status + "."}
		if state.Seal != nil && state.Seal.Error != "" {
			body.Error, lines = state.Seal.Error, append(lines, clipped(state.Seal.Error))
		}
	}
	for _, q := range state.Requests {
		if q.ID != request {
			continue
		}
		body = notification{Type: wire.RequestClosed, Time: at, Request: &q.Request, Outcome: string(q.Outcome)}
		lines = []string{fmt.Sprintf("%s: the request at %s was %s: %s", named(row), escape.Line(q.Node), q.Outcome, clipped(q.Subject))}
		for _, v := range q.Votes {
			lines = append(lines, escape.Line(v.By)+": "+string(v.Answer))
		}
		if inbox := n.Inbox(); inbox != "" {
			body.Link = narrate.InboxLink(inbox, q.ID)
		}
	}
	return body, lines
}
