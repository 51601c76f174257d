// Package openai is the provider for OpenAI's Responses and Chat Completions APIs,
// and for the servers that copy either.
package openai

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/paraph-go/paraph/activities/internal/hosted"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

// The quirks of OpenAI's APIs. The first is of both, the next two of Responses, and the rest of Chat Completions.
const (
	noStream       hosted.Quirk = "no stream"
	onlyResponses  hosted.Quirk = "only responses"
	neverReasons   hosted.Quirk = "never reasons"
	newLimit       hosted.Quirk = "max_completion_tokens"
	mistralIDs     hosted.Quirk = "call IDs of nine letters"
	alternate      hosted.Quirk = "no user after a tool"
	signedCalls    hosted.Quirk = "a signature on every turn"
	alwaysReasoned hosted.Quirk = "reasoning_content on every turn"
	pdfAsPicture   hosted.Quirk = "a PDF as image_url"
	pdfAsDocument  hosted.Quirk = "a PDF as document_url"
)

const (
	gemini  = `^\S*\.googleapis\.com `
	mistral = `stral\b`
)

var rules = []hosted.Rule{
	hosted.Need(onlyResponses, "", `v1/responses`),
	// Without stream_options a stream may report no usage, on which a run's limits depend.
	hosted.Need(noStream, "", `\bstream(ing|_options)?\b|include_usage`),
	hosted.Need(neverReasons, ` gpt-[34]`, `encrypted content is not supported`),
	// OpenAI's reasoning models refuse the older name, and some compatible servers ignore the newer.
	hosted.Need(newLimit, `^\S*\.(openai|azure)\.com `, `max_completion_tokens' instead`),
	hosted.Need(mistralIDs, mistral, `length of 9|tool.call.id`),
	hosted.Need(alternate, mistral, `user.* after .*tool|roles must alternate`),
	hosted.Need(signedCalls, gemini, `missing a .?thought.signature`),
	hosted.Need(alwaysReasoned, `^api\.deepseek\.com `, `reasoning_content.* (passed back|is missing)|missing .?reasoning_content`),
	hosted.Need(pdfAsPicture, gemini, `invalid content part type: file`),
	// Of a part that it does not know, Mistral says first that the content is not a string.
	// Only its own words count: LiteLLM, which passes them on, answers 500 to document_url.
	hosted.Need(pdfAsDocument, `^\S*\.mistral\.ai `, `^\W+(body|detail|object)\b.*user\W+content\W+str\b|document_url`),
}

type provider struct {
	server    hosted.Server
	settings  graph.Model
	chat      sdk.ChatCompletionService
	responses responses.ResponseService
}

// New returns the provider for m.
func New(m graph.Model) (model.Provider, error) {
	endpoint, err := catalog.ResolveModel(m)
	if err != nil {
		return nil, err
	}
	server := hosted.Server{Endpoint: endpoint}
	// A service made alone, unlike the SDK's client, reads nothing from the environment.
	opts := []option.RequestOption{
		option.WithBaseURL(endpoint.URL.String()),
		option.WithAPIKey(endpoint.Key),
		option.WithHTTPClient(server),
		option.WithMaxRetries(0),
	}
	return &provider{server: server, settings: m, chat: sdk.NewChatCompletionService(opts...), responses: responses.NewResponseService(opts...)}, nil
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	return p.server.Ask(ctx, req, rules, func(req model.Request, quirks hosted.Quirks) (model.Reply, error) {
		if p.speaksResponses(quirks) {
			return p.respond(ctx, req, quirks)
		}
		return p.converse(ctx, req, quirks)
	})
}

// asking returns the options of a request whose answer is left in resp.
func asking(resp **http.Response, stream bool) []option.RequestOption {
	opts := []option.RequestOption{option.WithResponseBodyInto(resp)}
	if stream {
		opts = append(opts, option.WithJSONSet("stream", true))
	}
	return opts
}

func (p *provider) speaksResponses(quirks hosted.Quirks) bool {
	return p.settings.API == "responses" || p.settings.API == "" && (p.server.Vendor || quirks[onlyResponses])
}

// format returns the system prompt, and whether the server is to enforce the answer's schema.
// It is never strict, which refuses optional properties. The run checks the answer.
func (p *provider) format(req model.Request, quirks hosted.Quirks) (system string, enforce bool) {
	if len(req.Schema) == 0 {
		return req.System, false
	}
	var root struct{ Type string }
	enforce = json.Unmarshal(req.Schema, &root) == nil && root.Type == "object" && !quirks[hosted.NoFormat]
	if enforce && (p.server.Vendor || strings.HasSuffix(p.server.URL.Hostname(), ".azure.com")) {
		return req.System, true
	}
	// A local server does not show the format to the model, and enforces it on every token, which rules out calling a tool.
	return hosted.WithSchema(req), enforce && (len(req.Tools) == 0 || repairing(req.Messages))
}

// repairing reports whether the model has given its answer and is being asked for it again.
func repairing(messages []model.Message) bool {
	n := len(messages)
	return n >= 2 && messages[n-1].Role == model.User && messages[n-2].Role == model.Assistant && messages[n-2].Text != hosted.NoReply
}

// cutShort explains why a reply that is incomplete ended, in the words of either API.
func (p *provider) cutShort(reason string) error {
	switch {
	case reason == "model_length":
		return p.server.Errorf("%s: the reply was cut off at its end", hosted.Outgrown)
	case reason == "length" || reason == "max_output_tokens":
		return p.server.Errorf("the reply was cut off at the token limit: raise the model's maxTokens, or shorten the conversation")
	case strings.HasPrefix(reason, "content_filter"):
		return p.server.Errorf("the provider's content filter stopped the reply")
	case reason == "error" || reason == "abort" || reason == "insufficient_system_resource":
		return p.server.Passing("the reply was cut off by the server (finish reason %q)", reason)
	}
	return nil
}

// resultText marks a call that failed, as neither API has a flag for it.
func resultText(m model.Message) string {
	if m.Failed {
		return "Error: " + m.Text
	}
	return m.Text
}

const pdf = "application/pdf"

func dataURL(f model.File) string {
	return "data:" + f.Type + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}

// pdfName gives a PDF the ending by which OpenAI tells its type.
func pdfName(f model.File) string {
	if strings.HasSuffix(f.Name, ".pdf") {
		return f.Name
	}
	return f.Name + ".pdf"
}
