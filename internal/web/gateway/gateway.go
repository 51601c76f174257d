// Package gateway serves a graph's tools over the Model Context Protocol, to an agent that is
// someone else's program. It is only a door: each call goes to a run, whose serve node sends it
// down the path that a model's calls take. It keeps nothing that the run's records cannot give back.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const instructions = "Calls of these tools are checked and recorded. Some wait for a person: you are then told how to wait for the result. " +
	"Text such as [EMAIL_7f3a9c21] stands for a value that is kept from you. Pass it to a tool as it is, and the tool gets the value."

// firstHold is how long a client waits for a run that has not begun to serve.
const firstHold = 50 * time.Second

// visit is how a transport tells a handler who is calling. gone ends once no answer can reach them.
type visit struct {
	*connection
	gone context.Context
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

const cancelled = "notifications/cancelled"

// waitTool names the gateway's own tool, out of the way of the run's.
func waitTool(offer record.Serving) string {
	name := "paraph_wait"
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

func text(failed bool, format string, args ...any) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, args...)}}}
}

func (v visit) call(ctx context.Context, asked *mcp.CallToolParamsRaw) *mcp.CallToolResult {
	args := asked.Arguments
	if jsonv.Type(args) == "null" {
		args = json.RawMessage("{}")
	}
	if len(args)+len(asked.Name) > runs.MaxArgs {
		return text(true, "The call was not made: its arguments are over the limit of %d KiB.", runs.MaxArgs>>10)
	}
	for began := time.Now(); ; {
		line, offer, err := v.serving(ctx)
		if err != nil {
			return text(true, "The call was not made: %v", err)
		}
		p, err := hold(ctx, line, offer, began, asked.Name, args)
		switch {
		case errors.Is(err, runs.ErrNotServing) && p.Name == "" && ctx.Err() == nil:
			continue // the run never took it, and the next will
		case errors.Is(err, runs.ErrNoSuchCall):
			return text(true, "No call waits under that request. If you have lost its name, make the call again with the same arguments.")
		case err != nil && p.Name != "":
			return text(true, "No result can be given: %v. If the call was still waiting for a person, it was not made.", err)
		case err != nil && !errors.Is(err, context.DeadlineExceeded):
			return text(true, "The call may not have been taken: %v. Making it again with the same arguments is safe.", err)
		case !p.Ready:
			return pending(p, waitTool(offer))
		}
		return v.deliver(ctx, line, p)
	}
}

// hold waits for a call's result for as long as the run says, counted from began.
func hold(ctx context.Context, line *runs.Line, offer record.Serving, began time.Time, tool string, args json.RawMessage) (runs.Progress, error) {
	// However short the hold, the run gets the time to name the request.
	const least = time.Second
	ctx, cancel := context.WithTimeout(ctx, max(offer.Hold-time.Since(began), least))
	defer cancel()
	if tool == waitTool(offer) {
		request, _ := jsonv.AsString(jsonv.Members(args)["request"])
		return line.Wait(ctx, strings.TrimSpace(request))
	}
	return line.Call(ctx, tool, args)
}

// pending is an ordinary result, since an agent gives up on an error. It never says how to approve.
func pending(p runs.Progress, wait string) *mcp.CallToolResult {
	state := "is still under way"
	switch {
	case p.Name == "":
		return text(false, "The call has not been taken yet. Make it again with the same arguments: that is safe.")
	case p.Asking && p.Unsure:
		state = "was interrupted, and waits for a person to say whether it took effect"
	case p.Asking:
		state = "has not been made yet: it waits for a person"
	}
	return text(false, "The call %s. Its request is %s\nTo get its result, call %s with %s, and again for as long as it is waiting.",
		state, p.Name, wait, jsonv.Encode(map[string]string{"request": p.Name}))
}

func (v visit) deliver(ctx context.Context, line *runs.Line, p runs.Progress) *mcp.CallToolResult {
	said, err := line.Open(ctx, p.Text)
	files, unopened := line.Files(ctx, p)
	if err = cmp.Or(err, unopened); err != nil {
		return text(true, "The call has ended, but its result cannot be read now: %v. The same call again gets the result, and repeats nothing.", err)
	}
	result := text(p.Failed, "%s", said)
	for _, f := range files {
		if kind := f.Visible(); strings.HasPrefix(kind, "image/") {
			result.Content = append(result.Content, &mcp.ImageContent{Data: f.Data, MIMEType: kind})
		} else {
			result.Content = append(result.Content, &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "paraph:" + f.ID, MIMEType: kind, Blob: f.Data}})
		}
	}
	if ctx.Err() == nil && v.gone.Err() == nil {
		line.Delivered(p)
	}
	return result
}
