package narrate

import (
	"net/url"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Question is how a request is put to people.
type Question struct {
	// Asked is its title in a timeline. Needed and Does head it in a terminal, around its node's name.
	Asked, Needed, Does string
	// Subject is empty where the call's arguments say all.
	Subject string
	// Prompt invites an answer, and Hint says what else to give.
	Prompt, Hint string
}

// QuestionOf has the words for each kind of request.
func QuestionOf(r approval.Request) Question {
	const decide = "Decide here? [a]pprove or [r]eject: "
	worded := ""
	if !strings.HasPrefix(r.Subject, "Call "+r.Tool+" {") && r.Subject != "Call "+r.Tool && !strings.HasPrefix(r.Subject, "Call "+r.Tool+" [") {
		worded = r.Subject
	}
	fits := ""
	if len(r.Schema) > 0 {
		fits = "The answer must fit the schema " + string(r.Schema)
	}
	return map[approval.Kind]Question{
		approval.KindTool:     {Asked: "Asked for approval to call " + r.Tool, Needed: "Approval needed:", Does: "wants to call " + r.Tool + " with", Subject: worded, Prompt: decide},
		approval.KindGate:     {Asked: "Asked for approval", Needed: "Approval needed:", Does: "asks", Subject: r.Subject, Prompt: decide},
		approval.KindQuestion: {Asked: "Asked a question", Needed: "Question:", Does: "asks", Subject: r.Subject, Prompt: "> ", Hint: fits},
		approval.KindOutcome: {
			Asked: "Asked a person what happened", Needed: "Outcome unknown:", Does: "called " + r.Tool, Subject: r.Subject,
			Prompt: "Settle it here? [h]appened or [n]ot-happened: ",
			Hint:   "If it happened, add --result JSON with what it returned: later steps may read that.",
		},
	}[r.Kind]
}

// Answers has the words for each answer: what was done, the question before it is sent, and starter's command and flags.
var Answers = map[approval.Answer]struct{ Past, Confirm, Command, Flags string }{
	approval.Approve:     {"approved", "Approve", "approve", ""},
	approval.Reject:      {"rejected", "Reject", "reject", " --reason 'why not'"},
	approval.Reply:       {"answered", "Answer", "answer", " --text 'your answer'"},
	approval.Happened:    {"settled as happened", "Record that it happened,", "resolve", " --happened"},
	approval.NotHappened: {"settled as not happened", "Record that it did not happen,", "resolve", " --not-happened"},
}

// Starter returns the commands that answer a request, yes first. program is
// how the reader's shell runs starter. A request's ID needs no quoting.
func Starter(program string, r approval.Request, signed bool) (commands []string) {
	who := " " + r.ID + " --as " + escape.Shell(Sample(r))
	if signed {
		who += " --key ~/.ssh/id_ed25519"
	}
	for _, answer := range []approval.Answer{r.Kind.Terms().Yes, r.Kind.Terms().No} {
		if words, ok := Answers[answer]; ok && len(r.Schema) > 0 {
			commands = append(commands, program+" "+words.Command+who+" --value JSON")
		} else if ok {
			commands = append(commands, program+" "+words.Command+who+words.Flags)
		}
	}
	return commands
}

// Sample is the name in a request's ready commands: that of the one person who can answer, or else one that stands for any.
func Sample(r approval.Request) string {
	if r.Kind.Terms().Input && r.Role == "" {
		return r.StartedBy
	}
	return sign.SampleName
}

// Signal returns the data of an unsigned signal that says yes.
func Signal(r approval.Request) string {
	d := approval.Decision{Request: r.ID, Answer: r.Kind.Terms().Yes, By: Sample(r)}
	if r.Kind.Terms().Input {
		d.Value = jsonv.Encode("your answer")
	}
	return string(jsonv.Encode(d))
}

// InboxLink returns the address of a request's page. It keeps the query of base,
// which may hold the token of a local inbox.
func InboxLink(base, request string) string {
	u, err := url.Parse(base)
	if err != nil {
		return base
	}
	return u.JoinPath("requests", request).String()
}

// TemporalLink returns the address of a run in Temporal's web UI: while it is open, of the tab that shows what it asks.
func TemporalLink(ui, namespace string, run runstate.Summary) string {
	link := strings.TrimSuffix(ui, "/") + "/namespaces/" + url.PathEscape(namespace) + "/workflows/" + url.PathEscape(run.ID)
	if run.Sealed || run.Execution == "" {
		return link
	}
	return link + "/" + url.PathEscape(run.Execution) + "/user-metadata"
}
