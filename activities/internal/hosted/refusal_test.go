package hosted

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

func TestRefusalsOfGatewaysAndLocalServers(t *testing.T) {
	const inFlight = `{"error":{"code":402,"message":"Wait","metadata":{"limit_source":"openrouter_in_flight_budget"}}}`
	s := Server{catalog.Endpoint{Key: "hush", Secrets: []string{"hush"}}}
	for _, c := range []struct {
		status           int
		wait, body, want string
		temporary        bool
	}{
		{402, "3", inFlight, "HTTP 402: Wait", true},
		{402, "", inFlight, "used up", false},
		{402, "3", `{"error":{"code":402,"metadata":{"limit_source":"openrouter_credits"}}}`, "used up", false},
		{403, "", `{"error":{"code":403,"message":"Key limit exceeded (total limit)."}}`, "used up", false},
		{429, "", `{"error":{"message":"No deployments available - crossed budget for provider","type":"None","code":"429"}}`, "used up", false},
		{429, "", `{"error":{"message":"OpenAIException - Budget has been exceeded!","type":null}}`, "used up", false},
		{400, "", `{"error":{"message":"You have reached your specified workspace API usage limits."}}`, "used up", false},
		{501, "", `{"error":{"message":"Unknown part type: file","code":501}}`, "reads this kind of file", false},
		{502, "", "no route for hush\n", "HTTP 502: no route for ***", true},
		{502, "", "\n<html>private", "HTTP 502: Bad Gateway", true},
		{422, "", `{"detail":[{"msg":"Not a string","input":"private`, "Not a string", false},
	} {
		err := s.refusal(c.status, http.Header{"Retry-After": {c.wait}}, []byte(c.body))
		if e, _ := errors.AsType[*model.Error](err); !strings.Contains(e.Message, c.want) || strings.Contains(e.Message, "private") || e.Temporary != c.temporary {
			t.Errorf("%d %s: got %+v", c.status, c.body, *e)
		}
	}
}
