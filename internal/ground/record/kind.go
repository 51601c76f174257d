package record

import (
	"encoding/json"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
)

// Kind says what a record is, and so which type its contents have.
type Kind string

// Events: what happened to the run.
const (
	KindStarted      Kind = "run.started"
	KindModelReplied Kind = "model.replied"
	KindModelWaiting Kind = "model.waiting"
	KindToolChecked  Kind = "tool.checked"
	KindToolReturned Kind = "tool.returned"
	KindFuncReturned Kind = "func.returned"
	KindEvaluated    Kind = "expr.evaluated"
	KindPolicyRead   Kind = "policy.read"
	KindDecision     Kind = "decision"
	KindRefusal      Kind = "refusal"
	KindTimerFired   Kind = "timer.fired"
	KindVisit        Kind = "serve.heard"
	KindReplied      Kind = "serve.replied"
	KindStopped      Kind = "run.stopped"
	KindContinued    Kind = "run.continued"
	KindHandover     Kind = "checkpoint"
)

// Commands: what the Machine asks of its driver.
const (
	KindModelCall    Kind = "model.call"
	KindModelAbandon Kind = "model.abandon"
	KindToolCheck    Kind = "tool.check"
	KindToolCall     Kind = "tool.call"
	KindFuncCall     Kind = "func.call"
	KindEvaluate     Kind = "expr.evaluate"
	KindReply        Kind = "serve.reply"
)

// Notes: what the Machine concluded.
const (
	KindNodeStarted   Kind = "node.started"
	KindNodeWaiting   Kind = "node.waiting"
	KindServing       Kind = "serve.opened"
	KindNodeFinished  Kind = "node.finished"
	KindNodeFailed    Kind = "node.failed"
	KindToolDenied    Kind = "tool.denied"
	KindRequestOpened Kind = "request.opened"
	KindRequestClosed Kind = "request.closed"
	KindFinished      Kind = "run.finished"
)

// The chain's own last records, which the Machine never sees.
const (
	KindSeal   Kind = attest.KindSeal
	KindErased Kind = attest.KindErased
)

var kinds = map[Kind]struct {
	decode func(json.RawMessage) (any, error)
	event  bool
	// answer is set on a command, and is the event that ends it.
	answer Kind
}{
	KindStarted:      {decode: as[Started], event: true},
	KindModelReplied: {decode: as[ModelReplied], event: true},
	KindModelWaiting: {decode: as[ModelWaiting], event: true},
	KindToolChecked:  {decode: as[ToolChecked], event: true},
	KindToolReturned: {decode: as[Returned], event: true},
	KindFuncReturned: {decode: as[Returned], event: true},
	KindEvaluated:    {decode: as[Evaluated], event: true},
	KindPolicyRead:   {decode: as[PolicyRead], event: true},
	KindDecision:     {decode: as[Decided], event: true},
	KindRefusal:      {decode: as[approval.Refusal], event: true},
	KindTimerFired:   {decode: as[TimerFired], event: true},
	KindVisit:        {decode: as[Visit], event: true},
	KindReplied:      {decode: as[Replied], event: true},
	KindStopped:      {decode: as[Stopped], event: true},
	KindContinued:    {decode: as[Continued], event: true},
	KindHandover:     {decode: as[Handover], event: true},

	KindModelCall:    {decode: as[ModelCall], answer: KindModelReplied},
	KindModelAbandon: {decode: as[ModelAbandon]},
	KindToolCheck:    {decode: as[ToolCall], answer: KindToolChecked},
	KindToolCall:     {decode: as[ToolCall], answer: KindToolReturned},
	KindFuncCall:     {decode: as[FuncCall], answer: KindFuncReturned},
	KindEvaluate:     {decode: as[Evaluate], answer: KindEvaluated},
	KindReply:        {decode: as[Reply], answer: KindReplied},

	KindNodeStarted:   {decode: as[NodeStarted]},
	KindNodeWaiting:   {decode: as[NodeWaiting]},
	KindServing:       {decode: as[Serving]},
	KindNodeFinished:  {decode: as[NodeFinished]},
	KindNodeFailed:    {decode: as[NodeFailed]},
	KindToolDenied:    {decode: as[Denial]},
	KindRequestOpened: {decode: as[Opened]},
	KindRequestClosed: {decode: as[Closed]},
	KindFinished:      {decode: as[Finished]},
	KindSeal:          {decode: as[Sealed]},
}

func as[T any](data json.RawMessage) (any, error) {
	var content T
	err := json.Unmarshal(data, &content)
	return content, err
}

// IsEvent reports whether records of this kind are fed to the Machine.
func (k Kind) IsEvent() bool { return kinds[k].event }

// Answer is the kind of event that ends a command of this kind, and empty for any other.
func (k Kind) Answer() Kind { return kinds[k].answer }
