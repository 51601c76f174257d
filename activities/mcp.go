package activities

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// servers reaches the MCP servers of runs.
type servers struct {
	*Config
	pool  *tool.MCPPool
	pasts *lru.Cache[string, *past]
}

func newServers(c *Config) *servers {
	return &servers{c, tool.NewMCPPool(tool.DefaultMCPLimits), cache[*past](4096)}
}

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
		err = unreachable{record.Failf("%s: %v", failed, err)}
	}
	return err
}

func (s *servers) list(ctx context.Context, r *run, def *graph.Definition, name string, recent bool) (listed []tool.Listed, err error) {
	err = reach(ctx, "MCP server "+name+" did not list its tools", func(ctx context.Context) (err error) {
		listed, err = s.pool.List(ctx, r.server(def.MCP[name], def.Dir), recent)
		return err
	})
	return listed, err
}

func find(listed []tool.Listed, name string) *tool.Listed {
	if i := slices.IndexFunc(listed, func(t tool.Listed) bool { return t.Name == name }); i >= 0 {
		return &listed[i]
	}
	return nil
}

// offered is a tool as models are told of it. A provider would refuse the whole
// request for one schema that is faulty, so such a tool goes without. Its calls are refused.
func (s *servers) offered(server string, t tool.Listed) tool.Listed {
	if _, err := schema.Compile(t.Input); err != nil {
		s.Logger.Warn("an MCP tool cannot be called until its server corrects its schema", "tool", mask.Scrub(server+"."+t.Name), "error", mask.Scrub(err.Error()))
		t.Description, t.Input = "Do not call this tool: its server gives no usable schema for it.", nil
	}
	return t
}

// connect opens the connection for an approved call, while that call is still unclaimed.
func (s *servers) connect(ctx context.Context, r *run, cmd record.ToolCall, p plan) error {
	if p.target.MCP == nil || cmd.Grant == nil {
		return nil
	}
	return reach(ctx, "the server of "+cmd.Tool+" cannot be reached", func(ctx context.Context) error {
		return s.pool.Open(ctx, r.server(*p.target.MCP, p.dir))
	})
}

// callMCP makes a call, and tells a model if the server no longer has what the run left in it.
func (s *servers) callMCP(ctx context.Context, r *run, cmd record.ToolCall, to target, call tool.Call) tool.Outcome {
	server := r.server(*to.MCP, call.Dir)
	past, err := s.pastWith(ctx, r, server)
	if err != nil {
		return tool.Outcome{End: tool.NotSent, Cause: "the call was not sent, as the ledger cannot be read: " + err.Error(), Again: true}
	}
	call.ForModel = cmd.FromModel
	o, session := s.pool.Call(ctx, server, to.Remote, call)
	if past.note(cmd.Call, session, cmd.FromModel && o.End == tool.Answered) {
		o.Value = withLoss(o.Value)
	}
	return o
}

// releaseSealed closes the connections of runs that have been sealed elsewhere.
func (s *servers) releaseSealed(ctx context.Context) error {
	for _, id := range s.pool.Runs() {
		row, err := s.Store.Run(ctx, id)
		if err != nil {
			return err
		}
		if row.Sealed {
			s.pool.Release(id)
		}
	}
	return nil
}
