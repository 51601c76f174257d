// Package tool makes one call to an HTTP endpoint, a program or an MCP server.
//
// Every call ends in an Outcome, whose End says whether it was not sent, was answered, or is unknown.
// Nothing here sends a call twice unless the call is idempotent.
package tool

import "encoding/json"

// MaxResult is the size in bytes of the largest result. A larger one is dropped.
const MaxResult = 16 << 20

// Call is one use of a tool.
type Call struct {
	// Args is a JSON object with real values.
	Args json.RawMessage
	// Key is the same for every attempt at this call, and for no other call.
	Key        string
	Idempotent bool
	// Dir is where programs run and relative paths start.
	Dir string
	// File asks for a successful result as a file with the bytes that came, even if they are text.
	File bool
	// ForModel asks for all that an MCP result says, where a graph gets only its structured content.
	ForModel bool
}

func (c Call) args() json.RawMessage {
	if len(c.Args) == 0 {
		return json.RawMessage("{}")
	}
	return c.Args
}
