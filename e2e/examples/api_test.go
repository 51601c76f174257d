package examples

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestAGeneratedClientDrivesTheSupportChat(t *testing.T) {
	const file, script = "examples/support-chat/graph.yaml", "{provider: scripted, script: script.yaml}"
	h := checkout(t)
	h.Clients(t, "api")
	// The first reply cannot end until the client has shown its beginning.
	seen := make(chan struct{})
	model := modeltest.New(t,
		modeltest.Reply{Chunks: []string{"I am sorry to hear that.\n", "That should never happen, and we will put it right.\n", "Which order is it?"}, Before: func(i int) {
			if i == 2 {
				select {
				case <-seen:
				case <-t.Context().Done():
				}
			}
		}},
		modeltest.Reply{Calls: []modeltest.Call{{Name: "lookup_order", Args: `{"order":"ORD-8830"}`}}},
		modeltest.Reply{Text: "I have found it."},
		modeltest.Reply{Text: "A colleague must agree.", Calls: []modeltest.Call{{Name: "refund", Args: `{"order":"ORD-8830","amount":80}`}}},
		modeltest.Reply{Text: "It is refunded."},
	)
	h.Write(t, file, strings.Replace(h.Read(t, file), script, model.YAML(modeltest.Responses), 1))
	w := h.Worker(t, file)
	api := h.Token(t, w, "shop", "--graph", "support-chat")
	h.Run(t, "node", "node_modules/.bin/openapi-typescript", w.API+"/v1/openapi.json", "-o", "paraph.ts").Want(t, 0)
	h.Run(t, "node", "node_modules/.bin/tsc").Want(t, 0)

	chat := h.With("PARAPH_API="+w.API, "PARAPH_TOKEN="+api.Token).Start(t, "node", "chat.js", "chat-1", "My teapot came broken.", "ORD-8830")
	chat.Await(t, "I am sorry")
	close(seen)
	chat.Await(t, "not_allowed")
	wantRefunds(t, h)
	fits := described(t, api)
	request := fits("View", "GET /v1/runs/chat-1").View(t).Request(t)
	h.Starter(t, "approve", request.ID, "--as", "alice").Want(t, 0)
	chat.Wait(t).Want(t, 0, `I am sorry to hear that.
That should never happen, and we will put it right.
Which order is it?
I have found it.
A colleague must agree.
(Refund 80 for order ORD-8830: not_allowed)
It is refunded.
(completed, started by shop)
`)
	wantRefunds(t, h, teapot)
	fits("View", "GET /v1/runs/chat-1")
	fits("Problem", "GET /v1/runs/chat-2")
}

// described returns a function that calls a route, and wants its answer to fit a schema of the OpenAPI document.
func described(t *testing.T, api e2etest.API) func(schema, route string) e2etest.Result {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(api.Do(t, "GET /v1/openapi.json", "").Want(t, 200).Stdout))
	e2etest.Must(t, err)
	schemas := jsonschema.NewCompiler()
	e2etest.Must(t, schemas.AddResource("openapi.json", document))
	return func(schema, route string) e2etest.Result {
		t.Helper()
		answer := api.Do(t, route, "")
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer.Stdout))
		e2etest.Must(t, err)
		e2etest.Must(t, schemas.MustCompile("openapi.json#/components/schemas/"+schema).Validate(value))
		return answer
	}
}
