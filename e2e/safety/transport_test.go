package safety_test

import (
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestGatewayErrorGoesToAPersonAndPaysOnce(t *testing.T) {
	t.Parallel()
	password := word()
	s := open(t).scene(t, agent(), calls(refund("ORD-1", 80)), done)
	s.tools.Reply("/refund", http.StatusGatewayTimeout, `{"error":"upstream is slow","for":"ada\u0040example.com","password":"`+password+`"}`)
	r := s.ask()
	s.approve(r)
	outcome := s.doubted(r)
	shown := string(jsonv.Encode(s.asked()[1]))
	holds(t, "the request", shown, "HTTP 504", "upstream is slow")
	lacks(t, "the request", shown, "u0040", "ada@example.com", password)
	equal(t, "model requests", len(s.model.Requests()), 1)

	s.decide("resolve", outcome, "bob", "--happened").Want(t, 0)
	s.ends(record.Completed)
	s.refunded(refundArgs("ORD-1", 80))
}

func TestDoubtDoesNotShowAnAnswerThatIsNoLog(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, strings.Replace(direct("approval: never"), "result: {type: any}", "result: {type: any, noLog: true}", 1))
	s.tools.Reply("/refund", http.StatusBadGateway, "the diagnosis")
	shown := string(jsonv.Encode(s.ask()))
	holds(t, "the request", shown, "HTTP 502")
	lacks(t, "the request", shown, "diagnosis")
}

// A model that heard of a failure would pay again, under a new key.
func TestFreeIdempotentCallInDoubtIsNotAFailureToTheModel(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent("approval: never", "idempotent: true"), calls(refund("ORD-1", 80)))
	s.tools.Handle("/refund", func(w http.ResponseWriter, _ *http.Request) {
		if s.tools.Count("/refund") < 3 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	})
	outcome := s.ask()
	equal(t, "the kind of request", outcome.Kind, approval.KindOutcome)
	holds(t, "the request", string(jsonv.Encode(outcome)), "HTTP 502", "HTTP 422")
	s.tools.Want(t, "/refund", 3)
}

func TestIdempotentCallComesBackWhenTold(t *testing.T) {
	t.Parallel()
	for retryAfter, status := range map[string]record.Status{"1": record.Completed, "3600": record.Failed} {
		s := open(t).scene(t, direct("approval: never", "idempotent: true"))
		s.tools.Handle("/refund", func(w http.ResponseWriter, _ *http.Request) {
			if s.tools.Count("/refund") == 1 {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		s.start(status)
	}
}

func TestCancelEndsTheWaitThatAToolAskedFor(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, direct("idempotent: true"))
	s.tools.Handle("/refund", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "290")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	s.approve(s.ask())
	s.tools.Await(t, "/refund", 1)
	s.starter("cancel", s.run).Want(t, 0)
	s.ends(record.Cancelled)
	s.tools.Want(t, "/refund", 1)
}

func TestUTF16IsMasked(t *testing.T) {
	t.Parallel()
	s := open(t).scene(t, agent(), calls(modeltest.Call{Name: "lookup", Args: "{}"}), done)
	s.tools.Handle("/lookup", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-16")
		_ = binary.Write(w, binary.BigEndian, utf16.Encode([]rune("Café owner: ada@example.com")))
	})
	s.start(record.Completed)
	holds(t, "the answer to the model", s.told(1), "Café owner: ", "EMAIL")
	lacks(t, "the answer to the model", s.told(1), "ada@")
}

func TestCredentialInAQueryIsSentAndNotRecorded(t *testing.T) {
	t.Parallel()
	key := word() + word() + word()
	s := open(t).scene(t, strings.Replace(direct("approval: never"), `/refund"}`, `/refund", query: {api_key: `+key+`}}`, 1))
	s.tools.Handle("/refund", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("api_key") != key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "Welcome, "+key)
	})
	s.start(record.Completed)
	lacks(t, "the records", string(jsonv.Encode(s.Events(t, s.run))), key)
}
