package graph

import (
	"encoding/json"

	"github.com/paraph-go/paraph/approval"
)

// End is the route target that finishes a graph.
const End = "end"

// Definition is a graph as a file or a Builder states it. Its JSON form is the
// file format, and is what a run pins in its first record.
type Definition struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Channels    map[string]Channel `json:"channels,omitempty"`
	Models      map[string]Model   `json:"models,omitempty"`
	Tools       map[string]Tool    `json:"tools,omitempty"`
	MCP         map[string]MCP     `json:"mcp,omitempty"`
	Limits      Limits             `json:"limits,omitzero"`
	Redact      Redact             `json:"redact,omitzero"`
	Start       string             `json:"start"`
	Nodes       map[string]Node    `json:"nodes"`

	// Dir is the folder that relative paths start from. It is never recorded.
	Dir string `json:"-"`
}

// Channel is one named piece of a run's state.
type Channel struct {
	Type        Type            `json:"type"`
	Description string          `json:"description,omitempty"`
	Required    bool            `json:"required,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Reducer     Reducer         `json:"reducer,omitempty"`
	NoLog       bool            `json:"noLog,omitempty"`
}

// Type is the JSON type of a channel.
type Type string

// The channel types.
const (
	String  Type = "string"
	Number  Type = "number"
	Integer Type = "integer"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
	Any     Type = "any"
	// File holds {name, type, base64}, and null until it is set.
	File Type = "file"
)

// Reducer says how a write combines with a channel's value. Empty means Replace.
type Reducer string

// The reducers.
const (
	Replace Reducer = "replace"
	Append  Reducer = "append" // adds an array's elements, or any other value as one element
	Merge   Reducer = "merge"  // sets the written object's keys
)

// Model binds a name to a provider's model.
type Model struct {
	Provider    string   `json:"provider"`
	Model       string   `json:"model,omitempty"`
	BaseURL     string   `json:"baseURL,omitempty"`
	APIKey      string   `json:"apiKey,omitempty"`
	Script      string   `json:"script,omitempty"`
	MaxTokens   int      `json:"maxTokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	// Thinking is a token budget for extended thinking, for providers that take one.
	Thinking int `json:"thinking,omitempty"`
	// Effort is how hard the model reasons, in its provider's word, such as "low" or "high".
	Effort string `json:"effort,omitempty"`
	// API is "responses" or "chat", for openai. Empty means responses at OpenAI's own address, and chat anywhere else.
	API     string            `json:"api,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Fallback names the model that takes over when this one is unavailable.
	Fallback string `json:"fallback,omitempty"`
	Price    *Price `json:"price,omitempty"`
}

// Price is what a million tokens cost, in any one currency. Cached input costs as much as other input, unless Cached says less.
type Price struct {
	Input  float64  `json:"input"`
	Output float64  `json:"output"`
	Cached *float64 `json:"cached,omitempty"`
}

// Tool is an action, bound to exactly one of HTTP, Exec and Func.
type Tool struct {
	Description string            `json:"description,omitempty"`
	Input       json.RawMessage   `json:"input,omitempty"`
	HTTP        *HTTP             `json:"http,omitempty"`
	Exec        []string          `json:"exec,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Func        string            `json:"func,omitempty"`
	Policy
}

// Policy governs the calls of a tool. The zero value asks a person every time,
// never repeats a call, and keeps secrets that a model names from the tool.
type Policy struct {
	Approval Approval `json:"approval,omitzero"`
	// Subject is a template over args and run, which words a request for the call.
	Subject    string   `json:"subject,omitempty"`
	Idempotent bool     `json:"idempotent,omitempty"`
	Timeout    Duration `json:"timeout,omitempty"`
	// Reveal lists what the tool gets unmasked: "personal", "secrets". Nil means personal.
	Reveal []string `json:"reveal,omitzero"`
	// Editable is what an approver may change. Nil means all of an agent's call, and nothing of a tool node's.
	Editable *Editable `json:"editable,omitempty"`
}

// Editable is all of a call's arguments, or those listed. A file writes it as true, false or the list.
type Editable = approval.Editable

// HTTP binds a tool to a request.
type HTTP struct {
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    json.RawMessage   `json:"body,omitempty"`
	// Query is a template for the URL's query parameters.
	Query json.RawMessage `json:"query,omitempty"`
}

// MCP is a Model Context Protocol server, reached by Command or by URL. Nodes
// name all its tools by the server's name, or one of them as SERVER.TOOL.
type MCP struct {
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Shared lets all runs use one connection, and so see each other's state in the server.
	Shared bool `json:"shared,omitempty"`
	// Tools holds the policy of single tools. Any other has the zero Policy.
	Tools map[string]Policy `json:"tools,omitempty"`
}

// Limits bounds a run. Zero means 1,000 steps, and any number of tokens at any cost.
type Limits struct {
	Steps  int `json:"steps,omitempty"`
	Tokens int `json:"tokens,omitempty"`
	// Cost is in the currency of the models' prices.
	Cost float64 `json:"cost,omitempty"`
}

// Redact tunes what a run masks. Secrets are masked whatever it says.
type Redact struct {
	// Personal lists the kinds of personal data to mask. Nil means the default kinds.
	Personal []string          `json:"personal,omitzero"`
	Patterns map[string]string `json:"patterns,omitempty"`
	Allow    []string          `json:"allow,omitempty"`
	// Files is SendFiles to let models see pictures and PDFs, which masking cannot look inside.
	Files string `json:"files,omitempty"`
}

// SendFiles is the one value of Redact.Files.
const SendFiles = "send"
