package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/redact"
)

// lens restores values for the person at the terminal.
type lens struct {
	ledger runs.Ledger
	reveal bool
	// self is how a shell runs this program.
	self string
}

func (a *app) newLens(l runs.Ledger, reveal bool) (lens, error) {
	v := lens{l, reveal, a.self()}
	if reveal && !v.hasKey() {
		return v, fmt.Errorf("--reveal: %w", home.ErrNoDataKey)
	}
	return v, nil
}

func (l lens) hasKey() bool { return l.ledger.Home != nil && l.ledger.Home.Keys != nil }

func (l lens) audience() mask.Destination {
	if l.reveal {
		return mask.Revealing
	}
	return mask.Person
}

// restoreAll restores requests in place, opening a run's vault once for those that are adjacent.
func (l lens) restoreAll(ctx context.Context, requests []approval.Request) error {
	var r *runs.Restorer
	for i, q := range requests {
		if i == 0 || q.Run != requests[i-1].Run {
			r = l.ledger.Restorer(ctx, q.Run, l.audience()|mask.Files)
		}
		if requests[i] = r.Request(q); r.Err() != nil {
			return fmt.Errorf("run %s: %w", q.Run, r.Err())
		}
	}
	return nil
}

// card is a request as an approver sees it.
type card struct {
	approval.Request
	// masked says where a placeholder stands for a value that is not shown, and why.
	masked []string
	files  fileList
}

func (l lens) card(ctx context.Context, q approval.Request) (card, error) {
	audience := l.audience()
	r := l.ledger.Restorer(ctx, q.Run, audience)
	c := card{Request: r.Request(q)}
	c.files = l.files(r, q.Run, c.Subject+string(c.Args))
	if r.Err() != nil || !placeholder.In(c.Subject) && !placeholder.In(c.Args) {
		return c, r.Err()
	}
	// Outside text that only looks like a placeholder must not be flagged as one.
	r = l.ledger.Restorer(ctx, q.Run, audience&^mask.Literal)
	q = r.Request(q)
	if q.Tool == "" {
		c.masked = l.flags("the text", q.Subject)
	} else if args, err := jsonv.Decode(q.Args); err == nil {
		c.masked = l.flags("args", args)
	}
	return c, r.Err()
}

func (l lens) flags(path string, value any) (flags []string) {
	switch value := value.(type) {
	case string:
		for _, name := range slices.Compact(placeholder.All(value)) {
			if why := l.whyMasked(placeholder.Kind(name)); why != "" {
				flags = append(flags, fmt.Sprintf("%s in %s is %s", name, path, why))
			}
		}
	case []any:
		for i, item := range value {
			flags = append(flags, l.flags(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flags = slices.Concat(flags, l.flags("a key of "+path, key), l.flags(path+"."+key, value[key]))
		}
	}
	return flags
}

func (l lens) whyMasked(kind string) string {
	switch {
	case redact.IsSecret(kind):
		return "a secret, which is never shown"
	case !l.hasKey():
		return "a value that only the ledger and its data key can show"
	case kind == placeholder.Literal, kind == placeholder.File:
		return ""
	case kind == placeholder.NoLog, kind == placeholder.Hidden:
		return "a noLog value, which --reveal shows"
	}
	return "a masked value"
}

// request writes what is asked, in full, and who can answer.
func (p page) request(c card) {
	q := narrate.QuestionOf(c.Request)
	p.printf("%s %s %s\n", p.paint(bold+";"+yellow, q.Needed), escape.Line(c.Node), escape.Line(q.Does))
	if q.Subject != "" {
		p.quote(q.Subject)
	}
	if c.Tool != "" {
		p.quote(escape.JSON(c.Args))
	}
	if q.Hint != "" {
		p.printf("  %s\n", q.Hint)
	}
	for _, flag := range c.masked {
		p.printf("  %s %s.\n", p.paint(yellow, "Masked:"), escape.Line(flag))
	}
	p.files(c.files)
	if c.Replaces != "" {
		p.printf("  An approver edited these arguments, so approvals of the earlier ones do not count.\n")
	}
	p.printf("  %s\n", escape.Line(narrate.Needs(c.Request)))
	if e := c.Editable; e != nil && len(e.Args) > 0 {
		p.printf("  An approver may edit: %s.\n", escape.Line(strings.Join(e.Args, ", ")))
	}
	for _, r := range c.Refused {
		p.printf("  %s %s\n", p.paint(red, "Refused a signal"), escape.Line(narrate.Refusal(r)))
	}
	p.printf("  %s\n", p.paint(faint, "Request "+escape.Line(c.ID)))
}
