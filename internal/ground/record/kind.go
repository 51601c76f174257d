// Package record defines the contents of the records that describe a run. Events
// go into the Machine, and everything else comes out of it. These shapes are
// stored in ledgers, capsules and workflow history, so a field is only ever added.
// docs/records.md describes them for auditors.
package record

// Version names the Machine's behaviour. The first record of a run holds it.
// docs/records.md says when it must change, and how the earlier ones differ.
const Version = 2

// Events: what happened to the run.
const (
	KindStarted      = "run.started"
	KindModelReplied = "model.replied"
	KindModelWaiting = "model.waiting"
	KindToolChecked  = "tool.checked"
	KindToolReturned = "tool.returned"
	KindFuncReturned = "func.returned"
	KindEvaluated    = "expr.evaluated"
	KindPolicyRead   = "policy.read"
	KindDecision     = "decision"
	KindRefusal      = "refusal"
	KindTimerFired   = "timer.fired"
	KindStopped      = "run.stopped"
	KindContinued    = "run.continued"
	KindCheckpoint   = "checkpoint"
)

// Commands: what the Machine asks of its driver.
const (
	KindModelCall    = "model.call"
	KindModelAbandon = "model.abandon"
	KindToolCheck    = "tool.check"
	KindToolCall     = "tool.call"
	KindFuncCall     = "func.call"
	KindEvaluate     = "expr.evaluate"
)

// Notes: what the Machine concluded.
const (
	KindNodeStarted   = "node.started"
	KindNodeFinished  = "node.finished"
	KindNodeFailed    = "node.failed"
	KindRequestOpened = "request.opened"
	KindRequestClosed = "request.closed"
	KindFinished      = "run.finished"
)

// IsEvent reports whether records of this kind are fed to the Machine.
func IsEvent(kind string) bool {
	switch kind {
	case KindStarted, KindModelReplied, KindModelWaiting, KindToolChecked, KindToolReturned, KindFuncReturned, KindEvaluated,
		KindPolicyRead, KindDecision, KindRefusal, KindTimerFired, KindStopped, KindContinued, KindCheckpoint:
		return true
	}
	return false
}

// Labels are the facts that a record shows without its contents.
const (
	LabelGraph        = "graph"
	LabelMachine      = "machine"
	LabelNode         = "node"
	LabelRequest      = "request"
	LabelConversation = "conversation"
	LabelCode         = "code"
	LabelStatus       = "status"
)

// Size limits, in bytes.
const (
	// Inline is the largest value that a run holds itself. Larger ones travel by reference.
	Inline = 32 << 10
	// MaxRecord keeps every record well inside Temporal's payload limit.
	MaxRecord = 1 << 20
)

const (
	// MaxItems is the most elements that one each node takes.
	MaxItems = 10_000
	// MaxCalls is the most tool calls in one reply of a model.
	MaxCalls = 256
)
