package graph

import (
	"regexp"
	"slices"
	"strings"
)

// effortPattern is loose because each server has its own words, and adds more.
var effortPattern = regexp.MustCompile(`^[a-z]+$`)

func (v *validator) model(at keyPath, name string, m Model) {
	if !graphNamePattern.MatchString(name) {
		v.fail(at, "a model's name starts with a letter or digit, and has at most 64 letters, digits, _, - and .")
	}
	switch m.Provider {
	case "openai", "anthropic":
		v.given(at, "model", m.Model)
	case "scripted":
		v.given(at, "script", m.Script)
	default:
		v.given(at, "provider", m.Provider)
	}
	for key, value := range map[string]string{"model": m.Model, "baseURL": m.BaseURL, "apiKey": m.APIKey, "script": m.Script} {
		v.fixed(at.key(key), value)
	}
	v.notNegative(at.key("maxTokens"), int64(m.MaxTokens))
	v.notNegative(at.key("thinking"), int64(m.Thinking))
	v.fromZero(at.key("temperature"), m.Temperature)
	if p := m.Price; p != nil {
		for key, price := range map[string]*float64{"input": &p.Input, "output": &p.Output, "cached": p.Cached} {
			v.fromZero(at.key("price", key), price)
		}
	} else if append(slices.Clip(v.outer), v.def)[0].Limits.Cost > 0 {
		v.lacks(at, "limits.cost cannot count a model with no price; add price: {input, output}, each for a million tokens")
	}
	if m.Effort != "" && !effortPattern.MatchString(m.Effort) {
		v.fail(at.key("effort"), "must be one lower-case word, such as low, medium or high")
	}
	if m.API != "" && m.Provider != "openai" {
		v.fail(at.key("api"), "only goes with the provider openai")
	} else if m.API != "" {
		v.oneOf(at.key("api"), "API", m.API, []string{"responses", "chat"})
	}
	v.headers(at.key("headers"), m.Headers, v.fixed)
	if m.Fallback != "" && v.oneOf(at.key("fallback"), "model", m.Fallback, sortedNames(v.def.Models)) {
		v.fallbacks(at.key("fallback"), name)
	}
}

// fallbacks refuses a chain of fallbacks that comes back to the model it starts from.
func (v *validator) fallbacks(at keyPath, name string) {
	var chain []string
	next := name
	for ; next != "" && !slices.Contains(chain, next); next = v.def.Models[next].Fallback {
		chain = append(chain, next)
	}
	if next == name {
		v.fail(at, "leads back to this model (%s, %s); end the chain at a model with no fallback", strings.Join(chain, ", "), name)
	}
}

func (v *validator) fromZero(at keyPath, n *float64) {
	if n != nil && !(*n >= 0 && *n <= 1e12) {
		v.fail(at, "must be a number from 0 up")
	}
}
