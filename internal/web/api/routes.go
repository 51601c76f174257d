package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
)

const (
	documentPath = "/v1/openapi.json"
	jsonType     = "application/json"
)

// lazily spares a command that hosts a home for a moment the work of describing the routes.
func lazily(build func() http.Handler) http.Handler {
	built := sync.OnceValue(build)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { built().ServeHTTP(w, r) })
}

// A router adds operations to a mux, and to the OpenAPI document.
type router struct {
	*Server
	api huma.API
	// methods are those of each path.
	methods map[string][]string
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	r := router{s, humago.New(mux, config()), map[string][]string{documentPath: {http.MethodGet}}}
	run := func(status, when string) map[string]*huma.Response {
		return map[string]*huma.Response{status: response(when, jsonType, schemaOf[runstate.View](r))}
	}
	add(r, "POST /v1/runs", s.start, huma.Operation{
		OperationID: "startRun", Summary: "Start a run, or join it", DefaultStatus: http.StatusCreated, Responses: run("200", "The run was there, and is joined."),
	})
	add(r, "GET /v1/runs", s.list, huma.Operation{OperationID: "listRuns", Summary: "List runs, newest first"})
	add(r, "GET /v1/runs/{id}", s.show, huma.Operation{OperationID: "getRun", Summary: "Show a run"})
	add(r, "POST /v1/runs/{id}/cancel", s.cancel, huma.Operation{
		OperationID: "cancelRun", Summary: "Stop a run", Responses: run("202", "The run will stop when its calls in flight have ended."),
	})
	add(r, "POST /v1/runs/{id}/retry", s.retry, huma.Operation{
		OperationID: "retryRun", Summary: "Go on from a run that failed", DefaultStatus: http.StatusCreated, Responses: run("200", "The new run was there, and is joined."),
	})
	add(r, "GET /v1/runs/{id}/capsule", s.capsule, huma.Operation{
		OperationID: "getCapsule", Summary: "Export a run's evidence, masked",
		Responses: map[string]*huma.Response{"200": response("The capsule, as `verify` reads it.", jsonType, &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true})},
	})
	add(r, "GET /v1/runs/{id}/events", s.events, huma.Operation{OperationID: "streamEvents", Summary: "Follow a run's records, and its models' text", Responses: eventResponses(r)})
	add(r, "GET /v1/requests", s.requests, huma.Operation{OperationID: "listRequests", Summary: "List open requests, oldest first"})
	add(r, "POST /v1/requests/{id}", s.decide, huma.Operation{OperationID: "answerRequest", Summary: "Answer a question, or pass on a signed decision", SkipValidateBody: true})

	mux.HandleFunc("/mcp/{graph}", s.mcp)
	mux.HandleFunc("/mcp/{graph}/{$}", s.mcp)

	document := r.document()
	mux.HandleFunc("GET "+documentPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(document) // the caller has gone
	})
	for path, methods := range r.methods {
		allow := strings.Join(methods, ", ")
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", allow)
			problemf(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", allow).write(w)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { errNoRoute.write(w) })
	return mux
}

func config() huma.Config {
	c := huma.DefaultConfig("Paraph", "1")
	c.Info.Description = "Starts, follows and answers runs. The gateway is beside it at /mcp/GRAPH, takes the same tokens, and speaks MCP by streamable HTTP."
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", "", nil
	c.Transformers, c.RejectUnknownQueryParameters = []huma.Transformer{reword}, true
	format := huma.Format{Unmarshal: json.Unmarshal, Marshal: func(w io.Writer, v any) error {
		data, err := json.Marshal(v)
		if err == nil {
			_, _ = w.Write(append(data, '\n')) // huma would panic over a caller who has gone
		}
		return err
	}}
	c.Formats = map[string]huma.Format{jsonType: format, "json": format}
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", Description: "From `starter token NAME`."}}
	c.Security = []map[string][]string{{"token": {}}}
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[approval.Editable](), reflect.TypeFor[json.RawMessage]())
	return c
}

func add[I, O any](r router, route string, handle func(context.Context, *I) (*O, error), op huma.Operation) {
	op.Method, op.Path, _ = strings.Cut(route, " ")
	op.MaxBodyBytes, op.BodyReadTimeout = -1, -1 // the gate has read it
	r.methods[op.Path] = append(r.methods[op.Path], op.Method)
	huma.Register(r.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, r.explain(ctx, err)
		}
		return out, nil
	})
}

func schemaOf[T any](r router) *huma.Schema {
	return r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func response(description, mediaType string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}
}

// document describes the operations that have been added.
func (r router) document() []byte {
	doc, failure := r.api.OpenAPI(), response("Why the request failed.", problemType, schemaOf[problem](r))
	for _, path := range doc.Paths {
		for _, op := range []*huma.Operation{path.Get, path.Post} {
			if op != nil {
				op.Responses["default"] = failure
			}
		}
	}
	delete(doc.Paths["/v1/requests/{id}"].Post.RequestBody.Content, "application/octet-stream")
	schemas := doc.Components.Schemas.Map()
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	for name, schema := range schemas {
		// What is sent back may gain fields.
		if !strings.HasSuffix(name, "Body") {
			schema.AdditionalProperties = nil
		}
	}
	data, _ := json.Marshal(doc) // it is made of plain values
	return data
}
