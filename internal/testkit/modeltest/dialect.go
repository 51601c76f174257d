package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Dialect is one server's way with Chat Completions.
type Dialect string

// The dialects.
const (
	OpenAI     Dialect = ""
	Azure      Dialect = "azure"
	Gemini     Dialect = "gemini"
	Mistral    Dialect = "mistral"
	DeepSeek   Dialect = "deepseek"
	Groq       Dialect = "groq"
	OpenRouter Dialect = "openrouter"
	LiteLLM    Dialect = "litellm"
	VLLM       Dialect = "vllm"
	Ollama     Dialect = "ollama"
)

// Compatible lists the dialects of other vendors.
var Compatible = []Dialect{Gemini, Mistral, DeepSeek, Groq, OpenRouter, LiteLLM, VLLM, Ollama}

// fields are the keys in which reasoning may come back. Groq refuses any but its own (janhq/jan#8136),
// and Mistral all (charmbracelet/crush#1590). That the others refuse any is unconfirmed.
func (d Dialect) fields() string {
	return map[Dialect]string{
		Gemini: "extra_content", DeepSeek: "reasoning_content", Groq: "reasoning", VLLM: "reasoning reasoning_content", Ollama: "reasoning",
		OpenRouter: "reasoning reasoning_details", LiteLLM: "reasoning_content thinking_blocks",
	}[d]
}

// think adds a reply's reasoning to its message, where the server puts it.
func (d Dialect) think(req Request, r Reply, message object, calls []object) {
	signature := req.sign(len(req.Messages), r.Thinking)
	switch {
	case d == Gemini && len(calls) > 0: // tinyhumansai/openhuman#3548
		calls[0]["extra_content"] = object{"google": object{"thought_signature": signature}}
	case d == DeepSeek:
		message["reasoning_content"] = r.Thinking
	case r.Thinking == "":
	case d == Mistral:
		message["content"] = []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": r.Thinking}}}, {"type": "text", "text": r.Text}}
	case d == LiteLLM: // its guide to reasoning content
		message["reasoning_content"] = r.Thinking
		message["thinking_blocks"] = []object{{"type": "thinking", "thinking": r.Thinking, "signature": signature}}
	case d == OpenRouter:
		message["reasoning"] = r.Thinking
		message["reasoning_details"] = []object{{"type": "reasoning.text", "text": r.Thinking, "signature": signature}}
	case d == Groq || d == VLLM || d == Ollama:
		message["reasoning"] = r.Thinking
	}
}

// hear reads back what think added.
func (d Dialect) hear(raw json.RawMessage, m *Message) error {
	var in struct {
		Reasoning string
		Content   *string                                `json:"reasoning_content"`
		Blocks    []struct{ Thinking, Signature string } `json:"thinking_blocks"`
		Details   []struct{ Text, Signature string }     `json:"reasoning_details"`
		Calls     []struct {
			Extra struct {
				Google struct {
					Signature string `json:"thought_signature"`
				}
			} `json:"extra_content"`
		} `json:"tool_calls"`
	}
	switch err := json.Unmarshal(raw, &in); {
	case err != nil:
		return err
	case d == Gemini && len(in.Calls) > 0: // jeremychone/rust-genai#115
		switch signature := in.Calls[0].Extra.Google.Signature; signature {
		case "":
			return errors.New("function call is missing a thought_signature in functionCall parts")
		case "skip_thought_signature_validator":
		default:
			m.unseal(signature)
		}
	case d == DeepSeek && m.Role == "assistant": // earendil-works/pi#3636
		if in.Content == nil {
			return errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")
		}
		m.Thinking = *in.Content
	case d == LiteLLM && len(in.Blocks) > 0:
		m.Thinking, m.signature = in.Blocks[0].Thinking, in.Blocks[0].Signature
	case d == OpenRouter && len(in.Details) > 0:
		m.Thinking, m.signature = in.Details[0].Text, in.Details[0].Signature
	case d != OpenRouter:
		m.Thinking = cmp.Or(m.Thinking, in.Reasoning)
	}
	return nil
}

// answer is a refusal with a status and body of its own.
type answer struct {
	error
	status int
	body   object
}

// refusePart refuses a type of content part. The words are quoted, but for those of Groq and OpenAI, which get Gemini's.
func (d Dialect) refusePart(kind string, part json.RawMessage) error {
	switch d {
	case Mistral: // nextcloud/integration_openai#419. It repeats the input: editor-code-assistant/eca#231
		detail := object{"type": "string_type", "loc": []any{"body", "messages", 0, "user", "content", "str"}, "msg": "Input should be a valid string"}
		echo := strings.TrimSuffix(string(jsonv.Encode(detail)), "}") + `,"input":[` + string(part) + "]}"
		return answer{errors.New("content is not a valid string"), http.StatusUnprocessableEntity, object{"detail": []json.RawMessage{[]byte(echo)}}}
	case VLLM: // langchain-ai/openwiki#63
		err := fmt.Errorf("unknown part type: %s", kind)
		return answer{err, http.StatusNotImplemented, object{"error": object{"message": err.Error(), "code": http.StatusNotImplemented}}}
	case Ollama: // Kilo-Org/kilocode#11878
		return errors.New("invalid message format")
	case DeepSeek:
		return fmt.Errorf("unknown variant `%s`, expected `text`", kind)
	}
	return fmt.Errorf("invalid content part type: %s", kind)
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (d Dialect) check(r Request) error {
	switch {
	case r.Schema != nil && d == DeepSeek: // llm-exe/llm-exe#662
		return errors.New("this response_format type is unavailable now")
	case r.Schema != nil && d == Groq: // on some of its models: ItzCrazyKns/Vane#980
		return errors.New("this model does not support response format `json_schema`")
	case r.Schema != nil && d == Gemini && len(r.Tools) > 0: // Simpleyyt/ai-manus#101
		return errors.New("function calling with a response mime type: 'application/json' is unsupported")
	case d == Azure && slices.ContainsFunc(r.Tools, func(t Tool) bool { return len([]rune(t.Description)) > 1024 }):
		// Quoted.
		return errors.New("invalid 'tools[0].function.description': string too long. Expected a string with maximum length 1024")
	case d == LiteLLM && len(r.Tools) == 0 && len(r.Results()) > 0: // in front of Bedrock: pydantic/pydantic-ai#5929
		return errors.New("the toolConfig field must be defined when using toolUse and toolResult content blocks")
	case d != Mistral:
		return nil
	}
	// The rules are in mistral_common/protocol/instruct/validator.py; see also mistralai/mistral-common#169.
	for i, m := range r.Messages {
		switch {
		case m.Role == "user" && i > 0 && r.Messages[i-1].Role == "tool":
			return errors.New("unexpected role 'user' after role 'tool'")
		case m.Role == "assistant" && m.Content == "" && len(m.Calls) == 0:
			return errors.New("assistant message must have either content or tool_calls, but not none")
		}
		for _, c := range m.Calls {
			if !mistralID.MatchString(c.ID) {
				return fmt.Errorf("tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9", c.ID)
			}
		}
	}
	return nil
}

func (d Dialect) usage(r Reply) object {
	u := object{
		"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": r.Cached}, "completion_tokens_details": object{"reasoning_tokens": r.Reasoning},
	}
	switch d {
	case DeepSeek:
		u["prompt_tokens_details"], u["prompt_cache_hit_tokens"] = nil, r.Cached
	case Gemini: // public repositories find its thought in the total alone
		u["completion_tokens_details"], u["completion_tokens"] = nil, OutputTokens-r.Reasoning
	}
	return u
}
