package witness

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// Check holds a call against its tool's schema and policy, and returns the arguments that
// the tool is to get. A call that can never be made has Refused set.
func (w Witness) Check(ctx context.Context, cmd record.ToolCall, input json.RawMessage, today Terms) (v record.Verdict, args json.RawMessage, err error) {
	if args, err = w.prepare(ctx, cmd, input, today.Reveal); err != nil {
		refused, err := w.Failure(ctx, err)
		if refused != nil {
			v.Refused = refused.Message
		}
		return v, nil, err
	}
	v, err = w.Weigh(ctx, cmd, today)
	return v, args, err
}

// prepare checks a call's real arguments, and restores as much of them as the tool may see.
func (w Witness) prepare(ctx context.Context, cmd record.ToolCall, input json.RawMessage, reveal []string) (json.RawMessage, error) {
	holds, err := w.Inspect(ctx, cmd.Args)
	if err != nil {
		return nil, err
	}
	to := mask.Tool(reveal, cmd.FromModel)
	if len(holds.Secrets) > 0 && cmd.FromModel && !to.Gets(mask.Secrets) {
		return nil, record.Failf("the arguments hold a masked value of kind %s, and only a tool with reveal: [secrets] takes one from a model", strings.Join(holds.Secrets, ", "))
	}
	args, err := mask.Out(ctx, w.Boundary, cmd.Args, mask.Worker)
	if err != nil {
		return nil, err
	}
	if jsonv.Type(args) != "object" {
		return nil, record.Failf("the arguments must be an object")
	}
	misfit := schema.Check(input, args)
	if misfit != nil && file.In(args) {
		// Many tools take a file as one string.
		if flat, err := mask.Out(ctx, w.Boundary, cmd.Args, mask.Worker|mask.FilesAsText); err != nil {
			return nil, err
		} else if schema.Check(input, flat) == nil {
			misfit, to = nil, to|mask.FilesAsText
		}
	}
	if misfit != nil {
		// The message names keys, so it is kept back if any of those is noLog.
		shown, err := mask.Out(ctx, w.Boundary, cmd.Args, mask.Personal|mask.Secrets|mask.Literal|mask.Files)
		if err != nil {
			return nil, err
		}
		if !maps.Equal(jsonv.Keys(shown), jsonv.Keys(args)) {
			return nil, record.Failf("the arguments do not fit the tool's schema")
		}
		return nil, record.Failf("the arguments do not fit the tool's schema: %v", misfit)
	}
	if to != mask.Worker {
		args, err = mask.Out(ctx, w.Boundary, cmd.Args, to)
	}
	if err == nil && jsonv.Type(args) != "object" {
		return nil, record.Failf("the arguments are masked as a whole, and the tool's reveal keeps them from it")
	}
	return args, err
}
