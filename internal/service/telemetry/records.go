package telemetry

import (
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// remembered is how many records are known again when a retry repeats them.
const remembered = 1 << 14

type place struct {
	run string
	seq int64
}

// How a call can end.
const (
	outcomeOK       = "ok"
	outcomeError    = "error"    // the tool answered with an error
	outcomeFailed   = "failed"   // no answer, and no effect
	outcomeWithheld = "withheld" // refused, or in need of approval
	outcomeUnknown  = "unknown"  // a person must settle it
	outcomeWaiting  = "waiting"  // a model will be asked again
)

func outcomeOf(r record.Returned) string {
	switch {
	case r.Unknown != "":
		return outcomeUnknown
	case r.Withheld != nil:
		return outcomeWithheld
	case r.Failure != nil:
		return outcomeFailed
	case r.Status != "":
		return outcomeError
	}
	return outcomeOK
}

// Observe counts and logs a record that this worker wrote. It is for engine.Options.
func (t *Telemetry) Observe(r record.Record) {
	if !r.Kind.IsEvent() && r.Kind != record.KindRequestOpened && r.Kind != record.KindSeal {
		return
	}
	if repeated, _ := t.seen.ContainsOrAdd(place{r.Run, r.Seq}, struct{}{}); repeated {
		return
	}
	// Workers share runs, so each record is read by itself.
	s, _ := new(runstate.Run).Take(r) // one that cannot be read has no content
	m, log := t.metrics, t.logger.With("run", r.Run)
	if s.FailedOpen {
		m.failedOpen.WithLabelValues().Inc()
		log.Warn("a redaction service failed, and the step went on without it", "seq", r.Seq)
	}
	switch c := s.Content.(type) {
	case record.Started:
		m.started.WithLabelValues(r.Labels[record.LabelGraph]).Inc()
		log.Info("run started", "graph", r.Labels[record.LabelGraph])
	case record.ModelReplied:
		outcome := outcomeOf(record.Returned{Answer: c.Answer})
		if m.modelCalls.WithLabelValues(outcome).Inc(); c.Provider != "" {
			m.tokens.WithLabelValues(c.Provider, c.Model, "input").Add(float64(max(c.Input, 0)))
			m.tokens.WithLabelValues(c.Provider, c.Model, "output").Add(float64(max(c.Output, 0)))
		}
		log.Debug("model replied", "node", r.Node(), "outcome", outcome)
	case record.ModelWaiting:
		m.modelCalls.WithLabelValues(outcomeWaiting).Inc()
		log.Warn("a model is unavailable, and the run is waiting for it", "node", r.Node(), "model", c.Model)
	case record.Returned:
		if r.Kind == record.KindFuncReturned {
			return
		}
		if m.toolCalls.WithLabelValues(outcomeOf(c)).Inc(); c.Unknown != "" {
			log.Warn("a tool call's outcome is unknown", "node", r.Node())
			return
		}
		log.Debug("tool returned", "node", r.Node(), "outcome", outcomeOf(c))
	case record.Opened:
		log.Info("request opened", "request", r.Request())
	case record.Decided:
		m.decisions.WithLabelValues(string(c.Answer)).Inc()
		log.Info("decision taken", "request", r.Request(), "decision", c.Answer)
	case approval.Refusal:
		m.refusals.WithLabelValues().Inc()
		log.Info("signal refused", "seq", r.Seq)
	case record.Sealed:
		m.ended.WithLabelValues(r.Labels[record.LabelStatus]).Inc()
		log.Info("run ended", "status", r.Labels[record.LabelStatus])
	}
}
