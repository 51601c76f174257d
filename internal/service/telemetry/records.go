package telemetry

import (
	"encoding/json"

	"github.com/paraph-go/paraph/attest"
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

// facts is all that this package reads of a record's contents.
type facts struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Input    int    `json:"inputTokens"`
	Output   int    `json:"outputTokens"`
	Tool     string `json:"tool"`
	Node     string `json:"node"`
	Decision string `json:"decision"`

	FailedOpen bool    `json:"failedOpen"`
	Failure    present `json:"failure"`
	Status     present `json:"status"`
	Unknown    present `json:"unknown"`
	Withheld   present `json:"withheld"`
}

// present notes that a field is there, and drops its value.
type present bool

func (p *present) UnmarshalJSON(value []byte) error {
	*p = string(value) != "null"
	return nil
}

func factsOf(content json.RawMessage) (f facts) {
	_ = json.Unmarshal(content, &f) // a field of another type belongs to another kind of record
	return f
}

func (f facts) outcome() string {
	switch {
	case bool(f.Unknown):
		return outcomeUnknown
	case bool(f.Withheld):
		return outcomeWithheld
	case bool(f.Failure):
		return outcomeFailed
	case bool(f.Status):
		return outcomeError
	}
	return outcomeOK
}

// Observe counts and logs a record that this worker wrote. It is for engine.Options.
func (t *Telemetry) Observe(r attest.Record, content json.RawMessage) {
	observe := observers[r.Kind]
	if observe == nil {
		return
	}
	if repeated, _ := t.seen.ContainsOrAdd(place{r.Run, r.Seq}, struct{}{}); repeated {
		return
	}
	f := factsOf(content)
	if f.FailedOpen {
		t.metrics.failedOpen.WithLabelValues().Inc()
		t.logger.Warn("a redaction service failed, and the step went on without it", "run", r.Run, "seq", r.Seq)
	}
	observe(t, r, f)
}

var observers = map[string]func(*Telemetry, attest.Record, facts){
	record.KindStarted: func(t *Telemetry, r attest.Record, _ facts) {
		t.metrics.started.WithLabelValues(r.Labels[record.LabelGraph]).Inc()
		t.logger.Info("run started", "run", r.Run, "graph", r.Labels[record.LabelGraph])
	},
	record.KindModelReplied: func(t *Telemetry, r attest.Record, f facts) {
		t.metrics.modelCalls.WithLabelValues(f.outcome()).Inc()
		if f.Provider != "" {
			t.metrics.tokens.WithLabelValues(f.Provider, f.Model, "input").Add(float64(max(f.Input, 0)))
			t.metrics.tokens.WithLabelValues(f.Provider, f.Model, "output").Add(float64(max(f.Output, 0)))
		}
		t.logger.Debug("model replied", "run", r.Run, "node", r.Labels[record.LabelNode], "outcome", f.outcome())
	},
	record.KindModelWaiting: func(t *Telemetry, r attest.Record, f facts) {
		t.metrics.modelCalls.WithLabelValues(outcomeWaiting).Inc()
		t.logger.Warn("a model is unavailable, and the run is waiting for it", "run", r.Run, "node", r.Labels[record.LabelNode], "model", f.Model)
	},
	record.KindToolReturned: func(t *Telemetry, r attest.Record, f facts) {
		t.metrics.toolCalls.WithLabelValues(f.outcome()).Inc()
		if f.Unknown {
			t.logger.Warn("a tool call's outcome is unknown", "run", r.Run, "node", r.Labels[record.LabelNode])
			return
		}
		t.logger.Debug("tool returned", "run", r.Run, "node", r.Labels[record.LabelNode], "outcome", f.outcome())
	},
	record.KindFuncReturned: func(*Telemetry, attest.Record, facts) {}, // it too can fail open
	record.KindRequestOpened: func(t *Telemetry, r attest.Record, _ facts) {
		t.logger.Info("request opened", "run", r.Run, "request", r.Labels[record.LabelRequest])
	},
	record.KindDecision: func(t *Telemetry, r attest.Record, f facts) {
		t.metrics.decisions.WithLabelValues(f.Decision).Inc()
		t.logger.Info("decision taken", "run", r.Run, "request", r.Labels[record.LabelRequest], "decision", f.Decision)
	},
	record.KindRefusal: func(t *Telemetry, r attest.Record, _ facts) {
		t.metrics.refusals.WithLabelValues().Inc()
		t.logger.Info("signal refused", "run", r.Run, "seq", r.Seq)
	},
	attest.KindSeal: func(t *Telemetry, r attest.Record, _ facts) {
		t.metrics.ended.WithLabelValues(r.Labels[record.LabelStatus]).Inc()
		t.logger.Info("run ended", "run", r.Run, "status", r.Labels[record.LabelStatus])
	},
}
