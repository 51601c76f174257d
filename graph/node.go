package graph

import "encoding/json"

// Node is one step. Exactly one of the fields from Agent to Serve says what it does.
type Node struct {
	Agent    *Agent                     `json:"agent,omitempty"`
	Tool     *ToolCall                  `json:"tool,omitempty"`
	Gate     *Gate                      `json:"gate,omitempty"`
	Set      map[string]json.RawMessage `json:"set,omitempty"`
	Func     string                     `json:"func,omitempty"`
	Reject   string                     `json:"reject,omitempty"`
	Parallel []string                   `json:"parallel,omitempty"`
	Each     *Each                      `json:"each,omitempty"`
	Graph    *Subgraph                  `json:"graph,omitempty"`
	Ask      *Ask                       `json:"ask,omitempty"`
	// Wait is how long the node does nothing.
	Wait  Duration `json:"wait,omitempty"`
	Serve *Serve   `json:"serve,omitempty"`

	Next Routes `json:"next,omitempty"`
	// Retry is how often a failed call is made again, where that is safe. Zero leaves
	// it to the run, which waits for a model. NoRetry is what a file writes as 0.
	Retry int `json:"retry,omitempty"`
	// Timeout bounds each attempt at each call that the node makes.
	Timeout Duration `json:"timeout,omitempty"`
	// OnError runs in place of failing, and can read the cause as the variable error.
	OnError string `json:"onError,omitempty"`
}

// NoRetry is the Retry that allows a model one attempt.
const NoRetry = -1

// Routes are tried in order. A file may write a single route as a node's name.
type Routes []Route

// Route leads to a node, or to End, if When holds or is empty.
type Route struct {
	When string `json:"when,omitempty"`
	To   string `json:"to"`
}

// Agent lets a model call tools until it answers.
type Agent struct {
	// Model names an entry of Definition.Models. Empty means "default".
	Model  string   `json:"model,omitempty"`
	System string   `json:"system,omitempty"`
	Prompt string   `json:"prompt"`
	Tools  []string `json:"tools,omitempty"`
	Output string   `json:"output,omitempty"`
	// Conversation names one that the graph's agents carry on. Empty means a new one for each visit.
	Conversation string `json:"conversation,omitempty"`
	// Attach names the channels whose files go to the model with the prompt.
	Attach []string `json:"attach,omitempty"`
	// MaxTurns bounds the model calls of one visit. Zero means 25.
	MaxTurns int `json:"maxTurns,omitempty"`
	// Schema is a JSON Schema that the answer must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// ToolCall calls one tool with arguments that the graph supplies.
type ToolCall struct {
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Output   string          `json:"output,omitempty"`
	OnReject string          `json:"onReject,omitempty"`
	OnExpire string          `json:"onExpire,omitempty"`
}

// Gate waits for people to allow the run to go on.
type Gate struct {
	Subject  string      `json:"subject"`
	Role     string      `json:"role,omitempty"`
	Quorum   int         `json:"quorum,omitempty"`
	Expires  Duration    `json:"expires,omitempty"`
	Escalate *Escalation `json:"escalate,omitempty"`
	OnReject string      `json:"onReject,omitempty"`
	OnExpire string      `json:"onExpire,omitempty"`
	// Output names a channel that gets {decision, by, reason}.
	Output string `json:"output,omitempty"`
}

// Ask puts a question to whoever started the run, or to a role.
type Ask struct {
	Prompt string `json:"prompt"`
	Output string `json:"output,omitempty"`
	// Schema is a JSON Schema that the answer must fit.
	Schema   json.RawMessage `json:"schema,omitempty"`
	Role     string          `json:"role,omitempty"`
	Expires  Duration        `json:"expires,omitempty"`
	OnExpire string          `json:"onExpire,omitempty"`
}

// Serve offers tools to an agent that is someone else's program, until that leaves.
type Serve struct {
	Tools []string `json:"tools"`
	// Hold is how long a call is kept waiting before the agent is told to ask again. Zero means 50 seconds.
	Hold Duration `json:"hold,omitempty"`
	// Idle is how long the node waits for an agent that says nothing. Zero means an hour.
	Idle Duration `json:"idle,omitempty"`
}

// Each runs Node for every element of In, which it reads as the variable item.
type Each struct {
	// In is an expression, bare or as one {{ … }}.
	In     string `json:"in"`
	Node   string `json:"node"`
	Output string `json:"output,omitempty"`
	// Limit is how many elements run at once. Zero means 8.
	Limit int `json:"limit,omitempty"`
}

// Subgraph runs another graph as part of the same run and chain.
type Subgraph struct {
	File string `json:"file,omitempty"`
	// Definition is the graph itself. Loading a file fills it from File.
	Definition *Definition `json:"definition,omitempty"`
	// Input maps the inner graph's channels to templates over the outer graph's.
	Input map[string]json.RawMessage `json:"input,omitempty"`
	// Output names a channel that gets the inner graph's channels as one object.
	Output string `json:"output,omitempty"`
}

// kinds lists every kind of node by its key, and says which of them n has.
func (n Node) kinds() []choice {
	return []choice{
		{"agent", n.Agent != nil}, {"tool", n.Tool != nil}, {"gate", n.Gate != nil},
		{"set", n.Set != nil}, {"func", n.Func != ""}, {"reject", n.Reject != ""},
		{"parallel", n.Parallel != nil}, {"each", n.Each != nil}, {"graph", n.Graph != nil},
		{"ask", n.Ask != nil}, {"wait", n.Wait != 0}, {"serve", n.Serve != nil},
	}
}

// Kind is the key that says what the node does, such as "agent".
func (n Node) Kind() string {
	for _, kind := range n.kinds() {
		if kind.given {
			return kind.key
		}
	}
	return "set" // an empty one, which JSON leaves out
}

// Inner returns the graph that the node runs, or nil if there is none or it is not loaded.
func (n Node) Inner() *Definition {
	if n.Graph == nil {
		return nil
	}
	return n.Graph.Definition
}

// Tools names the tools that the node calls or offers.
func (n Node) Tools() []string {
	switch {
	case n.Tool != nil:
		return []string{n.Tool.Name}
	case n.Agent != nil:
		return n.Agent.Tools
	case n.Serve != nil:
		return n.Serve.Tools
	}
	return nil
}

// Approval is who may answer, in the form of a rule.
func (a Ask) Approval() Approval { return Approval{Role: a.Role, Expires: a.Expires} }

// Approval is the gate's rule, in the form that a tool has it.
func (g Gate) Approval() Approval {
	return Approval{Role: g.Role, Quorum: g.Quorum, Expires: g.Expires, Escalate: g.Escalate}
}
