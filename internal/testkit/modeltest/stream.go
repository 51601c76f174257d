package modeltest

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// events is an answer of server-sent events.
type events struct{ w http.ResponseWriter }

func startEvents(w http.ResponseWriter) events {
	w.Header().Set("Content-Type", "text/event-stream")
	return events{w}
}

// send names the event if its data has a type, as Anthropic and Responses do.
func (e events) send(kind string, data object) {
	if kind != "" {
		data["type"] = kind
		_, _ = fmt.Fprintf(e.w, "event: %s\n", kind) // the client may have gone
	}
	_, _ = fmt.Fprintf(e.w, "data: %s\n\n", jsonv.Encode(data))
	_ = http.NewResponseController(e.w).Flush()
}

// word is a chunk as tokenizers cut them, with its space before it.
var word = regexp.MustCompile(`\s*\S+|\s+`)

// speak sends a reply's text in chunks, at its pace.
func (r Reply) speak(send func(chunk string)) {
	chunks := r.Chunks
	if chunks == nil {
		chunks = word.FindAllString(r.Text, -1)
	}
	for i, chunk := range chunks {
		if time.Sleep(r.Pace); r.Before != nil {
			r.Before(i)
		}
		send(chunk)
	}
	if r.Broken {
		panic(http.ErrAbortHandler)
	}
}

func cut(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// streamChat sends a message as the SDK's ChatCompletionChunk. How other servers cut their reasoning is unconfirmed.
func streamChat(w http.ResponseWriter, req Request, r Reply, message object, finish string) {
	e := startEvents(w)
	chunk := func(choices []object, more object) {
		body := object{"id": fmt.Sprintf("chatcmpl-%d", req.Index), "object": "chat.completion.chunk", "created": 1, "model": r.Model, "choices": choices, "usage": nil}
		maps.Copy(body, more)
		e.send("", body)
	}
	delta := func(d object) { chunk([]object{{"index": 0, "delta": d, "finish_reason": nil}}, nil) }
	delta(object{"role": "assistant", "content": "", "refusal": orNull(r.Refusal)})
	for _, key := range slices.Sorted(maps.Keys(message)) {
		text, isText := message[key].(string)
		blocks, isList := message[key].([]object)
		field := map[string]string{"reasoning_details": "text", "thinking_blocks": "thinking"}[key]
		switch {
		case key == "content" && isList:
			for _, half := range cut(r.Thinking) {
				delta(object{key: []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": half}}}}})
			}
		case key == "role" || key == "content" || key == "refusal" || key == "tool_calls":
		case isText:
			for _, half := range cut(text) {
				delta(object{key: half, "content": nil})
			}
		case isList && field != "" && r.Thinking != "":
			for _, half := range cut(r.Thinking) {
				delta(object{key: []object{{"type": blocks[0]["type"], field: half, "signature": ""}}})
			}
			delta(object{key: []object{{"type": blocks[0]["type"], "signature": blocks[0]["signature"]}}})
		default:
			delta(object{key: message[key]})
		}
	}
	r.speak(func(text string) { delta(object{"content": text}) })
	calls, _ := message["tool_calls"].([]object)
	for i, call := range calls {
		if req.dialect == Gemini { // whole, and with no index
			delta(object{"tool_calls": []object{call}})
			continue
		}
		call["index"], call["function"] = i, object{"name": r.Calls[i].Name, "arguments": ""}
		delta(object{"tool_calls": []object{call}})
		for _, half := range cut(r.Calls[i].Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}})
		}
	}
	last, usage := []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, object{"usage": req.dialect.usage(r)}
	switch req.dialect {
	case Mistral:
		chunk(last, usage)
	case Groq:
		chunk(last, object{"x_groq": usage})
	default:
		if chunk(last, nil); req.streamUsage {
			chunk([]object{}, usage)
		}
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

// streamResponse sends a response as the SDK's ResponseStreamEventUnion.
func streamResponse(w http.ResponseWriter, r Reply, response object, output []object) {
	e := startEvents(w)
	e.send("response.created", object{"response": object{"id": response["id"], "status": "in_progress", "output": []object{}}})
	for i, item := range output {
		e.send("response.output_item.added", object{"output_index": i, "item": object{"id": item["id"], "type": item["type"]}})
		if item["type"] == "message" {
			r.speak(func(text string) {
				e.send("response.output_text.delta", object{"output_index": i, "item_id": item["id"], "content_index": 0, "delta": text})
			})
		}
		e.send("response.output_item.done", object{"output_index": i, "item": item})
	}
	e.send(fmt.Sprint("response.", response["status"]), object{"response": response})
}
