package activities

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// past is a run's calls to one MCP server. The run's records say which there were, and this
// process knows which of them its sessions took. So a process that knows nothing assumes a loss.
type past struct {
	mu sync.Mutex
	// next is the first record that has not been read.
	next int64
	// open has the calls whose result has not been read, each with its session if that was ours.
	open map[int]string
	// sessions has those that took calls since a model last heard from the server. "" is another process's.
	sessions map[string]bool
}

// pastWith reads the records that are new since this process last called a server for the run.
func (s *servers) pastWith(ctx context.Context, r *run, server tool.Server) (*past, error) {
	key := r.row.ID + " " + server.ID()
	p := &past{open: map[int]string{}, sessions: map[string]bool{}}
	if known, ok, _ := s.pasts.PeekOrAdd(key, p); ok {
		p = known
		s.pasts.Get(key) // marks it as used
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		const page = 100
		entries, err := s.Store.Entries(ctx, r.row.ID, ledger.EntryFilter{From: p.next, Limit: page})
		for _, e := range entries {
			p.read(record.Of(e.Record, e.Content), func(cmd record.ToolCall) bool { return goesTo(r, cmd, server) })
		}
		if err != nil || len(entries) < page {
			return p, err
		}
	}
}

func goesTo(r *run, cmd record.ToolCall, server tool.Server) bool {
	name, _, remote := strings.Cut(cmd.Tool, ".")
	def := r.served.GraphAt(cmd.Node)
	return remote && def != nil && r.server(def.MCP[name], def.Dir).ID() == server.ID()
}

func (p *past) read(e record.Record, toServer func(record.ToolCall) bool) {
	p.next = e.Seq + 1
	switch e.Kind {
	case record.KindToolCall:
		var cmd record.ToolCall
		if json.Unmarshal(e.Data, &cmd) == nil && toServer(cmd) {
			p.open[cmd.Call] = ""
		}
	case record.KindToolReturned:
		var result record.Returned
		if len(p.open) == 0 || json.Unmarshal(e.Data, &result) != nil {
			return
		}
		if session, ok := p.open[result.Call]; ok && (session != "" || len(result.Value) > 0 || result.Unknown != "") {
			p.sessions[session] = true
		}
		delete(p.open, result.Call)
	}
}

// note takes in the session that a call went to. If a model is to hear its
// result, note reports whether earlier calls went to another, and only once.
func (p *past) note(call int, session string, heard bool) (lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[call] = session; session == "" || !heard {
		return false
	}
	delete(p.sessions, session)
	lost = len(p.sessions) > 0
	clear(p.sessions)
	return lost
}

const stateLost = "This server's state was lost: this call went to another session than earlier ones did. " +
	"Whatever those kept only in the server's memory, such as a login or a setting, is gone."

// withLoss leaves the result a value of its own, so that it is masked as it would be alone.
func withLoss(result json.RawMessage) json.RawMessage {
	return jsonv.Encode(record.Values{"notice": jsonv.Encode(stateLost), "result": result})
}
