package policy

import (
	"bytes"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// grace is the time that a call has to be made in, when it was approved just before its deadline.
const grace = 30 * time.Second

// Covers reports whether a call's grant is for exactly that call, in the run with this ID and nonce.
func Covers(cmd record.ToolCall, run, nonce string) bool {
	g := cmd.Grant
	return g.Kind == approval.KindTool && g.Run == run && g.Call == cmd.Call && g.Node == cmd.Node && g.Tool == cmd.Tool &&
		bytes.Equal(g.Args, cmd.Args) && g.ID == g.Identify(nonce)
}

// Stands reports whether a grant's approvals add up under today's rules too,
// and are not too old to use, as when the workers were down past the deadline.
func Stands(g approval.Request, today []approval.Rule, now time.Time) bool {
	for _, rule := range today {
		g.Tighten(rule)
	}
	return g.Granted() && (!g.Overdue(now) || slices.ContainsFunc(g.Approvals, func(v approval.Vote) bool { return now.Sub(v.At) < grace }))
}
