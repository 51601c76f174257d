package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
)

// writeMessages streams a reply as the events of the SDK's MessageStreamEventUnion.
func writeMessages(w http.ResponseWriter, req Request, r Reply) {
	event := startEvents(w).send
	index := 0
	block := func(start object, deltas ...object) {
		event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			event("content_block_delta", object{"index": index, "delta": delta})
		}
		event("content_block_stop", object{"index": index})
		index++
	}
	event("message_start", object{"message": object{
		"id": fmt.Sprintf("msg_%d", req.Index), "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": InputTokens - r.Cached, "cache_read_input_tokens": r.Cached, "output_tokens": 1},
	}})
	event("ping", object{})
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, object{"type": "thinking_delta", "thinking": r.Thinking},
			object{"type": "signature_delta", "signature": req.sign(len(req.Messages), r.Thinking)})
	}
	if r.Text != "" {
		event("content_block_start", object{"index": index, "content_block": object{"type": "text", "text": ""}})
		r.speak(func(text string) {
			event("content_block_delta", object{"index": index, "delta": object{"type": "text_delta", "text": text}})
		})
		event("content_block_stop", object{"index": index})
		index++
	}
	end := object{"stop_reason": "end_turn"}
	for i, c := range r.Calls {
		block(object{"type": "tool_use", "id": r.callID(req, i), "name": c.Name, "input": object{}}, halves("input_json_delta", "partial_json", c.Args)...)
		end["stop_reason"] = "tool_use"
	}
	if r.Finish != "" {
		end["stop_reason"] = cmp.Or(map[string]string{"length": "max_tokens", "content_filter": "refusal"}[r.Finish], r.Finish)
	}
	if r.Refusal != "" {
		end = object{"stop_reason": "refusal", "stop_details": object{"type": "refusal", "explanation": r.Refusal}}
	}
	event("message_delta", object{"delta": end, "usage": object{"output_tokens": OutputTokens, "output_tokens_details": object{"thinking_tokens": r.Reasoning}}})
	event("message_stop", object{})
}

func halves(kind, key, text string) []object {
	return []object{{"type": kind, key: cut(text)[0]}, {"type": kind, key: cut(text)[1]}}
}
