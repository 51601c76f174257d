package openai

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// Each server has one rule and its own words for it. Neither its address nor the model's name tells whose it is.
func TestOneRuleIsLearntFromARefusal(t *testing.T) {
	req := model.Request{Schema: []byte(schema), Messages: []model.Message{
		hello[0], {Role: model.Assistant, Calls: []model.Call{{ID: "toolu_01", Name: "t0", Args: "{}"}}}, {Role: model.ToolResult, CallID: "toolu_01"},
		hello[0], {Role: model.Assistant, Text: "x", State: []byte(`{"format":"openai/1","message":{"reasoning_content":"so"}}`)}, hello[0],
	}}
	for i := range 129 {
		req.Tools = append(req.Tools, model.Tool{Name: fmt.Sprint("t", i)})
	}
	for breach, refusal := range map[string]string{
		`"json_schema"`:                    "Failed to deserialize the JSON body: response_format.type `json_schema` is unavailable now",
		`"reasoning_content"`:              `litellm: {"detail":[{"loc":["assistant","reasoning_content"],"msg":"Extra inputs are not permitted"}]}`,
		`"toolu_01"`:                       `{"message":"tool_call_id must be nine letters or digits"}`,
		`"role":"tool"},{"content":"hi"`:   `{"detail":"a user message may not come after a tool message"}`,
		`"function":{"name":"t128"`:        `{"error":"You may not include more than 128 tools in your request."}`,
		`"name":"t0"},"type":"function"}]`: "{\"error\":{\"message\":\"function call `t0` is missing a `thought_signature`\"}}",
	} {
		requests := 0
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests++
			if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(breach)) {
				http.Error(w, refusal, http.StatusUnprocessableEntity)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"7"}}],"usage":{"prompt_tokens":9,"num_cached_tokens":4}}`)
		}))
		got, err := at(t, s.URL).Complete(t.Context(), req)
		s.Close()
		if err != nil || got.Text != "7" || got.Usage.Cached != 4 || requests != 2 {
			t.Errorf("%s: got %+v, %v after %d requests", refusal, got, err, requests)
		}
	}
}

// Mistral's refusal repeats the file, and so is longer than what is read of it.
func TestALargePDFReachesMistralAtAnyAddress(t *testing.T) {
	s := modeltest.New(t, modeltest.Reply{Text: "Read."}).Speak(modeltest.Mistral).ExpectRefusals()
	scan := model.File{Name: "scan", Type: pdf, Data: append([]byte("%PDF-1.7"), make([]byte, 100<<10)...)}
	_, err := at(t, s.URL).Complete(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Files: []model.File{scan}}}})
	if err != nil || !bytes.Equal(s.Requests()[0].Files()[0].Data, scan.Data) {
		t.Errorf("got %.300v", err)
	}
}

func TestLiteLLMIsNotSentMistralsFormOfAPDF(t *testing.T) {
	said := `litellm.BadRequestError: {"detail":[{"loc":["user","content","str"],"input":"` + strings.Repeat("A", 100<<10)
	s := modeltest.New(t, modeltest.Reply{Status: http.StatusBadRequest, Text: said})
	_, err := at(t, s.URL).Complete(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Files: []model.File{{Type: pdf, Data: []byte("%PDF-1.7")}}}}})
	if err == nil || !strings.Contains(err.Error(), "a model that reads this kind of file") {
		t.Errorf("got %v", err)
	}
}
