package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// chatStream gathers Chat Completions. The SDK's accumulator would drop the fields in which other servers keep reasoning.
type chatStream struct {
	p             *provider
	model, finish string
	usage         json.RawMessage
	message       *growing
	// parts are those of a list of content that are not text.
	parts list
}

func (s *chatStream) add(data []byte) (string, error) {
	var chunk struct {
		Model        string
		Error, Usage json.RawMessage
		Groq         struct{ Usage json.RawMessage } `json:"x_groq"`
		Choices      []struct {
			Finish string `json:"finish_reason"`
			Error  json.RawMessage
			Delta  extras
		}
	}
	if !json.Valid(data) {
		return "", json.Unmarshal(data, &chunk)
	}
	_ = json.Unmarshal(data, &chunk) // a field in another form stays unset
	if jsonv.Type(chunk.Error) != "null" {
		return "", s.p.server.LateRefusal(chunk.Error, http.StatusBadGateway)
	}
	s.model = cmp.Or(chunk.Model, s.model)
	for _, usage := range []json.RawMessage{chunk.Groq.Usage, chunk.Usage} {
		if jsonv.Type(usage) == "object" {
			s.usage = usage
		}
	}
	if len(chunk.Choices) == 0 {
		return "", nil
	}
	choice := chunk.Choices[0]
	if jsonv.Type(choice.Error) == "object" {
		return "", s.p.server.LateRefusal(choice.Error, http.StatusBadGateway)
	}
	s.finish, s.message = cmp.Or(choice.Finish, s.finish), cmp.Or(s.message, newGrowing())
	text, parts := splitContent(choice.Delta["content"])
	s.parts.extend(jsonv.Encode(parts))
	delete(choice.Delta, "content")
	s.message.extend(choice.Delta)
	s.message.extend(extras{"content": jsonv.Encode(text)})
	return text, nil
}

func (s *chatStream) whole(done bool) json.RawMessage {
	if s.message == nil || s.finish == "" && !done {
		return nil
	}
	message := s.message.value()
	if len(s.parts) > 0 {
		message["content"] = jsonv.Encode(append(s.parts.value(), extras{"type": []byte(`"text"`), "text": message["content"]}))
	}
	choice := extras{"finish_reason": jsonv.Encode(s.finish), "message": jsonv.Encode(message)}
	return jsonv.Encode(extras{"model": jsonv.Encode(s.model), "usage": s.usage, "choices": jsonv.Encode([]extras{choice})})
}

// The keys whose texts, and those whose lists, come in parts. Any other is given whole, perhaps many times.
var (
	growingTexts = []string{"content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary", "thinking"}
	growingLists = []string{"tool_calls", "reasoning_details", "thinking_blocks", "thinking"}
)

// growing is an object that comes in parts. That of a tool call holds its function's.
type growing struct {
	given    extras
	texts    map[string]*strings.Builder
	lists    map[string]*list
	function *growing
}

func newGrowing() *growing {
	return &growing{given: extras{}, texts: map[string]*strings.Builder{}, lists: map[string]*list{}}
}

func (g *growing) extend(part extras) {
	for key, value := range part {
		switch kind := jsonv.Type(value); {
		case kind == "string" && slices.Contains(growingTexts, key):
			g.texts[key] = cmp.Or(g.texts[key], new(strings.Builder))
			// LiteLLM may repeat a whole thought beside its signature.
			if text := jsonv.Text(value); blank(part["signature"]) || text != g.texts[key].String() {
				g.texts[key].WriteString(text)
			}
		case kind == "array" && slices.Contains(growingLists, key):
			g.lists[key] = cmp.Or(g.lists[key], new(list))
			g.lists[key].extend(value)
		case kind == "object" && key == "function":
			g.function = cmp.Or(g.function, newGrowing())
			g.function.extend(extrasOf(value, []string{"name", "arguments"}))
		case !blank(value):
			g.given[key] = value
		}
	}
}

func blank(value json.RawMessage) bool { return jsonv.Type(value) == "null" || string(value) == `""` }

func (g *growing) value() extras {
	for key, text := range g.texts {
		g.given[key] = jsonv.Encode(text.String())
	}
	for key, l := range g.lists {
		if len(*l) > 0 {
			g.given[key] = jsonv.Encode(l.value())
		}
	}
	if g.function != nil {
		g.given["function"] = jsonv.Encode(g.function.value())
	}
	return g.given
}

type list []*growing

func (l *list) extend(raw json.RawMessage) {
	var parts []extras
	_ = json.Unmarshal(raw, &parts) // what is no object adds nothing
	for _, part := range parts {
		i := len(*l) - 1
		for i >= 0 && part["index"] != nil && !bytes.Equal(part["index"], (*l)[i].given["index"]) {
			i--
		}
		if i < 0 || !(*l)[i].continuedBy(part) {
			i, *l = len(*l), append(*l, newGrowing())
		}
		(*l)[i].extend(part)
	}
}

// continuedBy allows for servers that give every element one index, or none.
func (g *growing) continuedBy(part extras) bool {
	differs := func(key string) bool {
		return !blank(part[key]) && g.given[key] != nil && !bytes.Equal(part[key], g.given[key])
	}
	if g.function == nil {
		return !differs("type") && !differs("id") && g.given["signature"] == nil && g.given["data"] == nil
	}
	// Only the first part of a call must name its tool, and some servers give each part a new ID.
	next := extrasOf(part["function"], []string{"name", "arguments"})
	if blank(next["name"]) {
		return true
	}
	args := g.function.texts["arguments"]
	return !differs("id") && bytes.Equal(next["name"], g.function.given["name"]) && (blank(next["arguments"]) || args != nil && !json.Valid([]byte(args.String())))
}

func (l list) value() (values []extras) {
	for _, g := range l {
		values = append(values, g.value())
	}
	return values
}
