package record

import (
	"cmp"
	"maps"
)

// Spent is the tokens of one model call. Cached is part of Input, and Reasoning of Output.
type Spent struct {
	Input     int `json:"inputTokens,omitempty"`
	Output    int `json:"outputTokens,omitempty"`
	Cached    int `json:"cachedTokens,omitempty"`
	Reasoning int `json:"reasoningTokens,omitempty"`
}

// Usage counts model calls and their tokens.
type Usage struct {
	Calls     int `json:"calls"`
	Input     int `json:"input"`
	Output    int `json:"output"`
	Cached    int `json:"cached,omitempty"`
	Reasoning int `json:"reasoning,omitempty"`
	// Models divides a node's usage by the names of the models that replied.
	Models map[string]Usage `json:"models,omitempty"`
}

// Plus adds the counts of another Usage, and leaves Models as it is.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Calls + v.Calls, u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.Reasoning + v.Reasoning, u.Models}
}

// With adds the reply to a call that has been counted.
func (u Usage) With(e ModelReplied) Usage {
	tokens := Usage{Input: e.Input, Output: e.Output, Cached: e.Cached, Reasoning: e.Reasoning}
	u = u.Plus(tokens)
	if name := cmp.Or(e.Model, e.Provider); name != "" {
		models := map[string]Usage{}
		maps.Copy(models, u.Models)
		tokens.Calls = 1
		models[name], u.Models = models[name].Plus(tokens), models
	}
	return u
}
