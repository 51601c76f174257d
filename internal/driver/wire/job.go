package wire

import (
	"encoding/json"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Scope is what every activity needs to know of its run. Admission fixes it.
type Scope struct {
	Source string `json:"source"`
	// Redact has placeholders for its patterns.
	Redact graph.Redact `json:"redact,omitzero"`
	// Names is the pinned graph's catalog.Graph.Names. A run of the first release has none.
	Names string `json:"names,omitempty"`
	// NoLog is set if the graph has noLog channels.
	NoLog    bool   `json:"noLog,omitempty"`
	Roster   bool   `json:"roster,omitempty"`
	StartKey string `json:"startKey,omitempty"`
	// Issuer takes the place of StartKey in a run that a worker vouched for.
	Issuer string `json:"issuer,omitempty"`
	// Destinations has, in a graph with a gate, where each tool and MCP server led at the start, by its path.
	Destinations map[string]string `json:"destinations,omitempty"`
	record.Protection
	// Earlier lists the runs that this one goes on from, oldest first, and EarlierKeys the keys that started them.
	Earlier     []string `json:"earlier,omitempty"`
	EarlierKeys []string `json:"earlierKeys,omitempty"`
}

// Admitted answers a Start. With Failure, the run exists and must be sealed as failed.
type Admitted struct {
	// Execution is the Temporal execution that now owns the run.
	Execution string          `json:"execution"`
	Scope     Scope           `json:"scope"`
	Started   record.Started  `json:"started,omitzero"`
	Failure   *record.Failure `json:"failure,omitempty"`
}

// Head is the end of the chain as the ledger has acknowledged it.
type Head struct {
	Next int64  `json:"next"`
	Hash string `json:"hash,omitempty"`
}

// Batch is the records that follow a head, and what they change in the ledger's indexes.
type Batch struct {
	After   Head               `json:"after"`
	Records []record.Record    `json:"records,omitempty"`
	Status  record.Status      `json:"status,omitempty"`
	Open    []approval.Request `json:"open,omitempty"`
	Closed  []string           `json:"closed,omitempty"`
}

// PureLimit bounds a pure function, during which its run answers nothing else.
const PureLimit = 9 * time.Minute

// Job is the input of an activity.
type Job struct {
	// Command is absent when it is the ledger's record number Seq, or else the last record of Batch.
	Command json.RawMessage `json:"command,omitempty"`
	Seq     int64           `json:"seq,omitempty"`
	// Abandon asks only for what became of a call, which must not be made any more.
	Abandon bool  `json:"abandon,omitempty"`
	Scope   Scope `json:"scope,omitzero"`
	Batch   Batch `json:"batch,omitzero"`
	// Outage is set on a model call that has failed before. Heard lists the models' hosts that have answered the run.
	Outage Outage   `json:"outage,omitzero"`
	Heard  []string `json:"heard,omitempty"`
	// Output is the channel that a tool node's result is bound for.
	Output string `json:"output,omitempty"`
}

// Outage is what one attempt at a model call tells the next.
type Outage struct {
	// Model is the entry of the graph's models to ask. Tries and Waited count since it took over.
	Model  string        `json:"model"`
	Tries  int           `json:"tries,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`
	Total  time.Duration `json:"total,omitempty"`
	// Known is set if any of the models that were asked has answered the run.
	Known bool `json:"known,omitempty"`
}

// Done is the result of an activity.
type Done struct {
	Event json.RawMessage `json:"event,omitempty"`
	Head  Head            `json:"head,omitzero"`
	// Notify is set if the worker announces new requests.
	Notify bool `json:"notify,omitempty"`
	// Outage is set if Event is a record.ModelWaiting. Heard is a host to add to Job.Heard.
	Outage *Outage `json:"outage,omitempty"`
	Heard  string  `json:"heard,omitempty"`
}

// Sealing is the input of the last activity of a run.
type Sealing struct {
	Status record.Status `json:"status"`
	Error  string        `json:"error,omitempty"`
	// Code types the error of a run that failed before its first record.
	Code  string    `json:"code,omitempty"`
	Time  time.Time `json:"time"`
	Batch Batch     `json:"batch"`
}

// Deciding asks a worker who sent a signal, and what today's policy says of its request.
type Deciding struct {
	Scope  Scope         `json:"scope"`
	Signal []byte        `json:"signal"`
	Opened record.Opened `json:"opened"`
	// Rules and Run are as a check of the request's call would have them now.
	Rules json.RawMessage `json:"rules,omitempty"`
	Run   json.RawMessage `json:"run,omitempty"`
	machine.Setting
}

// Judged answers a Deciding with a refusal, or with a decision for the Machine to admit.
type Judged struct {
	Policy  *record.PolicyRead `json:"policy,omitempty"`
	Decided *record.Decided    `json:"decided,omitempty"`
	Refusal *approval.Refusal  `json:"refusal,omitempty"`
}

// Hearing asks a worker to open a sealed Visit and mask it. It is answered by a record.Visit, or by null for one that is not the run's agent's.
type Hearing struct {
	Scope  Scope  `json:"scope"`
	Sealed []byte `json:"sealed"`
}

// Receipt tells the sender of a signal what became of it.
type Receipt struct {
	Nonce   string            `json:"nonce"`
	Refusal *approval.Refusal `json:"refusal,omitempty"`
	// Next is the length of the chain once the signal's effects are on it.
	Next int64 `json:"next"`
}

// Resuming asks the ledger to hand a run on, if State is what its last record commits to.
type Resuming struct {
	From  string `json:"from"`
	State string `json:"state"`
	Head  Head   `json:"head"`
}

// Resumed answers a Resuming.
type Resumed struct {
	Execution string `json:"execution"`
	Notify    bool   `json:"notify,omitempty"`
}
