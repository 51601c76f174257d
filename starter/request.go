package main

import (
	"cmp"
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
	"github.com/paraph-go/paraph/redact"
)

// request writes what is asked, in full, and who can answer. It takes the request masked.
func (l lens) request(p page, asked approval.Request) (err error) {
	restorer := l.ledger.Restorer(l.ctx, asked.Run, l.audience())
	r := restorer.Request(asked)
	files, more := restorer.Files(r.Subject + string(r.Args))
	var masked []string
	if placeholder.In(r.Subject) || placeholder.In(r.Args) {
		masked, err = l.masked(asked)
	}
	if err := cmp.Or(restorer.Err(), err); err != nil {
		return err
	}

	q := narrate.QuestionOf(r)
	p.printf("%s %s %s\n", p.paint(bold+";"+yellow, q.Needed), escape.Line(r.Node), escape.Line(q.Does))
	if q.Subject != "" {
		p.quote(q.Subject)
	}
	if r.Tool != "" {
		p.quote(escape.JSON(r.Args))
	}
	if q.Hint != "" {
		p.printf("  %s\n", escape.Line(q.Hint))
	}
	for _, flag := range masked {
		p.printf("  %s %s.\n", p.paint(yellow, "Masked:"), escape.Line(flag))
	}
	l.files(p, asked.Run, files, more)
	if r.Replaces != "" {
		p.printf("  An approver edited these arguments, so approvals of the earlier ones do not count.\n")
	}
	if r.Said != "" {
		p.printf("  The agent said:\n")
		p.quote(r.Said)
	}
	for _, why := range narrate.Reasons(r) {
		p.printf("  %s %s\n", p.paint(bold, "Why:"), escape.Line(why))
	}
	p.printf("  %s\n", escape.Line(narrate.Needs(r)))
	if e := r.Editable; e != nil && len(e.Args) > 0 {
		p.printf("  An approver may edit: %s.\n", escape.Line(strings.Join(e.Args, ", ")))
	}
	for _, refusal := range r.Refused {
		p.printf("  %s %s\n", p.paint(red, "Refused a signal"), escape.Line(narrate.Refusal(refusal)))
	}
	p.printf("  %s\n", p.paint(faint, "Request "+escape.Line(r.ID)))
	return nil
}

// masked says where in a request a placeholder stands for a value that is not shown, and why.
func (l lens) masked(q approval.Request) (flags []string, err error) {
	// Outside text that only looks like a placeholder must not be flagged as one.
	r := l.ledger.Restorer(l.ctx, q.Run, l.audience()&^mask.Literal)
	if q = r.Request(q); q.Tool == "" {
		flags = l.flags("the text", q.Subject)
	} else if args, err := jsonv.Decode(q.Args); err == nil {
		flags = l.flags("args", args)
	}
	return flags, r.Err()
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
	case !l.ledger.CanRestore():
		return "a value that only the ledger and its data key can show"
	case kind == placeholder.Literal, kind == placeholder.File:
		return ""
	case kind == placeholder.NoLog, kind == placeholder.Hidden:
		return "a noLog value, which --reveal shows"
	}
	return "a masked value"
}
