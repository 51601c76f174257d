package activities

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/activities/internal/outage"
	"github.com/paraph-go/paraph/activities/internal/providers"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const defaultModelTimeout = 10 * time.Minute

// source is an entry of today's models, ready to be asked.
type source struct {
	graph.Model
	name     string
	provider model.Provider
	// host stands for where it is served, and may be recorded.
	host string
}

// spent prices a reply.
func (s source) spent(u model.Usage) record.Spent {
	spent := record.Spent{Input: max(u.Input, 0), Output: max(u.Output, 0), Cached: max(u.Cached, 0), Reasoning: max(u.Reasoning, 0)}
	if p := s.Price; p != nil {
		cached := min(spent.Cached, spent.Input)
		input := float64(spent.Input-cached)*p.Input + float64(cached)**cmp.Or(p.Cached, &p.Input)
		spent.Cost = record.AddCost(input/1e6, float64(spent.Output)*p.Output/1e6)
	}
	return spent
}

// source finds the model that a call goes to: its own, unless a fallback has taken over.
func (m *models) source(ctx context.Context, r *run, cmd record.ModelCall, fallback string) (s source, err error) {
	def, err := m.graphs.today(ctx, r, cmd.Node)
	if err != nil {
		return s, err
	}
	s.name = cmd.Model
	if _, ok := def.Models[fallback]; ok {
		s.name = fallback
	}
	var ok bool
	if s.Model, ok = def.Models[s.name]; !ok {
		return s, record.Failf("the graph no longer has the model %s", s.name)
	}
	host := s.Provider
	if s.provider = m.Catalog.Providers[s.Provider]; s.provider == nil {
		if s.provider, err = providers.New(s.Model, def.Dir); err != nil {
			return s, record.Failf("model %s: %v", s.name, err)
		}
		if endpoint, err := catalog.ResolveModel(s.Model); err == nil {
			host = endpoint.URL.Host
		}
	}
	s.host = r.vault.Derive("host", []byte(host))[:8]
	return s, nil
}

// complete asks a model once. If it is to be asked again later, done says so.
func (m *models) complete(ctx context.Context, r *run, to source, request model.Request, job wire.Job, cmd record.ModelCall, done *wire.Done) (model.Reply, error) {
	timeout, began := cmp.Or(cmd.Timeout, defaultModelTimeout), time.Now()
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			cancel()
		case <-bounded.Done():
		}
	}()
	reply, err := to.provider.Complete(bounded, request)
	fault, typed := errors.AsType[*model.Error](err)
	known := slices.Contains(job.Heard, to.host)
	if !known && (err == nil || typed && !fault.Silent && bounded.Err() == nil) {
		known, done.Heard = true, to.host
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return reply, ctx.Err()
	case errors.Is(bounded.Err(), context.Canceled):
		return reply, errors.New("the worker is stopping; another will make the model call")
	case bounded.Err() != nil:
		fault = &model.Error{Message: "no answer came within " + timeout.String(), Temporary: true}
	case !typed:
		fault = &model.Error{Message: err.Error(), Temporary: true}
	case !fault.Temporary:
		return reply, record.Failf("model %s: %s", to.name, fault.Message)
	}
	job.Outage.Model = to.name
	next, wait, ok := outage.Next(job.Outage,
		outage.Failure{Took: time.Since(began), RetryAfter: fault.RetryAfter, Known: known, Silent: fault.Silent},
		outage.Choices{First: cmd.Model, Fallback: to.Fallback, Retry: cmd.Retry})
	if !ok {
		return reply, record.Failf("model %s, after %d attempts in %s: %s", to.name, next.Tries, next.Total.Round(time.Second), fault.Message)
	}
	message, err := r.Message(ctx, fault.Message)
	done.Outage, done.Event = &next, jsonv.Encode(record.ModelWaiting{Call: cmd.Call, Model: to.name, Error: message, Next: next.Model, Wait: wait.Round(time.Millisecond)})
	return reply, err
}
