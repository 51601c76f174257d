package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/api/serviceerror"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// models asks for the replies of agents.
type models struct {
	*Config
	runs          *opener
	chain         *chain
	claims        *claims
	graphs        *graphs
	conversations *lru.Cache[string, conversation]
	replies       *lru.Cache[string, wire.Done]
}

// call makes one attempt to get a model's next reply.
func (m *models) call(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, raw, err := take[record.ModelCall](ctx, m.runs, m.runs.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	// What a model is sent is on the chain before it is sent.
	done, err := m.chain.write(ctx, r, job.Batch)
	if err != nil {
		return done, err
	}
	if job.Abandon {
		answer, err := r.Answer(ctx, cmd.Call, errAbandoned)
		done.Event = jsonv.Encode(record.ModelReplied{Answer: answer})
		return done, err
	}
	// Temporal gives up an attempt whose heartbeats it was too slow to hear. That one goes
	// on, and the next takes its reply, which has been paid for.
	leave, err := m.claims.alone(ctx, r, cmd.Call)
	if err != nil {
		return done, err
	}
	defer leave()
	ctx, stop := outliveAttempt(ctx)
	defer stop()
	key := fmt.Appendf(nil, "%s/%d/%v", r.row.ID, cmd.Call, job.Outage)
	attempt, err := cached(m.replies, key, func() (wire.Done, error) { return m.attempt(ctx, r, job, cmd, raw) })
	done.Event, done.Outage, done.Heard = attempt.Event, attempt.Outage, attempt.Heard
	return done, err
}

// outliveAttempt returns a context that ends with ctx, unless that is because Temporal no longer knows the attempt.
func outliveAttempt(ctx context.Context) (context.Context, func()) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if _, forgotten := errors.AsType[*serviceerror.NotFound](context.Cause(ctx)); !forgotten {
			cancel()
		}
	})
	return lasting, func() { stop(); cancel() }
}

// attempt returns the event that answers a call or, with an Outage, says that it waits.
func (m *models) attempt(ctx context.Context, r *run, job wire.Job, cmd record.ModelCall, raw []byte) (done wire.Done, err error) {
	var e record.ModelReplied
	talk, err := m.ask(ctx, r, job, cmd, &e, &done)
	if done.Outage != nil {
		return done, err
	}
	if err != nil {
		e = record.ModelReplied{Provider: e.Provider, Model: e.Model, Fallback: e.Fallback, Saw: e.Saw, Spent: e.Spent}
	}
	if e.Answer, err = r.Answer(ctx, cmd.Call, err); err != nil {
		return done, err
	}
	done.Event = jsonv.Encode(e)
	if e.Failure == nil && (e.Continues() || cmd.Name != "") {
		m.remember(ctx, r, talk, e, record.Fold(record.Fold(cmd.After, raw), done.Event))
	}
	return done, nil
}

// ask fills e with a model's reply, masked, and returns the conversation that it answers.
func (m *models) ask(ctx context.Context, r *run, job wire.Job, cmd record.ModelCall, e *record.ModelReplied, done *wire.Done) (talk conversation, err error) {
	if talk, err = m.recall(ctx, r, cmd); err != nil {
		return talk, err
	}
	// A conversation stays with the model that last answered it, until another agent takes it.
	if cmd.Anew {
		talk.fallback = ""
	}
	to, err := m.source(ctx, r, cmd, cmp.Or(job.Outage.Model, talk.fallback))
	if e.Provider, e.Model = to.Provider, to.Model.Model; err != nil {
		return talk, err
	}
	if to.name != cmd.Model {
		e.Fallback = to.name
	}
	talk = talk.with(e.Fallback)
	told, saw, err := m.prepare(ctx, r, talk, cmd)
	if e.Saw = saw; err != nil {
		return talk, err
	}
	told.Node, told.Turn = cmd.Node, cmd.Turn
	to.provider = m.streamed(r, cmd, told, to.provider)
	reply, err := m.complete(ctx, r, to, told.Request, job, cmd, done)
	if err != nil || done.Outage != nil {
		return talk, err
	}
	e.Spent = to.spent(reply.Usage)
	return told, listener{r}.hear(ctx, told, reply, cmd.Hide, e)
}

// prepare adds what a call says to its conversation, as a model may read it. saw is as in record.ModelReplied.
func (m *models) prepare(ctx context.Context, r *run, talk conversation, cmd record.ModelCall) (told conversation, saw *record.Said, err error) {
	// A dry run comes first, so that a request that is blocked reaches no service either.
	if told, err = m.prompter(r).tell(ctx, talk, cmd, nil); err != nil {
		return talk, nil, err
	}
	if len(told.secrets) > 0 {
		kinds := strings.Join(slices.Compact(slices.Sorted(slices.Values(told.secrets))), ", ")
		return talk, nil, &record.Failure{Code: record.CodeSecretBlocked, Message: fmt.Sprintf("the request for the model holds a secret of kind %s, and PARAPH_SECRETS_POLICY is block", kinds)}
	}
	if m.Rewriter == nil && told.altered == talk.altered {
		return told, nil, nil
	}
	if saw, err = m.sent(ctx, r, cmd.Said); err == nil && saw != nil {
		told, err = m.prompter(r).tell(ctx, talk, cmd, saw)
	}
	return told, saw, err
}
