package graph

import (
	"slices"
	"strings"

	"github.com/paraph-go/paraph/redact"
)

// masking tries each option alone, so that every mistake has its own place.
func (v *validator) masking(at keyPath, r Redact) {
	try := func(at keyPath, o redact.Options) {
		if _, err := redact.NewScanner(o); err != nil {
			// The message starts with a place of its own.
			_, cause, _ := strings.Cut(err.Error(), ": ")
			v.fail(at, "%s", cause)
		}
	}
	for i, kind := range r.Personal {
		try(at.key("personal").index(i), redact.Options{Personal: []string{kind}})
	}
	for kind, pattern := range r.Patterns {
		try(at.key("patterns", kind), redact.Options{Patterns: map[string]string{kind: pattern}})
	}
	for i, pattern := range r.Allow {
		try(at.key("allow").index(i), redact.Options{Allow: []string{pattern}})
	}
	if r.Files != "" && r.Files != SendFiles {
		v.fail(at.key("files"), "can only be send; leave it out to keep files from models")
	}
}

func (d *Definition) sendsFiles() bool { return d.Redact.Files == SendFiles }

// innerMasking refuses an inner graph that asks for masking it would not get:
// a run has one boundary, set by its outermost graph.
func (v *validator) innerMasking(at keyPath, inner *Definition) {
	if inner.sendsFiles() && !v.def.sendsFiles() {
		v.fail(at, "graph %s sends files to models, but only the outer graph's redact applies; add files: send to it here", inner.Name)
	}
	outer := v.def.Redact
	if outer.Personal == nil {
		outer.Personal = redact.Defaults()
	}
	for _, kind := range inner.Redact.Personal {
		if !slices.ContainsFunc(outer.Personal, func(k string) bool { return strings.EqualFold(k, kind) }) {
			v.fail(at, "graph %s masks %s, but only the outer graph's redact applies; add it to redact.personal here", inner.Name, kind)
		}
	}
	for kind, pattern := range inner.Redact.Patterns {
		if outer.Patterns[kind] != pattern {
			v.fail(at, "graph %s masks %s, but only the outer graph's redact applies; copy it to redact.patterns here", inner.Name, kind)
		}
	}
}
