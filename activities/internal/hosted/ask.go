package hosted

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Quirk is a change to a request that some server needs.
type Quirk string

// Quirks is the set that one request is made with.
type Quirks map[Quirk]bool

// The quirks that any API may need. A provider adds its own.
const (
	// NoFormat gives the answer's schema in the prompt only.
	NoFormat Quirk = "no format"
	// NoReasoning leaves out the reasoning of earlier turns.
	NoReasoning Quirk = "no reasoning"

	callsAsText       Quirk = "earlier calls as text"
	plainSchemas      Quirk = "plain schemas"
	fewTools          Quirk = "few tools"
	shortDescriptions Quirk = "short descriptions"
)

// A Rule says when a quirk is needed.
type Rule struct {
	quirk           Quirk
	server, refusal *regexp.Regexp
}

// Need makes a rule from two patterns. server matches "HOST MODEL" where the need is
// known, and may be empty. refusal matches the words of any other server that has it.
func Need(q Quirk, server, refusal string) Rule {
	return Rule{q, regexp.MustCompile("(?i)" + cmp.Or(server, "^$")), regexp.MustCompile("(?i)" + refusal)}
}

var everywhere = []Rule{
	Need(NoFormat, `^api\.deepseek\.com `, `response.format|response mime type|json.schema|json_validate_failed|json mode|structured.output|`+
		`(text|output_config)\.format|grammar|too many (optional )?parameters|too complex`),
	// Reasoning is bound to an account, a model, or the conversation before it, and each can change while a run waits.
	Need(NoReasoning, "", `invalid .?signature|thinking.* cannot be modified|corrupted thought signature|signature is not valid|`+
		`encrypted.content.* could not be|invalid_encrypted_content|item with id .* not found|`+
		`(reasoning|reasoning_content|reasoning_details|thinking_blocks|provider_specific_fields)\W+(is unsupported|(msg\W+)?extra inputs)`),
	Need(plainSchemas, `gemini`, `function_declarations|cannot unmarshal .*tools\.function`),
	// Responses names no limit, but answers 500 to some hundreds of tools, which would pass for an outage.
	Need(fewTools, `^\S*\.(groq|openai)\.com `, `\b128\b|too many tools`),
	Need(shortDescriptions, "", `description'?: string too long`),
}

// NoReply stands for an empty turn, which some APIs refuse. Leaving the turn out would break their order of roles.
const NoReply = "(no reply)"

// Ask makes one attempt at a reply. send gets req as the APIs spell it, and is called
// again with one more quirk whenever the server refuses it for a reason that a rule knows.
// Nothing is remembered, so every worker sends the same requests.
func (s Server) Ask(ctx context.Context, req model.Request, own []Rule, send func(model.Request, Quirks) (model.Reply, error)) (model.Reply, error) {
	rules, quirks := slices.Concat(own, everywhere), Quirks{}
	if hasStrayCalls(req) {
		rules = append(rules, strayCalls)
	}
	for _, r := range rules {
		quirks[r.quirk] = r.server.MatchString(s.URL.Hostname() + " " + s.Model)
	}
	for {
		tools := offer(req.Tools, quirks)
		reply, err := send(spell(req, tools, quirks), quirks)
		if err == nil {
			for i, c := range reply.Calls {
				reply.Calls[i] = tools.meant(c)
			}
			if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
				reply.Text, reply.State = "", nil
			}
			reply.Model = cmp.Or(reply.Model, s.Model)
			return reply, nil
		}
		r, ok := errors.AsType[*refused](err)
		if ok && garbled.MatchString(r.words) {
			return model.Reply{Garbled: r.Error(), Model: s.Model}, nil
		}
		if !ok || !quirks.learn(rules, r) {
			return model.Reply{}, s.failure(ctx, err)
		}
	}
}

func (q Quirks) learn(rules []Rule, r *refused) bool {
	if r.status != http.StatusBadRequest && r.status != http.StatusNotFound && r.status != http.StatusUnprocessableEntity || outgrown.MatchString(r.words) {
		return false
	}
	for _, rule := range rules {
		if !q[rule.quirk] && rule.refusal.MatchString(r.words) {
			q[rule.quirk] = true
			return true
		}
	}
	return false
}

// spell returns a copy of req that holds nothing which the APIs refuse.
func spell(req model.Request, tools offered, quirks Quirks) model.Request {
	req.Tools, req.System = tools.list, paragraphs(req.System, tools.manual)
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		m := &req.Messages[i]
		m.Calls = slices.Clone(m.Calls)
		for j, c := range m.Calls {
			m.Calls[j] = tools.spelt(c)
		}
		if m.Role == model.Assistant && len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "" {
			m.Text = NoReply
		}
		if quirks[NoReasoning] {
			m.State = nil
		}
	}
	if quirks[callsAsText] {
		req.Messages = retell(req.Messages)
	}
	return req
}

// WithSchema adds the schema of the answer to the system prompt, for a server that cannot enforce it all.
func WithSchema(req model.Request) string {
	return paragraphs(req.System, "Give your final answer as one JSON value, with nothing around it, that fits this JSON Schema: "+jsonv.Text(req.Schema))
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
