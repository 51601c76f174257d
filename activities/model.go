package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/paraph-go/paraph/activities/internal/providers"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/jsonv"
	"github.com/paraph-go/paraph/internal/step"
	"github.com/paraph-go/paraph/internal/wire"
)

const (
	defaultModelTimeout = 10 * time.Minute
	// defaultModelRetries applies to a node that sets no retry.
	defaultModelRetries = 4
)

// model asks a model for its next reply.
func (a *Activities) model(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, cmd, raw, err := take[step.ModelCall](ctx, a.own, job)
	if err != nil {
		return wire.Done{}, err
	}
	// What a model is sent is on the chain before it is sent.
	done, err := r.write(ctx, job.Batch)
	if err != nil {
		return done, err
	}
	var e step.ModelReplied
	talk, err := conversation{}, errAbandoned
	if !job.Abandon {
		talk, err = r.ask(ctx, cmd, &e)
	}
	if err != nil {
		e = step.ModelReplied{Provider: e.Provider, Model: e.Model, Saw: e.Saw, Input: e.Input, Output: e.Output}
	}
	if e.Answer, err = r.answer(ctx, cmd.Call, err); err != nil {
		return done, err
	}
	done.Event = jsonv.Encode(e)
	if e.Failure == nil && (len(e.Calls) > 0 || e.Misfit != "") {
		r.remember(ctx, talk, e, step.Fold(step.Fold(cmd.After, raw), done.Event))
	}
	return done, nil
}

// ask fills e with a model's reply, masked, and returns the conversation that it answers.
func (r *run) ask(ctx context.Context, cmd step.ModelCall, e *step.ModelReplied) (talk conversation, err error) {
	provider, err := r.provider(cmd, e)
	if err != nil {
		return talk, err
	}
	if talk, err = r.recall(ctx, cmd); err != nil {
		return talk, err
	}
	// A dry run comes first, so that a request that is blocked reaches no service either.
	told, err := r.tell(ctx, talk, cmd, nil)
	if err != nil {
		return talk, err
	}
	if r.config.Home.BlockSecrets && len(told.secrets) > 0 {
		kinds := strings.Join(slices.Compact(slices.Sorted(slices.Values(told.secrets))), ", ")
		return talk, &step.Failure{Code: step.CodeSecretBlocked, Message: fmt.Sprintf("the request for the model holds a secret of kind %s, and PARAPH_SECRETS_POLICY is block", kinds)}
	}
	if e.Saw, err = r.rewrite(ctx, cmd.Said); err == nil && e.Saw != nil {
		told, err = r.tell(ctx, talk, cmd, e.Saw)
	}
	if err != nil {
		return talk, err
	}
	told.Node, told.Turn = cmd.Node, cmd.Turn
	reply, err := r.complete(ctx, provider, told.Request, cmd)
	if err != nil {
		return talk, err
	}
	e.Input, e.Output = max(reply.Usage.Input, 0), max(reply.Usage.Output, 0)
	return told, r.hear(ctx, told, reply, cmd.Hide, e)
}

func (r *run) provider(cmd step.ModelCall, e *step.ModelReplied) (model.Provider, error) {
	def, err := r.today(cmd.Node)
	if err != nil {
		return nil, err
	}
	m, ok := def.Models[cmd.Model]
	if !ok {
		return nil, failf("the graph no longer has the model %s", cmd.Model)
	}
	e.Provider, e.Model = m.Provider, m.Model
	if own := r.config.Catalog.Providers[m.Provider]; own != nil {
		return own, nil
	}
	provider, err := providers.New(m, def.Dir)
	if err != nil {
		return nil, failf("model %s: %v", cmd.Model, err)
	}
	return provider, nil
}

// complete makes one attempt. While the node has retries left, a temporary
// failure goes to Temporal, which shows it and tries again after the right wait.
func (r *run) complete(ctx context.Context, provider model.Provider, request model.Request, cmd step.ModelCall) (model.Reply, error) {
	timeout := cmp.Or(cmd.Timeout, defaultModelTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			cancel()
		case <-bounded.Done():
		}
	}()
	reply, err := provider.Complete(bounded, request)
	fault, typed := errors.AsType[*model.Error](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return reply, ctx.Err()
	case errors.Is(bounded.Err(), context.Canceled):
		return reply, errors.New("the worker is stopping; another will make the model call")
	case bounded.Err() != nil:
		fault = &model.Error{Message: "no answer came within " + timeout.String(), Temporary: true}
	case !typed:
		fault = &model.Error{Message: err.Error(), Temporary: true}
	}
	attempt := int(activity.GetInfo(ctx).Attempt)
	switch {
	case !fault.Temporary:
		return reply, failf("model %s: %s", cmd.Model, fault.Message)
	case attempt > cmp.Or(cmd.Retry, defaultModelRetries):
		return reply, failf("model %s, after %d attempts: %s", cmd.Model, attempt, fault.Message)
	}
	message, err := r.message(ctx, fault.Message)
	if err != nil {
		return reply, err
	}
	wait := cmp.Or(fault.RetryAfter, min(250*time.Millisecond<<min(attempt, 7), 30*time.Second))
	return reply, temporal.NewApplicationErrorWithOptions(message, "ModelUnavailable", temporal.ApplicationErrorOptions{NextRetryDelay: wait})
}
