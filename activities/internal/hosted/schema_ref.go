package hosted

import (
	"fmt"
	"slices"
	"strings"

	drafts "github.com/paraph-go/paraph/internal/ground/schema"
)

// References are written out in place, since local servers ignore them. That can grow
// without bound, so it stops after so many schemas: soon where a reference will do instead.
const (
	inlineSome = 300
	inlineAll  = 3000
)

// rewriter holds what the rewriting of one schema knows of its references.
type rewriter struct {
	root  any
	plain bool
	// open are the references being written out, and inlined counts the schemas that came of them.
	open    []string
	inlined int
	// defs holds the targets of the references that remain, under the names in named.
	defs  schema
	named map[string]string
}

func (r *rewriter) spend() {
	if len(r.open) > 1 {
		r.inlined++
	}
}

func (r *rewriter) follow(pointer string, top bool) schema {
	target, _ := drafts.Follow(r.root, pointer).(schema)
	limit := inlineSome
	if top || r.plain {
		limit = inlineAll
	}
	switch {
	case target == nil || pointer != "#" && !strings.HasPrefix(pointer, "#/"):
		return schema{}
	case !slices.Contains(r.open, pointer) && r.inlined < limit:
		r.open = append(r.open, pointer)
		defer func() { r.open = r.open[:len(r.open)-1] }()
		return r.rewrite(target, top)
	case r.plain || top:
		return r.rewrite(schema{"type": target["type"], "description": target["description"]}, top)
	}
	if r.named[pointer] == "" {
		name := fmt.Sprint("def", len(r.named))
		r.named[pointer] = name
		r.defs[name] = r.rewrite(target, false)
	}
	return schema{"$ref": "#/$defs/" + r.named[pointer]}
}
