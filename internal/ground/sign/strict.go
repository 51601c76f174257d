package sign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", approval.ErrMalformed, fmt.Errorf(format, args...))
}

func notAllowed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", approval.ErrNotAllowed, fmt.Errorf(format, args...))
}

// strict reads a JSON object that has only one reading: a signer and a reader might take "By", or a
// second "decision", differently. After a fault it still fills in what it can, so that a bad
// signal yields its nonce. No message quotes the input.
func strict[T any](what string, raw []byte, keys string) (object T, err error) {
	raw = bytes.TrimSpace(raw)
	switch text, _ := jsonv.AsString(raw); {
	case !utf8.Valid(raw) || !json.Valid(raw):
		return object, malformed("%s is not valid JSON; check its quotes", what)
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		return object, malformed("%s is a JSON string that holds an object; send the object itself, without the outer quotes", what)
	case jsonv.Type(raw) != "object":
		return object, malformed("%s must be a JSON object, not a JSON %s", what, jsonv.Type(raw))
	}
	options := jsonv2.JoinOptions(jsonv2.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	err = jsonv2.Unmarshal(raw, &object, options)
	twice, repeats := errors.AsType[*jsontext.SyntacticError](err)
	if repeats && twice.JSONPointer.Parent() != "" {
		// Inside arguments or a result the last key counts, as in any value of a run.
		err, repeats = jsonv2.Unmarshal(raw, &object, options, jsontext.AllowDuplicateNames(true)), false
		seen := map[string]bool{}
		for key := range jsonv.Parts(string(raw)) {
			if seen[key] && err == nil {
				return object, malformed("%s has %q twice", what, key)
			}
			seen[key] = true
		}
	}
	if err == nil {
		return object, nil
	}
	_ = json.Unmarshal(raw, &object) // the fault is known
	switch wrong, ok := errors.AsType[*jsonv2.SemanticError](err); {
	case repeats:
		return object, malformed("%s has %q twice", what, twice.JSONPointer.LastToken())
	case !ok || errors.Is(err, jsonv2.ErrUnknownName):
		return object, malformed("%s has an unknown key; its keys are %s", what, keys)
	case wrong.GoType.Kind() == reflect.Bool:
		return object, malformed("%q in %s must be true or false", wrong.JSONPointer.LastToken(), what)
	default:
		return object, malformed("%q in %s must be a string", wrong.JSONPointer.LastToken(), what)
	}
}
