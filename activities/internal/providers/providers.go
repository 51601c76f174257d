// Package providers turns a graph's model into one of the built-in providers.
package providers

import (
	"fmt"

	"github.com/paraph-go/paraph/activities/internal/anthropic"
	"github.com/paraph-go/paraph/activities/internal/openai"
	"github.com/paraph-go/paraph/activities/internal/scripted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// New returns the provider for m, whose paths start from dir. It contacts nothing and
// providers share their connections, so it may be called for every model call. Its
// error is a permanent *model.Error.
func New(m graph.Model, dir string) (model.Provider, error) {
	p, err := build(m, dir)
	if err != nil {
		return nil, &model.Error{Message: err.Error()}
	}
	return p, nil
}

func build(m graph.Model, dir string) (model.Provider, error) {
	switch m.Provider {
	case catalog.OpenAI:
		return openai.New(m)
	case catalog.Anthropic:
		return anthropic.New(m)
	case record.ProviderScripted:
		s, err := catalog.LoadScript(m, dir)
		return scripted.Provider(s), err
	}
	return nil, fmt.Errorf("unknown provider %q: use openai, anthropic or scripted, or register your own on the worker", m.Provider)
}
