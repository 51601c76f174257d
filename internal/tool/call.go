// Package tool makes one call to an HTTP endpoint, a program or an MCP server.
//
// Every call ends in one of three ways, and callers rely on the difference:
//
//   - a Result: the tool answered, perhaps that it failed;
//   - an error that wraps ErrNotSent: certainly nothing reached the tool;
//   - any other error: the tool may or may not have acted.
//
// Nothing here sends a call twice unless the call is idempotent.
package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/jsonv"
)

// MaxResult is the size in bytes of the largest result. A larger one becomes a failed Result.
const MaxResult = 16 << 20

// ErrNotSent marks a failure that certainly had no effect.
var ErrNotSent = errors.New("the call was not sent")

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
}

// Result is a tool's answer.
type Result struct {
	// Value is the answer if that is JSON, and otherwise its text as a JSON string.
	Value  json.RawMessage
	Failed bool
	// Status is the transport's verdict, such as "HTTP 404" or "exit status 3".
	Status string
}

func (c Call) args() json.RawMessage {
	if len(c.Args) == 0 {
		return json.RawMessage("{}")
	}
	return c.Args
}

func notSent(err error) error { return fmt.Errorf("%w: %w", ErrNotSent, err) }

func valueOf(text string) json.RawMessage {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if value, err := jsonv.Canonical([]byte(text)); err == nil {
		return value
	}
	return jsonv.Encode(text)
}

// tooLarge says that the call was made, lest a model take the failure as a reason to repeat it.
func tooLarge(status string) Result {
	text := fmt.Sprintf("the call was made, but its result was dropped: it is larger than the limit of %d MiB", MaxResult>>20)
	return Result{Value: jsonv.Encode(text), Failed: true, Status: status}
}
