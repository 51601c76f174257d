package tool

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// End is how a call ended.
type End int

const (
	// Unknown means that the tool may or may not have acted. It is the zero value, as it assumes nothing.
	Unknown End = iota
	// NotSent means that certainly nothing reached the tool.
	NotSent
	// Answered means that the tool said what became of the call, perhaps that it failed.
	Answered
)

// Outcome is what a transport knows of one try at a call. Status and Cause are for people to read, never for code.
type Outcome struct {
	End End
	// Cause says why a call was not answered.
	Cause string

	// Value is the answer: JSON as it came, text as a JSON string, or a file.
	// An Unknown outcome has one, and is Failed, if the tool answered with an error that settles nothing.
	Value  json.RawMessage
	Failed bool
	// Lost marks a failure to take in the result of a call that succeeded. Value says so.
	Lost bool
	// Declined marks an answer that says that nothing was done: a 4xx.
	Declined bool
	// Status is the transport's verdict, such as "HTTP 404" or "exit status 3".
	Status string

	// Again means that another try may end otherwise. Whether one is safe is the caller's to judge.
	Again bool
	// Wait is how long the tool asked to be left alone before that try, or 0 if it did not ask.
	Wait time.Duration
	// ReadOnly means that the call, by its protocol, asked for no change.
	ReadOnly bool
}

func notSent(err error) Outcome {
	return Outcome{End: NotSent, Cause: fmt.Sprintf("%v: %v", ErrNotSent, err), Again: true}
}

func unknown(format string, args ...any) Outcome {
	return Outcome{End: Unknown, Cause: fmt.Sprintf(format, args...), Again: true}
}

func answered(status string, value json.RawMessage, failed bool) Outcome {
	return Outcome{End: Answered, Status: status, Value: value, Failed: failed}
}

// Dropped begins the value of an answer whose content cannot be passed on.
const Dropped = "the call was made, but its result was dropped: "

// dropped is an answer whose content cannot be passed on. It says that the call was made, lest anyone repeat it.
func dropped(status, why string, failed bool) Outcome {
	o := answered(status, jsonv.Encode(Dropped+why), true)
	o.Lost = !failed
	return o
}

func tooLarge(status string, failed bool) Outcome {
	return dropped(status, fmt.Sprintf("it is larger than the limit of %d MiB", MaxResult>>20), failed)
}

func valueOf(text string) json.RawMessage {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if value, err := jsonv.Canonical([]byte(text)); err == nil {
		return value
	}
	return jsonv.Encode(text)
}
