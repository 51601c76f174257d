package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// metaKey carries Call.Key, since stdio has no headers.
	metaKey = "paraph/idempotencyKey"
	// codeRejected marks the error that the SDK adds to any HTTP failure. It is not the server's.
	codeRejected = -32005
	// codeTimedOut is what a proxy on the TypeScript SDK says when the server behind it is still at work.
	codeTimedOut = -32001
)

// call makes a call. It returns an error if, and only if, nothing was sent.
func (s *session) call(ctx context.Context, name string, c Call) (Outcome, error) {
	params := &mcp.CallToolParams{Name: name, Arguments: c.args()}
	if c.Key != "" {
		params.Meta = mcp.Meta{metaKey: c.Key}
	}
	ex := &exchange{method: methodCall, call: c, task: s.listed.Load().tasks[name]}
	err := s.ask(ctx, ex, func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, params)
		return err
	})
	switch {
	case err == nil && ex.answer.Load().Error != nil:
		return refusalOf(ex.answer.Load().Error), nil
	case err == nil && ex.task:
		return s.await(ctx, c, ex.answer.Load().Result), nil
	case err == nil:
		return c.mcpResult(ex.answer.Load().Result), nil
	case ex.status() >= 300:
		return httpFailure(ex.response.Load(), err), nil
	case !ex.sent.Load():
		return Outcome{}, err
	}
	return unknown("the MCP server did not answer: %v", err), nil
}

// refusalOf reads a JSON-RPC error. Early SDKs report a tool's own failure so, as an internal error.
func refusalOf(err error) Outcome {
	refusal, _ := errors.AsType[*jsonrpc.Error](err) // the tap keeps no other kind
	o := answered(fmt.Sprintf("MCP error %d", refusal.Code), complaint(refusal.Message), true)
	if refusal.Code == codeTimedOut {
		o.End, o.Cause, o.Again = Unknown, "it was answered "+o.Status+", a time-out", true
	}
	return o
}

func httpFailure(head *httpHead, err error) Outcome {
	said := err.Error()
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != codeRejected {
		said = refusal.Message
	}
	o := answered(head.status, complaint(said), true)
	// A gateway gives up, and a server redirects, just as well after the effect as before it.
	if head.code >= 500 || head.code <= http.StatusSeeOther {
		o.End, o.Cause = Unknown, "it was answered "+o.Status
	}
	o.Again, o.Wait = head.again, head.wait
	return o
}

type (
	taskParams struct {
		mcp.ParamsBase
		TaskID string `json:"taskId"`
	}
	taskResult struct{ mcp.ResultBase }
)

// asTask marks a call's parameters as asking for a task, for which the SDK has no field.
func asTask(params json.RawMessage) json.RawMessage {
	return append([]byte(`{"task":{},`), params[1:]...)
}

// await returns the result of the task that a call has started.
func (s *session) await(ctx context.Context, c Call, started json.RawMessage) Outcome {
	var created struct{ Task struct{ TaskID string } }
	if json.Unmarshal(started, &created) != nil || created.Task.TaskID == "" {
		return c.mcpResult(started)
	}
	ex := &exchange{method: methodTaskResult}
	err := s.ask(ctx, ex, func(ctx context.Context) error {
		_, err := mcp.CallCustomMethod[*taskParams, *taskResult](ctx, s.client, methodTaskResult, &taskParams{TaskID: created.Task.TaskID})
		return err
	})
	if err == nil {
		err = ex.answer.Load().Error
	}
	if err != nil {
		return unknown("the MCP server started the call as a task, and gave no result: %v", err)
	}
	return c.mcpResult(ex.answer.Load().Result)
}
