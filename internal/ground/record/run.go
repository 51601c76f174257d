package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
)

// Status is how a run, a node or a request stands.
type Status string

// The statuses of a run.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Rejected  Status = "rejected"
	Expired   Status = "expired"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Statuses lists those that a run can have.
var Statuses = []Status{Running, Waiting, Completed, Rejected, Expired, Failed, Cancelled}

// Over reports whether a run with this status has ended.
func (s Status) Over() bool { return s != Running && s != Waiting }

// Values maps channels or variables to masked JSON values.
type Values = map[string]json.RawMessage

// Started opens a run and pins its graph.
type Started struct {
	Machine int    `json:"machine"`
	Run     string `json:"run"`
	// Source is the name under which workers serve the graph.
	Source    string             `json:"source"`
	StartedBy string             `json:"startedBy"`
	Assurance approval.Assurance `json:"assurance"`
	Signature *StartSignature    `json:"signature,omitempty"`
	Input     Values             `json:"input"`
	Graph     json.RawMessage    `json:"graph"`
	// Listed holds the tools of each MCP server, by the server's path.
	Listed map[string][]Tool `json:"listed,omitempty"`
	// Pure names the Go functions that have no effects.
	Pure  []string `json:"pure,omitempty"`
	Nonce string   `json:"nonce"`
	// Roster is set when a roster was in force, and bars asserted names for good.
	Roster     bool `json:"roster,omitempty"`
	FailedOpen bool `json:"failedOpen,omitempty"`
	// Protection and Destinations are owed by a run that goes on from this one too. In a graph with a gate,
	// the second has a keyed digest of where each tool and MCP server led, by its path.
	Protection   Protection        `json:"protection,omitzero"`
	Destinations map[string]string `json:"destinations,omitempty"`
	// Retries is set on a run that goes on from a failed one.
	Retries *Parent `json:"retries,omitempty"`
}

// Protection is what the process that admitted a run was set to give it, and every other then owes it.
type Protection struct {
	BlockSecrets bool `json:"blockSecrets,omitempty"`
	Analyzer     bool `json:"analyzer,omitempty"`
	Rewriter     bool `json:"rewriter,omitempty"`
	FailClosed   bool `json:"failClosed,omitempty"`
}

// With returns the stricter of two.
func (p Protection) With(q Protection) Protection {
	return Protection{p.BlockSecrets || q.BlockSecrets, p.Analyzer || q.Analyzer, p.Rewriter || q.Rewriter, p.FailClosed || q.FailClosed}
}

// Parent is a failed run, as the one that goes on from it knows it.
type Parent struct {
	Run string `json:"run"`
	// Seal is the hash of its seal.
	Seal string `json:"seal"`
	// Before lists the runs that it went on from itself, oldest first.
	Before []string `json:"before,omitempty"`
	// Starters and StartKeys say who started it and the runs before it, oldest first.
	Starters  []string `json:"starters"`
	StartKeys []string `json:"startKeys,omitempty"`
	// State is the Machine's where the run failed, with all that came back after that.
	State json.RawMessage `json:"state,omitempty"`
	// Claimed says what the ledger knows of the calls that were claimed, and whose results that state lacks.
	Claimed []Returned `json:"claimed,omitempty"`
}

// Runs lists the run and those before it, oldest first. A nil Parent has none.
func (p *Parent) Runs() []string {
	if p == nil {
		return nil
	}
	return append(slices.Clip(p.Before), p.Run)
}

// StartSignature proves who started a run.
type StartSignature struct {
	Key   string `json:"key"`
	Input string `json:"input"` // digest of the sealed input
	Proof string `json:"proof"`
	// Issuer is set if Key is a worker's, which vouches for a sign-in or an API token.
	Issuer string `json:"issuer,omitempty"`
}

// Failure says why a step, or a run, did not succeed.
type Failure struct {
	Message string `json:"message"`
	// Code is set on failures that end the run whatever onError says.
	Code string `json:"code,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// Failf returns an error that goes on the chain as its step's failure.
func Failf(format string, args ...any) error { return &Failure{Message: fmt.Sprintf(format, args...)} }

// Limitf is Failf for a limit, which ends the run.
func Limitf(format string, args ...any) error {
	return &Failure{Code: CodeLimit, Message: fmt.Sprintf(format, args...)}
}

// TooDeep is the failure of a write past MaxNesting.
func TooDeep(channel string) error {
	return Limitf("channel %s would nest more than %d levels deep; a loop may be wrapping its own value", channel, MaxNesting)
}

// The codes of failures that no onError can catch.
const (
	CodeLimit            = "limit"
	CodeSecretBlocked    = "secret-blocked"
	CodeRedactionBlocked = "redaction-blocked"
	CodeRedactionFailed  = "redaction-failed"
	CodeStopped          = "stopped"
)

// Stopped ends a run from outside: Cancelled by a person, or Failed by its driver.
type Stopped struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
}

// Continued sets a busy Machine going again.
type Continued struct{}

// Sealed is the part of a seal that says how the run ended. Code is in the record's labels.
type Sealed struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	Code   string `json:"code,omitempty"`
}

// Handover commits to the state that one Temporal execution hands to the next.
type Handover struct {
	State string `json:"state"`
}

// NodeStarted notes that a node began.
type NodeStarted struct {
	Step int    `json:"step"`
	Type string `json:"type"`
	// Resumed is set on a visit that began in the run which this one goes on from.
	Resumed bool `json:"resumed,omitempty"`
}

// NodeWaiting notes that a node waits for a time to come.
type NodeWaiting struct {
	Step  int       `json:"step"`
	Until time.Time `json:"until"`
}

// NodeFinished notes what a node wrote and where the run went next.
type NodeFinished struct {
	Step   int     `json:"step"`
	Writes []Write `json:"writes,omitempty"`
	Next   string  `json:"next"`
}

// Write is a value on its way to a channel's reducer.
type Write struct {
	Channel string          `json:"channel"`
	Value   json.RawMessage `json:"value,omitempty"`
	// By, in a note, takes the place of a long Value: it is the call of the expr.evaluate that has it.
	By int `json:"by,omitempty"`
}

// NodeFailed notes that a node did not finish. Next is its onError, if that runs.
type NodeFailed struct {
	Step   int    `json:"step"`
	Status Status `json:"status"`
	Error  string `json:"error"`
	Next   string `json:"next,omitempty"`
}

// Finished is the result of a run.
type Finished struct {
	Status   Status           `json:"status"`
	Channels Values           `json:"channels"`
	Error    string           `json:"error,omitempty"`
	Code     string           `json:"code,omitempty"`
	Usage    map[string]Usage `json:"usage,omitempty"`
}
