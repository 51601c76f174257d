package paraph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// A tool or function wraps one of these in its error to say what became of its effect.
var (
	// ErrUnknownOutcome means that the effect may or may not have happened. A
	// person is asked which, as after a panic, a time-out or a crash.
	ErrUnknownOutcome = tool.ErrUnknownOutcome
	// ErrNotSent means that nothing happened, so a node's retry may call again.
	ErrNotSent = tool.ErrNotSent
)

// CallKey returns, inside a tool or function, a key that is the same for every
// attempt at that call and for no other. Pass it on as an idempotency key.
func CallKey(ctx context.Context) string { return tool.Key(ctx) }

// Tool is an action written in Go. A graph binds it with func, and sets its
// approval policy. Most are made with [NewTool].
type Tool struct {
	// Description and Input, a JSON Schema, apply where the graph gives none.
	Description string
	Input       json.RawMessage
	// Call gets arguments that fit the schema, and returns a JSON value. Its
	// error is a failed result, which an agent sees, masked.
	Call func(ctx context.Context, args json.RawMessage) (json.RawMessage, error)
}

// NewTool makes a tool whose schema comes from the struct In. Fields go by their
// json tags, are required unless omitempty or omitzero, and are described to the
// model by a jsonschema tag. Numbers keep their digits: int64, json.Number and
// *big.Int get them exactly, and an any holds a json.Number.
//
// NewTool panics if In is not a struct or map that JSON Schema can describe.
func NewTool[In, Out any](description string, call func(context.Context, In) (Out, error)) Tool {
	input, fits, err := schemaOf[In]()
	if err != nil {
		panic(fmt.Sprintf("paraph.NewTool: %v cannot be a tool's arguments: %v", reflect.TypeFor[In](), err))
	}
	run := typed(call)
	return Tool{Description: description, Input: input, Call: func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		// A graph may give a looser schema. Go matches keys without case, so an
		// "Amount" would then fill the field that an approval rule reads as amount.
		if err := fits.Validate(args); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		return run(ctx, args)
	}}
}

// ownJSON corrects the schemas of types whose JSON is not what their Go kind suggests.
var ownJSON = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[big.Int]():         {Type: "integer"},
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}

func schemaOf[In any]() (json.RawMessage, *schema.Schema, error) {
	t := reflect.TypeFor[In]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: ownJSON})
	if err != nil {
		return nil, nil, err
	}
	if s.Type != "object" {
		return nil, nil, errors.New("arguments are a JSON object, so put the value in a struct")
	}
	raw, err := jsonv.Canonical(jsonv.Encode(s))
	if err != nil {
		return nil, nil, err
	}
	compiled, err := schema.Compile(raw)
	return raw, compiled, err
}

func (t Tool) check() error {
	if t.Call == nil {
		return errors.New("it has no Call; make it with paraph.NewTool")
	}
	_, err := schema.Compile(t.Input)
	return err
}
