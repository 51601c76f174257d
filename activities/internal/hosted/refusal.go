package hosted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var (
	// Waiting will not help an account with one of these codes. A rate limit's message may mention billing too.
	spentCode = regexp.MustCompile(`insufficient_quota|billing|spend_limit|usage_limit|credit_balance|budget_exceeded|PerDay`)
	// These have no code of their own: two each of Anthropic and OpenRouter, and three of LiteLLM.
	spentMessage = regexp.MustCompile(`credit balance is too low|specified (workspace )?API usage limits|free-models-per-day|Key limit exceeded|` +
		`OpenAIException - You exceeded your current quota|crossed budget|Budget has been exceeded`)
	// badKey is how Gemini says 401, with the status 400.
	badKey = regexp.MustCompile(`API_KEY_INVALID|API key not valid|API key expired|pass a valid API key`)
	// garbled is how Groq, Ollama and llama.cpp withhold what a model wrote badly.
	garbled = regexp.MustCompile(`(?i)tool_use_failed|output_parse_failed|error parsing tool call|failed to parse tool call`)
	// outgrown has the words of OpenAI, vLLM, Mistral and OpenRouter; Anthropic and Bedrock; Gemini; xAI; Groq; llama.cpp and LM Studio; and others.
	outgrown = regexp.MustCompile(`(?i)context.length.exceeded|maximum context length|exceeds? (the |model |the model's )?context (window|limit|length)|maximum model length|` +
		`(prompt|input) is too long|input token count.* exceeds|maximum prompt length|reduce the length of the messages|` +
		`available context size|(greater|longer) than the (model's )?context length|ContextWindowExceeded|context window exceeds|exceeded model token limit`)
)

// Outgrown opens the message of a call that fails because its conversation is too long.
const Outgrown = "the conversation has outgrown the model's context window"

// advice gives the next step after a refusal whose own words do not.
var advice = []struct {
	about *regexp.Regexp
	step  string
}{
	{regexp.MustCompile(`v1/responses`), "set the model's api to responses"},
	{regexp.MustCompile(`(?i)effort`), "change or remove the model's effort"},
	{regexp.MustCompile(`(?i)temperature`), "change or remove the model's temperature"},
	{regexp.MustCompile(`(?i)part type|unknown variant .file|user\W+content\W+str\b|image_url|multimodal|invalid message format`), "use a model that reads this kind of file, or send it none"},
}

// refused is a server's error answer.
type refused struct {
	explained *model.Error
	status    int
	// words are its message and codes, for patterns to match.
	words string
}

func (r *refused) Error() string { return r.explained.Message }
func (r *refused) Unwrap() error { return r.explained }

// statusOf gives the status that goes with an error's type or code, at either vendor.
var statusOf = map[string]int{
	"invalid_request_error": 400, "authentication_error": 401, "invalid_api_key": 401, "permission_error": 403, "not_found_error": 404,
	"request_too_large": 413, "rate_limit_error": 429, "rate_limit_exceeded": 429, "server_error": 500, "overloaded_error": 529,
}

// LateRefusal explains an error that came after the status 200. One of an unknown kind counts as the status otherwise.
func (s Server) LateRefusal(body []byte, otherwise int) error {
	for _, code := range readComplaint(body).codes {
		status, _ := strconv.Atoi(code)
		if status = cmp.Or(statusOf[code], status); status >= 400 && status < 600 {
			return s.refusal(status, nil, body)
		}
	}
	return s.refusal(otherwise, nil, body)
}

func (s Server) refusal(status int, header http.Header, body []byte) error {
	c := readComplaint(body)
	r := &refused{status: status, words: c.message + " " + strings.Join(c.codes, " ")}
	said := cmp.Or(c.message, http.StatusText(status))
	unauthorized := status == http.StatusUnauthorized || badKey.MatchString(r.words)
	wait := cmp.Or(catalog.RetryAfter(header), c.wait)
	// OpenRouter holds credit for the calls in flight, and names a wait if it will be freed.
	held := wait > 0 && slices.Contains(c.codes, "openrouter_in_flight_budget")
	switch {
	case status == http.StatusPaymentRequired && !held || spentCode.MatchString(strings.Join(c.codes, " ")) || spentMessage.MatchString(said):
		r.explained = s.Errorf("HTTP %d: the account's quota or credit is used up: %s", status, said)
	case (unauthorized || status == http.StatusForbidden) && s.Key == "":
		r.explained = s.Errorf("HTTP %d: the server wants an API key: set %s", status, s.KeySource)
	case unauthorized:
		// The server's own words are left out, since they quote part of the key.
		r.explained = s.Errorf("HTTP %d: the API key was refused: check %s", status, s.KeySource)
	case status == http.StatusForbidden:
		r.explained = s.Errorf("HTTP 403: the API key may not make this call: check %s: %s", s.KeySource, said)
	case outgrown.MatchString(r.words) && status != http.StatusTooManyRequests: // some servers say it with a 500
		r.explained = s.Errorf("%s: start a new one, send it less, or use a model with a larger window: HTTP %d: %s", Outgrown, status, said)
	case status == http.StatusNotFound:
		r.explained = s.Errorf("HTTP 404: check the model's name and baseURL: %s", said)
	case status/100 == 3:
		r.explained = s.Errorf("HTTP %d: redirects are not followed: set the model's baseURL to the final address", status)
	case strings.HasPrefix(said, "Request too large"): // OpenAI's 429 for one that alone is over the rate limit
		r.explained = s.Errorf("HTTP %d: %s", status, said)
	case held, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests,
		status >= 500 && status != http.StatusNotImplemented: // vLLM's 501 is for a PDF, which no wait will mend
		r.explained = s.Passing("HTTP %d: %s", status, said)
		r.explained.RetryAfter = wait
	default:
		r.explained = s.Errorf("HTTP %d: %s%s", status, advise(r.words), said)
	}
	return r
}

func advise(words string) string {
	for _, a := range advice {
		if a.about.MatchString(words) {
			return a.step + ": "
		}
	}
	return ""
}

// complaint is what an error's body says.
type complaint struct {
	message string
	codes   []string // the most exact first
	wait    time.Duration
}

// readComplaint reads {"message": …}, perhaps inside "error" or "detail", perhaps inside a list.
// Whatever fits is kept, and a page of HTML says no more than its status.
func readComplaint(body json.RawMessage) complaint {
	if !json.Valid(body) {
		// Plain text, or JSON that was cut off in the input that it repeats.
		text, _, _ := strings.Cut(strings.TrimSpace(string(body)), `"input"`)
		if strings.HasPrefix(text, "<") {
			return complaint{}
		}
		return complaint{message: text}
	}
	if text, ok := jsonv.AsString(body); ok {
		return complaint{message: text}
	}
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		return readComplaint(list[0])
	}
	var e struct {
		Error, Detail, Message, Code, Details json.RawMessage
		Type, Param, Msg                      string
		Loc                                   []any
		Metadata                              struct {
			Raw   string
			Limit string `json:"limit_source"`
		}
	}
	_ = json.Unmarshal(body, &e)
	for _, inner := range []json.RawMessage{e.Error, e.Detail, e.Message} {
		if t := jsonv.Type(inner); t == "object" || t == "array" || t == "string" && e.Message == nil {
			return readComplaint(inner)
		}
	}
	c := complaint{codes: []string{jsonv.Text(e.Code), e.Type, e.Param, e.Metadata.Limit}}
	c.message, _ = jsonv.AsString(e.Message)
	if e.Msg != "" { // Mistral names the field at fault
		c.message = fmt.Sprint(e.Loc, " ", e.Msg)
	}
	if e.Metadata.Raw != "" { // OpenRouter passes on the body that it got
		c.message += ": " + cmp.Or(readComplaint([]byte(e.Metadata.Raw)).message, e.Metadata.Raw)
	}
	c.readDetails(e.Details)
	return c
}

// readDetails reads Anthropic's object or Google's list.
func (c *complaint) readDetails(raw json.RawMessage) {
	details := make([]struct {
		Code               string `json:"error_code"`
		Reason, RetryDelay string
		Violations         []struct{ QuotaID string }
	}, 1)
	if json.Unmarshal(raw, &details[0]) != nil {
		_ = json.Unmarshal(raw, &details)
	}
	for _, d := range details {
		c.codes = append(c.codes, d.Code, d.Reason)
		for _, v := range d.Violations {
			c.codes = append(c.codes, v.QuotaID)
		}
		if wait, err := time.ParseDuration(d.RetryDelay); err == nil {
			c.wait = min(max(wait, 0), 24*time.Hour)
		}
	}
}
