package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// CheckBindings reports everything that this worker lacks for def and its subgraphs, one
// fault a line: variables, API keys, scripts and programs. It contacts nothing.
func CheckBindings(def *graph.Definition) error {
	var errs []error
	for scope, inner := range def.Graphs() {
		def, dir, place := inner, cmp.Or(inner.Dir, def.Dir), ""
		for node := range strings.FieldsFuncSeq(scope, func(r rune) bool { return r == '/' }) {
			place += "node " + node + ": "
		}
		said := map[string]bool{}
		faulty := map[string]bool{}
		report := func(owner string, err error) {
			if err == nil || said[owner+err.Error()] {
				return
			}
			said[owner+err.Error()], faulty[owner] = true, true
			errs = append(errs, fmt.Errorf("%s%s: %w", place, owner, err))
		}
		for _, f := range bindingFields(def) {
			texts, _ := f.literals()
			for _, name := range unset(strings.Join(texts, " ")) {
				report(f.owner, errUnset(name))
			}
			report(f.owner, checkField(f, dir))
		}
		for _, name := range sorted(def.Models) {
			if owner := "model " + name; !faulty[owner] {
				report(owner, checkModel(def.Models[name], dir))
			}
		}
	}
	return errors.Join(errs...)
}

// checkField checks what is known before any call gives arguments.
func checkField(f field, dir string) error {
	texts, whole := f.literals()
	if len(texts) == 0 || !strings.HasPrefix(f.text, texts[0]) || len(unset(texts[0])) > 0 {
		return nil
	}
	start, err := Expand(texts[0])
	if err != nil {
		return err
	}
	switch {
	case f.role == program && whole:
		if _, err := Program(start, dir); err != nil {
			return fmt.Errorf("cannot run %s: %w", f.text, err)
		}
	case f.role == address && (whole || !strings.Contains(start, "://")):
		if _, err := ParseURL(start); err != nil {
			return fmt.Errorf("url: %w", err)
		}
	}
	return nil
}

func checkModel(m graph.Model, dir string) (err error) {
	switch m.Provider {
	case OpenAI, Anthropic:
		_, err = ResolveModel(m)
	case record.ProviderScripted:
		_, err = LoadScript(m, dir)
	}
	return err
}
