package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// ModelCall asks a model for its next reply. It carries only what is new; the
// rest of the conversation is in the earlier records with the same label.
type ModelCall struct {
	Command
	Model string `json:"model"`
	// Conversation is the number of the conversation's first call.
	Conversation int `json:"conversation"`
	// After is the digest of the conversation so far.
	After string `json:"after,omitempty"`
	// Turn counts the node's earlier model calls in this run.
	Turn int `json:"turn"`
	Said
	// Schema, like System and Tools, is given in the first call, and again with Anew.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Name is set on a conversation that outlasts the visit, and Anew where it passes to another model, system prompt, tools or schema.
	Name string `json:"name,omitempty"`
	Anew bool   `json:"anew,omitempty"`
}

// Said is the text that one call adds to a conversation.
type Said struct {
	System   string    `json:"system,omitempty"`
	Tools    []Tool    `json:"tools,omitempty"`
	Messages []Message `json:"messages"`
}

// Tool is a tool as a model is told of it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
}

// Message is the graph's word to the model or, with For, the result of a call.
type Message struct {
	For    string `json:"for,omitempty"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	// Attach holds the values of an agent's attach: files, lists of them, or null.
	Attach []json.RawMessage `json:"attach,omitempty"`
}

// ModelReplied answers a ModelCall.
type ModelReplied struct {
	Answer
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	// Fallback names the entry of the graph's models that was asked in place of the call's own.
	Fallback string `json:"fallback,omitempty"`
	// Saw replaces the call's text where the model was sent another.
	Saw   *Said       `json:"saw,omitempty"`
	Text  string      `json:"text,omitempty"`
	Calls []Requested `json:"calls,omitempty"`
	// Value is the answer as JSON when it fits the schema. Misfit says why it does not.
	Value  json.RawMessage `json:"value,omitempty"`
	Misfit string          `json:"misfit,omitempty"`
	// Lapse says what is wrong with a reply that has neither an answer nor a call.
	Lapse string `json:"lapse,omitempty"`
	// State is a placeholder for what the provider needs echoed back.
	State json.RawMessage `json:"state,omitempty"`
	Spent
}

// Continues reports whether the reply calls for another turn of its conversation.
func (e ModelReplied) Continues() bool { return len(e.Calls) > 0 || e.Misfit != "" || e.Lapse != "" }

// ModelWaiting says that an attempt at a model call failed, and that another will be made.
type ModelWaiting struct {
	Call int `json:"call"`
	// Model is the entry of the graph's models that failed, and Next the one to be asked after Wait.
	Model string        `json:"model"`
	Error string        `json:"error"`
	Next  string        `json:"next"`
	Wait  time.Duration `json:"waitNanos,omitempty"`
}

// ProviderScripted marks replies that came from a script and not from a model.
const ProviderScripted = "scripted"

// Requested is a tool call as a model asked for it.
type Requested struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Invalid says why the call cannot be made.
	Invalid string `json:"invalid,omitempty"`
}

// ModelAbandon tells the driver that a model call's reply is no longer wanted.
type ModelAbandon struct {
	Call int `json:"call"`
}

// Fold extends the digest of a conversation by the contents of one record.
func Fold(digest string, content []byte) string {
	h := sha256.New()
	h.Write([]byte("paraph-conversation/1\n" + digest + "\n"))
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}
