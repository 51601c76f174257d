package graph

import "math"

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
	if t := m.Temperature; t != nil && (*t < 0 || math.IsNaN(*t) || math.IsInf(*t, 0)) {
		v.fail(at.key("temperature"), "must be a number from 0 up")
	}
}
