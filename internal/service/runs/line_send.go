package runs

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// compose numbers a message, and adds the deliveries that no record shows. heard, if set, gets the call that it opens or joins.
func (l *Line) compose(call *record.Requested, leaves bool, heard **exchange) wire.Visit {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.letter.Number++
	l.told, l.delivered = append(l.told, l.delivered...), nil
	v := l.letter
	if v.Call, v.Leaves, v.Delivered = call, leaves, slices.Clone(l.told); heard != nil {
		l.sent[v.Number] = heard
	}
	if call != nil && l.serving != nil && placeholder.In(call.Args) {
		if i := slices.IndexFunc(l.serving.Tools, func(t record.Tool) bool { return t.Name == call.Name }); i >= 0 {
			v.Input = l.serving.Tools[i].Input
		}
	}
	return v
}

func (l *Line) send(ctx context.Context, call *record.Requested, leaves bool, heard **exchange) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	sealed, err := seal(l.key, l.compose(call, leaves, heard))
	if err == nil {
		err = l.c.temporal.SignalWorkflow(ctx, l.Run, "", wire.VisitSignal, sealed)
	}
	if is[*serviceerror.NotFound](err) {
		l.c.reconcile(ctx, l.Run) // the run has ended, and its seal says how
		return nil
	}
	return l.c.explain(ctx, err)
}

// Delivered says that the agent has a result, so that the same call again is a new one.
func (l *Line) Delivered(p Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delivered = append(l.delivered, p.reply)
	time.AfterFunc(deliveryWait, func() {
		l.mu.Lock()
		due := slices.Contains(l.delivered, p.reply) && l.ended == nil
		l.mu.Unlock()
		if due {
			ctx, cancel := context.WithTimeout(context.Background(), resendAfter)
			defer cancel()
			_ = l.send(ctx, nil, false, nil) // at worst, the agent gets the result again
		}
	})
}

// Doubt takes back the latest deliveries, since the agent has given up on some call.
func (l *Line) Doubt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delivered = nil
}
