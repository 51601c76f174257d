package runs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// streamReply answers as the Messages API does. Each block is its start, then its deltas.
func streamReply(w http.ResponseWriter, stop string, blocks ...[]string) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, fields string) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
	}
	send("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":7,"output_tokens":1}}`)
	for i, block := range blocks {
		send("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, i, block[0]))
		for _, delta := range block[1:] {
			send("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, i, delta))
		}
		send("content_block_stop", fmt.Sprintf(`,"index":%d`, i))
	}
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":5}`, stop))
	send("message_stop", "")
}

// Thinking is signed, so it must go back to the letter even where masking would change it.
func TestAnthropicGetsItsThinkingBack(t *testing.T) {
	const thought = "I could write to ada@example.com, but will fetch first."
	r := newRun(t)
	r.tools.Handle("/v1/messages", func(w http.ResponseWriter, _ *http.Request) {
		if r.tools.Count("/v1/messages") > 1 {
			streamReply(w, "end_turn", []string{`{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`})
			return
		}
		streamReply(w, "tool_use",
			[]string{`{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":"` + thought + `"}`, `{"type":"signature_delta","signature":"signed"}`},
			[]string{`{"type":"redacted_thinking","data":"opaque"}`},
			[]string{`{"type":"tool_use","id":"toolu_1","name":"fetch","input":{}}`, `{"type":"input_json_delta","partial_json":"{\"page\":1}"}`})
	})
	r.start("waiting", strings.Replace(agent, "never", "always", 1)+
		"models: {default: {provider: anthropic, model: m, baseURL: TOOLS, apiKey: '${MODEL_KEY}', thinking: 2048}}")
	r.decide("approve", "page")
	wantChannel(t, r.resume("completed"), "answer", `"Done."`)

	type block struct {
		Type, Thinking, Signature, Data, ID string
		For                                 string `json:"tool_use_id"`
	}
	var second struct{ Messages []struct{ Content []block } }
	body := r.tools.Want(t, "/v1/messages", 2)[1].Body
	if err := json.Unmarshal([]byte(body), &second); err != nil || len(second.Messages) != 3 || len(second.Messages[1].Content) != 3 {
		t.Fatalf("%v: %s", err, body)
	}
	said, result := second.Messages[1].Content, second.Messages[2].Content[0]
	if said[0] != (block{Type: "thinking", Thinking: thought, Signature: "signed"}) ||
		said[1] != (block{Type: "redacted_thinking", Data: "opaque"}) || said[2].ID == "" || result.For != said[2].ID {
		t.Errorf("the second request is %s", body)
	}
	if strings.Contains(r.Read(t, r.export()), "ada@example.com") {
		t.Error("the capsule holds the address in the model's thinking")
	}
}
