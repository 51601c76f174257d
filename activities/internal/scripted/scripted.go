// Package scripted is a model that plays fixed replies, for demos and tests.
package scripted

import (
	"context"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Provider plays a script. It keeps no count of its own:
// Request.Turn picks the reply, so a retry or another worker gets the same one.
type Provider catalog.Script

// Complete gives the reply of a node's turn.
func (p Provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	replies, ok := p[req.Node]
	if !ok {
		replies = p[req.Node[strings.LastIndex(req.Node, "/")+1:]]
	}
	if req.Turn < 0 || req.Turn >= len(replies) {
		return model.Reply{}, &model.Error{Message: fmt.Sprintf(
			"the script has run out: node %s needs reply %d and has %d; add one to the script", req.Node, req.Turn+1, len(replies))}
	}
	reply := model.Reply{Text: replies[req.Turn].Text, Model: record.ProviderScripted}
	for i, call := range replies[req.Turn].Calls {
		reply.Calls = append(reply.Calls, model.Call{ID: fmt.Sprintf("call_%d_%d", req.Turn, i), Name: call.Tool, Args: call.Args})
	}
	return reply, nil
}
