package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// traces gives each run one trace: a span for every activity, under a root that
// is sent once the run is sealed. The root's IDs derive from the run's, so all
// workers agree on them, and on sampling, with nothing added to history.
type traces struct {
	interceptor.WorkerInterceptorBase
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	backends *atomic.Pointer[Backends]
}

func newTraces(ctx context.Context, o Options, backends *atomic.Pointer[Backends]) (*traces, error) {
	exporter, err := newExporter(ctx)
	if exporter == nil || err != nil {
		return nil, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "paraph-worker"), attribute.String("service.version", o.Version)),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(loggedExporter{exporter, o.Logger}), sdktrace.WithResource(service), sdktrace.WithIDGenerator(runIDs{}))
	return &traces{provider: provider, tracer: provider.Tracer("github.com/paraph-go/paraph"), backends: backends}, nil
}

type runKey struct{}

// runIDs gives a root span the IDs of the run in its context.
type runIDs struct{}

func (runIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	run, _ := ctx.Value(runKey{}).(string)
	sum := sha256.Sum256([]byte("paraph-trace/1\n" + run))
	return trace.TraceID(sum[:16]), trace.SpanID(sum[16:24])
}

func (runIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:]) // never fails
	return id
}

func (t *traces) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &tracedActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, t}
}

type tracedActivity struct {
	interceptor.ActivityInboundInterceptorBase
	*traces
}

func (a *tracedActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	run := info.WorkflowExecution.ID
	// A root that is never ended is never sent. It only lends its IDs and its sampling.
	rooted, _ := a.root(ctx, info)
	_, span := a.tracer.Start(rooted, info.ActivityType.Name, trace.WithAttributes(
		attribute.String("paraph.run", run), attribute.Int("paraph.attempt", int(info.Attempt))))
	defer span.End()

	// The activity does not get the span, so no library in it can add one that holds contents.
	result, err := a.Next.ExecuteActivity(ctx, in)
	switch {
	case !span.IsRecording():
	case err != nil:
		span.SetStatus(codes.Error, "")
	case info.ActivityType.Name == wire.SealActivity:
		a.endRoot(ctx, info)
	default:
		describe(span, in.Args, result)
	}
	return result, err
}

func (t *traces) root(ctx context.Context, info activity.Info, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	ctx = context.WithValue(ctx, runKey{}, info.Namespace+"\n"+info.WorkflowExecution.ID)
	return t.tracer.Start(ctx, wire.RunWorkflow, append(options, trace.WithNewRoot())...)
}

func (t *traces) endRoot(ctx context.Context, info activity.Info) {
	b := t.backends.Load()
	if b == nil {
		return
	}
	reading, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	run, err := b.Ledger.Run(reading, info.WorkflowExecution.ID)
	if err != nil {
		return // a trace with no root is no reason to fail a seal
	}
	_, root := t.root(ctx, info, trace.WithTimestamp(run.Started), trace.WithAttributes(
		attribute.String("paraph.run", run.ID), attribute.String("paraph.graph", run.Graph), attribute.String("paraph.status", run.Status)))
	if run.Status == string(record.Failed) {
		root.SetStatus(codes.Error, "")
	}
	root.End()
}

// describe adds the facts of a model, tool or function call.
func describe(span trace.Span, args []any, result any) {
	done, ok := result.(wire.Done)
	if !ok || len(done.Event) == 0 || len(args) == 0 {
		return
	}
	job, _ := args[0].(wire.Job)
	if n := len(job.Batch.Records); len(job.Command) == 0 && n > 0 {
		job.Command = job.Batch.Records[n-1].Data
	}
	// Each takes what fits it, of whichever kind of command and answer these are.
	var asked record.ToolCall
	var got record.ModelReplied
	var ended record.Returned
	_, _, _ = json.Unmarshal(job.Command, &asked), json.Unmarshal(done.Event, &got), json.Unmarshal(done.Event, &ended)
	for key, value := range map[string]string{
		"paraph.node": asked.Node, "paraph.outcome": outcomeOf(ended),
		"gen_ai.tool.name": asked.Tool, "gen_ai.provider.name": got.Provider, "gen_ai.response.model": got.Model,
	} {
		if value != "" {
			span.SetAttributes(attribute.String(key, value))
		}
	}
	if got.Provider != "" {
		span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", got.Input), attribute.Int("gen_ai.usage.output_tokens", got.Output))
	}
	if ended.Failure != nil || ended.Unknown != "" {
		span.SetStatus(codes.Error, "")
	}
}
