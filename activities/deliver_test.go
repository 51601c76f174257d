package activities

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/record"
)

func TestWhichOutcomesRetryFailOrGoToAPerson(t *testing.T) {
	type tries = []tool.Outcome
	var (
		ok       = tool.Outcome{End: tool.Answered, Value: json.RawMessage(`1`)}
		unsent   = tool.Outcome{End: tool.NotSent, Cause: "refused", Again: true}
		silent   = tool.Outcome{End: tool.Unknown, Cause: "hung up", Again: true}
		read     = tool.Outcome{End: tool.Unknown, Cause: "hung up", Again: true, ReadOnly: true}
		gateway  = tool.Outcome{End: tool.Unknown, Cause: "HTTP 502", Status: "HTTP 502", Value: json.RawMessage(`"the diagnosis"`), Failed: true, Again: true}
		declined = tool.Outcome{End: tool.Answered, Status: "HTTP 422", Failed: true}
		lost     = tool.Outcome{End: tool.Answered, Status: "HTTP 200", Value: json.RawMessage(`"too large"`), Failed: true, Lost: true}
		busy     = func(wait time.Duration) tool.Outcome {
			return tool.Outcome{End: tool.Answered, Status: "HTTP 429", Failed: true, Again: true, Wait: wait}
		}
	)
	for name, c := range map[string]struct {
		call  string // what the call is; it has one retry
		tries tries  // the last repeats
		n     int
		want  string
	}{
		"not sent":                       {"", tries{unsent}, 2, "failure: refused"},
		"sent at the second try":         {"", tries{unsent, ok}, 2, "answer 1"},
		"approved, its server away":      {"patient", tries{unsent}, patientTries, "failure: refused"},
		"busy":                           {"", tries{busy(time.Second)}, 1, "answer  HTTP 429"},
		"no answer":                      {"", tries{silent}, 1, "unknown: hung up"},
		"a gateway's error":              {"", tries{gateway}, 1, "unknown: HTTP 502: the diagnosis"},
		"the same, bound for noLog":      {"hidden", tries{gateway}, 1, "unknown: HTTP 502"},
		"idempotent and declined":        {"idempotent", tries{declined}, 1, "answer  HTTP 422"},
		"idempotent and busy":            {"idempotent", tries{busy(0)}, 2, "answer  HTTP 429"},
		"told when to come back":         {"idempotent", tries{busy(time.Second)}, invitedTries, "answer  HTTP 429"},
		"told to stay away long":         {"idempotent", tries{busy(time.Hour)}, 1, "answer  HTTP 429"},
		"a success ends doubt":           {"idempotent approved", tries{silent, gateway, ok}, 3, "answer 1"},
		"a free tool node in doubt":      {"idempotent", tries{silent}, doubtTries, "failure: hung up"},
		"an approved call in doubt":      {"idempotent approved", tries{silent}, doubtTries, "unknown: hung up"},
		"a model's call in doubt":        {"idempotent model", tries{silent}, doubtTries, "unknown: hung up"},
		"a model's read in doubt":        {"idempotent model", tries{read}, doubtTries, "failure: hung up"},
		"a refusal does not end doubt":   {"idempotent model", tries{silent, declined}, 2, "unknown: the last try failed (HTTP 422), but an earlier one may have worked: hung up"},
		"a lost result":                  {"idempotent", tries{lost}, 1, `answer "too large" HTTP 200`},
		"a lost result, told to a model": {"model", tries{lost}, 1, `answer "too large"`},
	} {
		is := func(word string) bool { return strings.Contains(c.call, word) }
		d := delivery{cmd: record.ToolCall{Command: record.Command{Retry: 1, Hide: is("hidden")}, FromModel: is("model")}, idempotent: is("idempotent"), patient: is("patient")}
		if is("approved") {
			d.cmd.Grant = new(approval.Request)
		}
		for more := true; more && d.tries < 1000; more = d.again() {
			d.note(c.tries[min(d.tries, len(c.tries)-1)])
		}
		if got := ending(d.outcome()); got != c.want || d.tries != c.n {
			t.Errorf("%s: %q after %d tries, want %q after %d", name, got, d.tries, c.want, c.n)
		}
	}
}

func TestTheGraphIsReadAgainBetweenTries(t *testing.T) {
	const free = "approval: never, idempotent: true"
	for name, c := range map[string]struct {
		today, want string
		err         error
		tries       int
	}{
		"unchanged":               {free, "failure", tool.ErrNotSent, 2},
		"gated, and nothing sent": {"idempotent: true", "withheld", tool.ErrNotSent, 1},
		"gated, and in doubt":     {"idempotent: true", "failure", tool.ErrUnknownOutcome, 1},
		"no longer idempotent":    {"approval: never", "failure", tool.ErrUnknownOutcome, 1},
	} {
		t.Run(name, func(t *testing.T) {
			d, cmd := newDesk(t, shop(free)), payment()
			d.answer, cmd.Retry = func() error { d.serve(shop(c.today)); return c.err }, 1
			d.want(d.call(d.job(cmd)), c.want, c.tries)
		})
	}
}

func TestCancellationEndsTheTries(t *testing.T) {
	d, cmd := newDesk(t, shop("approval: never")), payment()
	ctx, cancel := context.WithCancel(d.ctx)
	defer cancel()
	d.ctx, d.answer, cmd.Retry = ctx, func() error { cancel(); return tool.ErrNotSent }, 3
	d.want(d.call(d.job(cmd)), "failure", 1)
}

func TestTheShorterTimeOutLeavesACallInDoubt(t *testing.T) {
	d, cmd := newDesk(t, shop("approval: never, timeout: 1h")), payment()
	stuck := d.Catalog.Tools["pay"]
	stuck.Call = func(context.Context, json.RawMessage) (json.RawMessage, error) { <-t.Context().Done(); return nil, nil }
	d.Catalog.Tools["pay"], cmd.Timeout, cmd.Retry = stuck, time.Millisecond, 3
	d.want(d.call(d.job(cmd)), "unknown: no answer came within 1ms", 0)
}
