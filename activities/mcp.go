package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

const (
	listTimeout = time.Minute
	// releaseEvery is how often a worker looks for connections of runs that another worker has sealed.
	releaseEvery = 5 * time.Second
)

// unreachable is the failure of an MCP server before any call was sent to it.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

func (r *run) server(server graph.MCP, dir string) tool.Server {
	return tool.Server{MCP: server, Dir: dir, Run: r.row.ID}
}

// reach bounds work that a call to an MCP server has to wait for.
func reach(ctx context.Context, failed string, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	err := work(bounded)
	if err != nil && ctx.Err() == nil {
		err = unreachable{failf("%s: %v", failed, err)}
	}
	return err
}

func (r *run) list(ctx context.Context, def *graph.Definition, name string) (listed []tool.Listed, err error) {
	err = reach(ctx, "MCP server "+name+" did not list its tools", func(ctx context.Context) (err error) {
		listed, err = r.mcp.List(ctx, r.server(def.MCP[name], def.Dir))
		return err
	})
	return listed, err
}

// offered is a tool as models are told of it. A provider would refuse the whole
// request for one schema that is faulty, so such a tool goes without. Its calls are refused.
func (r *run) offered(server string, t tool.Listed) tool.Listed {
	if _, err := schema.Compile(t.Input); err != nil {
		r.config.Logger.Warn("an MCP tool cannot be called until its server corrects its schema", "tool", scrub(server+"."+t.Name), "error", scrub(err.Error()))
		t.Description, t.Input = "Do not call this tool: its server gives no usable schema for it.", nil
	}
	return t
}

// connect opens the connection for an approved call, while that call is still unclaimed.
func (r *run) connect(ctx context.Context, cmd record.ToolCall, p plan) error {
	if p.target.MCP == nil || cmd.Grant == nil {
		return nil
	}
	return reach(ctx, "the server of "+cmd.Tool+" cannot be reached", func(ctx context.Context) error {
		return r.mcp.Open(ctx, r.server(*p.target.MCP, p.dir))
	})
}

// postpone keeps an approval from being spent on a call that could not be sent. It turns
// such a failure into an error that Temporal shows and retries, and returns any other as it is.
func (r *run) postpone(ctx context.Context, cmd record.ToolCall, b wire.Batch, cause error) error {
	if _, ok := errors.AsType[unreachable](cause); !ok || cmd.Grant == nil {
		return cause
	}
	// A call that an earlier attempt claimed has its outcome, and needs no server.
	if _, claimed, err := r.store().Claimed(ctx, r.row.ID, cmd.Call); err != nil {
		return err
	} else if claimed {
		return cause
	}
	// The decision rides with the call, and must not wait with it.
	if _, err := r.write(ctx, b); err != nil {
		return err
	}
	message, err := r.outsideMessage(ctx, cause.Error())
	if err != nil {
		return err
	}
	return fmt.Errorf("the approved call of %s is waiting, and will be made once its server is back; mend the server or cancel the run: %s", cmd.Tool, message)
}

// callMCP makes a call, and tells a model if the server no longer has what the run left in it.
func (r *run) callMCP(ctx context.Context, cmd record.ToolCall, to target, call tool.Call) tool.Outcome {
	server := r.server(*to.MCP, call.Dir)
	past, err := r.pastWith(ctx, server)
	if err != nil {
		return tool.Outcome{End: tool.NotSent, Cause: "the call was not sent, as the ledger cannot be read: " + err.Error(), Again: true}
	}
	call.ForModel = cmd.FromModel
	o, session := r.mcp.Call(ctx, server, to.Remote, call)
	if past.note(cmd.Call, session, cmd.FromModel && o.End == tool.Answered) {
		o.Value = withLoss(o.Value)
	}
	return o
}

// releaseSealed closes the connections of runs that have been sealed elsewhere.
func (a *Activities) releaseSealed(ctx context.Context) error {
	for _, id := range a.mcp.Runs() {
		row, err := a.store().Run(ctx, id)
		if err != nil {
			return err
		}
		if row.Sealed {
			a.mcp.Release(id)
		}
	}
	return nil
}
