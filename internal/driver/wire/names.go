// Package wire is what travels through Temporal: the names of workflows,
// activities, signals and queries, and their payloads. Runs in flight depend on
// all of it, so a name never changes and a field is only ever added.
package wire

// Workflows.
const (
	RunWorkflow = "paraph.run"
	// DirectoryWorkflow ends at once. It exists so that clients can query the
	// workers of a task queue, which leaves nothing in any history.
	DirectoryWorkflow = "paraph.directory"
)

// DirectoryID is the workflow ID of a task queue's directory. No run's ID has a slash.
func DirectoryID(taskQueue string) string { return "paraph/directory/" + taskQueue }

// Signals of a run.
const (
	ApprovalSignal = "approval"
	// InputSignal carries one part of a sealed input that is too large for one payload.
	InputSignal = "paraph.input"
	// VisitSignal carries a sealed Visit.
	VisitSignal = "paraph.visit"
)

// Queries of a run.
const (
	PendingQuery = "pending"
	ReceiptQuery = "paraph.receipt"
	HeldQuery    = "paraph.held"
)

// Queries of the directory.
const (
	DescribeQuery  = "describe"
	SameInputQuery = "same-input"
	RunQuery       = "run"
	ViewQuery      = "view"
	RunsQuery      = "runs"
	RequestsQuery  = "requests"
	EventsQuery    = "events"
	OpenQuery      = "open"
	ReconcileQuery = "reconcile"
)

// Activities.
const (
	RecordActivity = "paraph.record"
	ModelActivity  = "paraph.model"
	ToolActivity   = "paraph.tool"
	FuncActivity   = "paraph.func"
	NotifyActivity = "paraph.notify"
	SealActivity   = "paraph.seal"
	UnparkActivity = "paraph.unpark"
)

// Local activities. Nobody outside a worker can complete one, so all that
// decides what a run may do happens in them.
const (
	AdmitActivity    = "paraph.admit"
	ResumeActivity   = "paraph.resume"
	ParkActivity     = "paraph.park"
	CheckActivity    = "paraph.check"
	EvaluateActivity = "paraph.evaluate"
	PureActivity     = "paraph.pure"
	DecideActivity   = "paraph.decide"
	HearActivity     = "paraph.hear"
	ReplyActivity    = "paraph.reply"
)
