// Package gateway serves a graph's tools over the Model Context Protocol, to an agent that is
// someone else's program. It is only a door: each call goes to a run, whose serve node sends it
// down the path that a model's calls take. It keeps nothing that the run's records cannot give back.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const instructions = "Calls of these tools are checked and recorded. Some wait for a person: you are then told how to wait for the result. " +
	"Text such as [EMAIL_7f3a9c21] stands for a value that is kept from you. Pass it to a tool as it is, and the tool gets the value."

// firstHold is how long a client waits for a run that has not begun to serve.
const firstHold = 50 * time.Second

// visit is how a transport tells a handler who is calling. gone ends once no answer can reach them.
type visit struct {
	*connection
	gone context.Context
	// sent runs delivered once the answer has gone out. If it never does, nothing is run.
	sent func(delivered func())
}

type visitKey struct{}

// newServer returns a server whose tools are those of the run of the visit in each request's context.
func newServer() *mcp.Server {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(info.Main.Version, version)
	}
	s := mcp.NewServer(&mcp.Implementation{Name: "paraph", Version: version}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			v := ctx.Value(visitKey{}).(visit)
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(v.gone, cancel)()
			switch r := request.(type) {
			case *mcp.ListToolsRequest:
				return v.list(ctx)
			case *mcp.CallToolRequest:
				return v.call(ctx, r.Params), nil
			}
			if method == cancelled {
				v.doubt()
			}
			return next(ctx, method, request)
		}
	})
	return s
}

const (
	cancelled = "notifications/cancelled"
	waitName  = "paraph_wait"
)

// waitTool names the gateway's own tool, out of the way of the run's.
func waitTool(offer record.Serving) string {
	name := waitName
	for slices.ContainsFunc(offer.Tools, func(t record.Tool) bool { return t.Name == name }) {
		name += "_"
	}
	return name
}

func (v visit) list(ctx context.Context) (*mcp.ListToolsResult, error) {
	line, offer, err := v.serving(ctx)
	if err != nil {
		return nil, err
	}
	listed := &mcp.ListToolsResult{Cacheable: mcp.Cacheable{CacheScope: "private"}}
	for _, t := range offer.Tools {
		description, err := line.Open(ctx, t.Description)
		if err != nil {
			return nil, err
		}
		// Clients refuse the whole list for one schema that does not say so.
		input := jsonv.Members(t.Input)
		if input == nil {
			input = record.Values{"properties": json.RawMessage("{}")}
		}
		input["type"] = jsonv.Encode("object")
		listed.Tools = append(listed.Tools, &mcp.Tool{Name: t.Name, Description: description, InputSchema: input})
	}
	listed.Tools = append(listed.Tools, &mcp.Tool{
		Name: waitTool(offer), Description: "Wait for the result of an earlier call that said it was still waiting.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"request":{"type":"string","description":"The request that the call named."}},"required":["request"]}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	})
	return listed, nil
}
