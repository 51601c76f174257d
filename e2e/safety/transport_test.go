package safety_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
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
