package record

import (
	"encoding/json"
	"time"

	"github.com/paraph-go/paraph/approval"
)

// Command is what every command starts with.
type Command struct {
	// Call is unique in the run. The answering event repeats it.
	Call int `json:"call"`
	// Node is the node's path: "review", or "checks/review" in the graph that node checks runs.
	Node string `json:"node"`
	// Hide is set when the answer is bound for a noLog channel.
	Hide    bool          `json:"hide,omitempty"`
	Retry   int           `json:"retry,omitempty"`
	Timeout time.Duration `json:"timeoutNanos,omitempty"`
	// Repeats is the call of an earlier run that this one makes again, under the same idempotency key.
	Repeats int `json:"repeats,omitempty"`
}

// Answer is what every event that answers a command starts with.
type Answer struct {
	Call    int      `json:"call"`
	Failure *Failure `json:"failure,omitempty"`
	// FailedOpen is set when a redaction service failed and the text went on without it.
	FailedOpen bool `json:"failedOpen,omitempty"`
}

// ToolCall asks for a call to be checked against today's policy (KindToolCheck),
// or checked and made (KindToolCall).
type ToolCall struct {
	Command
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// FromModel is set when a model, and not the graph, chose the arguments.
	FromModel bool `json:"fromModel,omitempty"`
	// Text is set when the result is bound for a string channel.
	Text bool `json:"text,omitempty"`
	// File is set when the result is bound for a file channel.
	File bool `json:"file,omitempty"`
	// When is the pinned approval condition, which a check evaluates on real values.
	When string `json:"when,omitempty"`
	// Rules takes the place of When if the pinned policy has more than a condition on args. It is a graph's approval.
	Rules json.RawMessage `json:"rules,omitempty"`
	// Run is as much of the variable run as the pinned policy reads.
	Run json.RawMessage `json:"run,omitempty"`
	// Undone, on a check, is an earlier attempt that a person has said did not happen.
	Undone int `json:"undone,omitempty"`
	// Grant is the request that people approved.
	Grant *approval.Request `json:"grant,omitempty"`
}

// Verdict is what a worker makes of a call before it is made.
type Verdict struct {
	// Refused says why the call can never be made as it is.
	Refused string `json:"refused,omitempty"`
	// When is set if ToolCall.When held, or could not be evaluated.
	When bool `json:"when,omitempty"`
	// Facts has what real values and the ledger said of each of ToolCall.Rules.
	Facts []Fact `json:"facts,omitempty"`
	// Denied says why those rules, or today's, forbid the call.
	Denied string `json:"denied,omitempty"`
	// Rule is set if they ask for approval, and More if several do.
	Rule *approval.Rule  `json:"rule,omitempty"`
	More []approval.Rule `json:"more,omitempty"`
	// Subject words the request, if the tool says how.
	Subject string `json:"subject,omitempty"`
	// Binding, Destination and Editable are today's, for the request.
	Binding     string             `json:"binding,omitempty"`
	Destination string             `json:"destination,omitempty"`
	Editable    *approval.Editable `json:"editable,omitempty"`
	// Adds gives a run of version 1 what later ones always have: Rule applies beside
	// the pinned rule and that of an edited request, and takes the place of neither.
	Adds bool `json:"adds,omitempty"`
}

// Rules lists Rule and More.
func (v Verdict) Rules() []approval.Rule {
	if v.Rule == nil {
		return nil
	}
	return append([]approval.Rule{*v.Rule}, v.More...)
}

// Fact is what a verdict on one rule rests on.
type Fact struct {
	// When is set if the rule's condition held, is absent, or Failed to be evaluated.
	When   bool `json:"when"`
	Failed bool `json:"failed,omitempty"`
	// Total is set if the rule has one, and When is.
	Total *approval.Total `json:"total,omitempty"`
}

// RunVar is the variable run. Its fields are in the order of their keys, so that it is written in stored form.
type RunVar struct {
	Calls     Values    `json:"calls"`
	ID        string    `json:"id"`
	StartedAt time.Time `json:"startedAt"`
	StartedBy string    `json:"startedBy"`
}

// How a call can end, besides Failed, Rejected and Expired.
const (
	OK     Status = "ok"
	Denied Status = "denied"
)

// Denial notes that a rule forbade a call.
type Denial struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	Why  string          `json:"why"`
}

// ToolChecked answers a check.
type ToolChecked struct {
	Answer
	Verdict
}

// Returned answers a tool call or a function call. Failure means that nothing
// took effect, or that the call is safe to abandon.
type Returned struct {
	Answer
	Value json.RawMessage `json:"value,omitempty"`
	// Status is set when the tool answered with an error, such as "HTTP 404".
	Status string `json:"status,omitempty"`
	// Unknown says why nobody knows whether the call took effect.
	Unknown string `json:"unknown,omitempty"`
	// Withheld is set when the call was not made, because it is refused or needs (new) approval.
	Withheld *Verdict `json:"withheld,omitempty"`
	// Kept lists the masked values of which the tool got only the placeholder: each by name, or all of a kind by that.
	Kept []string `json:"kept,omitempty"`
	// Void is set on a call that counts toward no total: it was not sent, or was answered 4xx.
	Void bool `json:"void,omitempty"`
}

// FuncCall asks for a Go function to be run on the graph's channels.
type FuncCall struct {
	Command
	Func  string `json:"func"`
	State Values `json:"state"`
	// NoLog lists the channels whose writes must be hidden.
	NoLog []string `json:"noLog,omitempty"`
	Pure  bool     `json:"pure,omitempty"`
}

// The operations of an Evaluate.
const (
	OpValue     = "value"     // the value of Source
	OpCondition = "condition" // whether Source holds
	OpItems     = "items"     // the elements of Source, each masked on its own
	OpWrite     = "write"     // Value reduced into Channel
	OpSpill     = "spill"     // Value by reference
)

// Evaluate asks for work on values that the run holds only as placeholders.
type Evaluate struct {
	Command
	Op      string          `json:"op"`
	Source  string          `json:"source,omitempty"`
	Vars    Values          `json:"vars,omitempty"`
	Channel *Channel        `json:"channel,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}

// Channel is the target of an OpWrite.
type Channel struct {
	Name    string          `json:"name"`
	Type    string          `json:"type"`
	Reducer string          `json:"reducer,omitempty"`
	Current json.RawMessage `json:"current,omitempty"`
}

// Evaluated answers an Evaluate.
type Evaluated struct {
	Answer
	Value json.RawMessage `json:"value,omitempty"`
}
