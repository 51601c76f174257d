package providers_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

// published are schemas in the styles of real servers. Each has an argument called wanted.
var published = []string{
	`{"anyOf":[{"type":"object","properties":{"wanted":{"const":1}}},{"oneOf":[{"required":["b"]},{"type":"null"}]}],"not":{"required":["c"]},"enum":[{}]}`,
	`{"$schema":"http://json-schema.org/draft-04/schema#","$ref":"#/definitions/A","definitions":{"A":{"allOf":[{"$ref":"#/definitions/B"}]},
		"B":{"properties":{"wanted":{"type":"number","minimum":0,"exclusiveMinimum":true,"nullable":true,"required":true}}}}}`,
	`{"properties":{"wanted":{"type":"array"},"pair":{"type":["array","null"],"items":[{"type":"string"},{"type":"integer","enum":[1,2]}]}}}`,
	`{"properties":{"wanted":{"type":"string","pattern":"^(?!\\.)[\\w.]+$","format":"uri"},"any":true,"gone":{"$ref":"#/components/schemas/X"}},"additionalProperties":false}`,
	`{"properties":{"wanted":{"anyOf":[{"$ref":"#"},{"type":"array","items":{"$ref":"#/properties/wanted"}},{"type":"null"}]}}}`,
	`{"properties":{"wanted":{"type":"file"},"$filter":{"type":"object","properties":[],"additionalProperties":{"type":"array"}}},"required":["$filter","x"]}`,
	`{"if":{"required":["a"]},"then":{"properties":{"wanted":{"type":"object","patternProperties":{"^(?!x)":{}},"propertyNames":{"maxLength":3}}}}}`,
}

func TestPublishedSchemasAreTaken(t *testing.T) {
	eachPeer(t, func(t *testing.T, _ peer, serve func(...modeltest.Reply) (*modeltest.Server, graph.Model)) {
		for _, input := range published {
			s, m := serve(done)
			ask(t, m, model.Request{Messages: []model.Message{hello}, Tools: []model.Tool{{Name: "t", Input: []byte(input)}}})
			if sent := string(s.Requests()[0].Tools[0].Parameters); !strings.Contains(sent, `"wanted":{`) {
				t.Errorf("%s was sent as %s", input, sent)
			}
		}
	})
}

func TestArgumentsGetTheirNamesBack(t *testing.T) {
	for _, api := range modeltest.APIs {
		const written = `{"__top":9007199254740993,"q":1}`
		s := modeltest.New(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "t", Args: written}}}, done)
		req := model.Request{Messages: []model.Message{hello}, Tools: []model.Tool{{Name: "t", Input: []byte(`{"properties":{"$top":{},"q":{}},"required":["$top"]}`)}}}
		got := ask(t, s.Model(api), req)
		carryOn(&req, got)
		ask(t, s.Model(api), req)
		sent := s.Requests()[1]
		if got.Calls[0].Args != `{"$top":9007199254740993,"q":1}` || sent.Messages[1].Calls[0].Args != written || strings.Contains(string(sent.Body), "$top") {
			t.Errorf("%s: got %+v, and sent %s", api, got, sent.Body)
		}
	}
}

func TestToolsPastTheLimitCanBeCalled(t *testing.T) {
	req := model.Request{Messages: []model.Message{hello}}
	for i := range 200 {
		req.Tools = append(req.Tools, model.Tool{Name: fmt.Sprint("shop.t", i), Description: fmt.Sprintf("Number %d.", i)})
	}
	for _, api := range []modeltest.API{modeltest.Chat, modeltest.Responses} {
		const written = `{"name":"shop__t199","arguments":"{\"n\":1}"}`
		s := modeltest.New(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "further__tools", Args: written}}}, done).ExpectRefusals()
		req := req
		got := ask(t, s.Model(api), req)
		carryOn(&req, got)
		ask(t, s.Model(api), req)
		sent := s.Requests()[1]
		if c := got.Calls[0]; c.Name != "shop.t199" || c.Args != `{"n":1}` || sent.Messages[2].Calls[0].Args != written ||
			sent.Tools[127].Name != "further__tools" || !strings.Contains(sent.System(), "Number 127.") {
			t.Errorf("%s: got %+v, and sent %+v", api, got, sent.Messages)
		}
	}
}

func TestALongDescriptionMovesToThePrompt(t *testing.T) {
	s, long := modeltest.New(t, done).Speak(modeltest.Azure).ExpectRefusals(), strings.Repeat("Careful. ", 200)
	ask(t, s.Model(modeltest.Chat), model.Request{Messages: []model.Message{hello}, Tools: []model.Tool{{Name: "t", Description: long}}})
	if !strings.Contains(s.Requests()[0].System(), long) {
		t.Errorf("sent %s", s.Requests()[0].Body)
	}
}

// anySchema mixes the keywords of all drafts, with no care for sense.
func anySchema(t *rapid.T, depth int) map[string]any {
	s := map[string]any{}
	keywords := rapid.SampledFrom([]string{
		`"type":"array"`, `"type":"object"`, `"type":["string","null"]`, `"type":"null"`, `"nullable":true`, `"const":1`, `"const":"a"`, `"enum":["a",null]`,
		`"required":["a","$b"]`, `"required":["a"]`, `"$ref":"#"`, `"$ref":"#/properties/a"`, `"$ref":"#/anyOf/0"`, `"additionalProperties":false`,
	})
	for _, keyword := range rapid.SliceOfN(keywords, 0, 3).Draw(t, "keywords") {
		_ = json.Unmarshal([]byte("{"+keyword+"}"), &s)
	}
	nested := rapid.SampledFrom([]string{"properties", "anyOf", "oneOf", "allOf", "prefixItems", "items", "then", "additionalProperties"})
	for _, key := range rapid.SliceOfN(nested, 0, depth).Draw(t, "nested") {
		switch first := anySchema(t, depth-1); {
		case key == "properties":
			s[key] = map[string]any{"a": first, "$b": anySchema(t, depth-1)}
		case strings.HasSuffix(key, "Of") || key == "prefixItems":
			s[key] = []any{first, anySchema(t, depth-1)}
		default:
			s[key] = first
		}
	}
	return s
}

func TestAnySchemaIsTaken(t *testing.T) {
	s := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Reply { return done }).Speak(modeltest.Gemini).ExpectRefusals()
	rapid.Check(t, func(rt *rapid.T) {
		input := jsonv.Encode(anySchema(rt, 3))
		for _, api := range modeltest.APIs {
			if _, err := try(t, s.Model(api), model.Request{Messages: []model.Message{hello}, Tools: []model.Tool{{Name: "t", Input: input}}}); err != nil {
				rt.Fatalf("%s refused %s: %v", api, input, err)
			}
		}
	})
}
