package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var (
	// propertyKey is quoted from Anthropic's refusal.
	propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	// geminiKeywords are what Gemini takes. It refuses others (openswarm-ai/openswarm#24); the exact list is unconfirmed.
	geminiKeywords = strings.Fields(`type format title description nullable enum maxItems minItems properties required
		minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering default items minimum maximum`)
)

// checkParameters applies the rules for a tool's schema.
func (r Request) checkParameters(raw json.RawMessage) error {
	root, err := checkRoot(raw)
	if err != nil {
		return err
	}
	properties, _ := root["properties"].(object)
	for key := range properties {
		if r.API == Anthropic && !propertyKey.MatchString(key) {
			return fmt.Errorf("property keys should match pattern '%s'", propertyKey)
		}
	}
	return eachSchema(root, func(s object) error {
		// Quoted, of OpenAI.
		if r.API != Anthropic && hasType(s, "array") && s["items"] == nil {
			return errors.New("array schema missing items")
		}
		if r.dialect != Gemini {
			return nil
		}
		values, _ := s["enum"].([]any)
		_, manyTypes := s["type"].([]any)
		if manyTypes || slices.ContainsFunc(values, func(v any) bool { _, ok := v.(string); return !ok }) {
			return errors.New("function_declarations: type must be one name, and enum a list of strings")
		}
		for key := range s {
			if !slices.Contains(geminiKeywords, key) {
				return fmt.Errorf("unknown name %q at 'tools[0].function_declarations'", key)
			}
		}
		return nil
	})
}

// checkRoot wants a plain object in JSON Schema 2020-12 (SDK, ToolParam.InputSchema). Compiling it
// refuses the forms of older drafts, a dangling $ref, and a look-around (cline/cline#14019).
func checkRoot(raw json.RawMessage) (object, error) {
	v, _ := jsonv.Decode(raw)
	root, _ := v.(object)
	if root["type"] != "object" {
		return nil, errors.New(`the schema must have type "object"`)
	}
	// As quoted, OpenAI's refusal names all five, and Anthropic's the first three.
	for _, key := range []string{"anyOf", "oneOf", "allOf", "enum", "not"} {
		if root[key] != nil {
			return nil, fmt.Errorf("%s is not supported at the top level", key)
		}
	}
	delete(root, "$schema")
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource("urn:tool", root); err != nil {
		return nil, err
	}
	_, err := c.Compile("urn:tool")
	return root, err
}

// checkFormat applies the rules for the schema of an answer.
func (r Request) checkFormat() error {
	if r.Schema == nil {
		return nil
	}
	if r.API != Anthropic {
		if _, err := checkRoot(r.Schema); err != nil {
			return fmt.Errorf("invalid schema for response_format: %w", err)
		}
		return nil
	}
	root, _ := jsonv.Decode(r.Schema)
	optional := 0
	return eachSchema(root, func(s object) error {
		properties, _ := s["properties"].(object)
		required, _ := s["required"].([]any)
		// elie222/inbox-zero#2323
		if optional += len(properties) - len(required); optional > 24 {
			return errors.New("schemas contains too many optional parameters, which would make grammar compilation inefficient (limit: 24)")
		}
		// BerriAI/litellm#20813, and for additionalProperties ENTERPILOT/GoModel#963
		for _, key := range []string{"minimum", "maximum", "multipleOf", "minLength", "maxLength"} {
			if s[key] != nil {
				return fmt.Errorf("output_config.format.schema: %s is not supported", key)
			}
		}
		if hasType(s, "object") && s["additionalProperties"] != false {
			return errors.New("output_config.format.schema: additionalProperties must be false")
		}
		return nil
	})
}

func hasType(s object, name string) bool {
	return strings.Contains(fmt.Sprint(s["type"]), name)
}

func eachSchema(v any, visit func(object) error) error {
	s, ok := v.(object)
	if !ok {
		return nil
	}
	inner := []any{s["items"], s["additionalProperties"]}
	for _, key := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		list, _ := s[key].([]any)
		inner = append(inner, list...)
	}
	for _, key := range []string{"properties", "$defs", "definitions"} {
		members, _ := s[key].(object)
		for _, member := range members {
			inner = append(inner, member)
		}
	}
	err := visit(s)
	for _, v := range inner {
		err = cmp.Or(err, eachSchema(v, visit))
	}
	return err
}
