package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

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
			return cmp.Or(v.elsewhere(ctx, began, asked.Name, args), text(true, "The call was not taken: %v", err))
		}
		switch p, err := hold(ctx, line, offer, began, asked.Name, args); {
		case errors.Is(err, runs.ErrNotServing) && p.Name == "" && ctx.Err() == nil:
			// The run never took it, and the next will.
		case errors.Is(err, runs.ErrNoSuchCall):
			return cmp.Or(v.elsewhere(ctx, began, asked.Name, args), v.answer(ctx, line, offer, p, err))
		default:
			return v.answer(ctx, line, offer, p, err)
		}
	}
}

// elsewhere waits for a call in a run of the caller's that this connection does not work in, such as one
// that has ended. An agent that could not learn its result would make it again. For any other call it gives nil.
func (v visit) elsewhere(ctx context.Context, began time.Time, tool string, args json.RawMessage) *mcp.CallToolResult {
	start := v.caller
	if start.ID = runs.RunOfCall(awaited(args)); !strings.HasPrefix(tool, waitName) || start.ID == "" || start.ID != cmp.Or(v.caller.ID, start.ID) {
		return nil
	}
	finding, cancel := context.WithTimeout(ctx, firstHold)
	defer cancel()
	owns, err := v.client.Owns(finding, start.ID, start, v.graph)
	if errors.Is(err, wire.ErrUnknownRun) || err == nil && !owns {
		return nil
	}
	var line *runs.Line
	if err == nil {
		line, err = v.client.Dial(finding, start, v.graph)
	}
	if err != nil {
		return text(true, "The result cannot be read now: %v. Wait for it again.", err)
	}
	defer line.Close()
	offer, _ := line.Offer(finding) // a run that has ended still says what it offered
	if tool != waitTool(offer) {
		return nil
	}
	p, err := hold(ctx, line, offer, began, tool, args)
	return v.answer(ctx, line, offer, p, err)
}

// answer says how a call stands.
func (v visit) answer(ctx context.Context, line *runs.Line, offer record.Serving, p runs.Progress, err error) *mcp.CallToolResult {
	switch {
	case errors.Is(err, runs.ErrNoSuchCall):
		return text(true, "No call waits under that request. If you have lost its name, make the call again with the same arguments.")
	case err != nil && p.Name != "":
		return text(true, "No result can be given: %v. If the call was still waiting for a person, it was not made; otherwise it may have been.", err)
	case err != nil && !errors.Is(err, context.DeadlineExceeded):
		return text(true, "The call may not have been taken: %v. Making it again with the same arguments is safe.", err)
	case !p.Ready:
		return pending(p, waitTool(offer))
	}
	return v.deliver(ctx, line, p)
}

// awaited reads the arguments of the gateway's own tool.
func awaited(args json.RawMessage) string {
	request, _ := jsonv.AsString(jsonv.Members(args)["request"])
	return strings.TrimSpace(request)
}

// hold waits for a call's result for as long as the run says, counted from began.
func hold(ctx context.Context, line *runs.Line, offer record.Serving, began time.Time, tool string, args json.RawMessage) (runs.Progress, error) {
	// However short the hold, the run gets the time to name the request.
	const least = time.Second
	ctx, cancel := context.WithTimeout(ctx, max(offer.Hold-time.Since(began), least))
	defer cancel()
	if tool == waitTool(offer) {
		return line.Wait(ctx, awaited(args))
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
		v.sent(func() { line.Delivered(p) })
	}
	return result
}
