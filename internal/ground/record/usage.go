package record

import (
	"cmp"
	"maps"
	"math"
)

// Spent is the tokens of one model call. Cached is part of Input, and Reasoning of Output.
type Spent struct {
	Input     int `json:"inputTokens,omitempty"`
	Output    int `json:"outputTokens,omitempty"`
	Cached    int `json:"cachedTokens,omitempty"`
	Reasoning int `json:"reasoningTokens,omitempty"`
	// Cost is by the model's price at the time, if it had one.
	Cost float64 `json:"cost,omitempty"`
}

// AddCost adds to nine decimal places, so that a sum reads as people would write it.
func AddCost(a, b float64) float64 { return math.Round(float64(a+b)*1e9) / 1e9 }

// Usage counts model calls and their tokens.
type Usage struct {
	Calls     int     `json:"calls"`
	Input     int     `json:"input"`
	Output    int     `json:"output"`
	Cached    int     `json:"cached,omitempty"`
	Reasoning int     `json:"reasoning,omitempty"`
	Cost      float64 `json:"cost,omitempty"`
	// Models divides a node's usage by the names of the models that replied.
	Models map[string]Usage `json:"models,omitempty"`
}

// Plus adds the counts of another Usage, and leaves Models as it is.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Calls + v.Calls, u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.Reasoning + v.Reasoning, AddCost(u.Cost, v.Cost), u.Models}
}

// With adds the reply to a call that has been counted.
func (u Usage) With(e ModelReplied) Usage {
	tokens := Usage{Input: e.Input, Output: e.Output, Cached: e.Cached, Reasoning: e.Reasoning, Cost: e.Cost}
	u = u.Plus(tokens)
	if name := cmp.Or(e.Model, e.Provider); name != "" {
		models := map[string]Usage{}
		maps.Copy(models, u.Models)
		tokens.Calls = 1
		models[name], u.Models = models[name].Plus(tokens), models
	}
	return u
}
