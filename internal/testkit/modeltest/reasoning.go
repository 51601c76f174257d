package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// prefix names the conversation before message i.
func (r Request) prefix(i int) string {
	return fmt.Sprintf("%x", sha256.Sum256(jsonv.Encode([]any{r.API, r.Model, r.Tools, r.Messages[:i]})))
}

// sign returns the signature of reasoning in message i. It holds the reasoning, as an encrypted item does.
// Anthropic binds it to the conversation before it too (SDK, prefix_binding_mismatch; anomalyco/opencode#48637).
func (r Request) sign(i int, thinking string) string {
	bound := r.Model
	if r.API == Anthropic {
		bound = r.prefix(i)
	}
	return fmt.Sprintf("%s.%.8x", base64.RawURLEncoding.EncodeToString([]byte(thinking)), sha256.Sum256([]byte(bound+thinking)))
}

// unseal reads reasoning that came back only as a signature.
func (m *Message) unseal(signature string) {
	encoded, _, _ := strings.Cut(signature, ".")
	text, _ := base64.RawURLEncoding.DecodeString(encoded) // checkReasoning refuses what was altered
	m.Thinking, m.signature = string(text), signature
}

// checkReasoning refuses reasoning that was altered (SDK, ThinkingBlockParam), or left out of a turn that
// called tools. The vendors let the latter pass in some places and answer worse, which a test would not see.
// Leaving it out is the way on once a signature has been refused.
func (s *Server) checkReasoning(r Request) error {
	for i, m := range r.Messages {
		switch {
		case m.signature != "" && m.signature != r.sign(i, m.Thinking):
			clear(s.reasoned)
			if r.API == Responses {
				return errors.New("the encrypted content could not be verified")
			}
			return fmt.Errorf("messages.%d: Invalid `signature` in `thinking` block", i)
		case len(m.Calls) > 0 && m.Thinking == "" && (r.API != Chat || r.dialect != OpenAI) && s.reasoned[r.prefix(i)]:
			return fmt.Errorf("messages.%d: the turn has lost the reasoning that it came with", i)
		}
	}
	return nil
}
