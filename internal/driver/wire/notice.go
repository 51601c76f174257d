package wire

// The events that PARAPH_NOTIFY_ON can list.
const (
	RequestOpened    = "request.opened"
	RequestEscalated = "request.escalated"
	RequestClosed    = "request.closed"
	RunEnded         = "run.ended"
	RunFailed        = "run.failed"
)

// NoticeWorkflow delivers one Notice by NoticeActivity. It is apart from the run, which it may outlive.
const (
	NoticeWorkflow = "paraph.notice"
	NoticeActivity = "paraph.notify-end"
)

// Notice names a request that closes or, without one, a run that ends. What is said of it comes from the ledger.
type Notice struct {
	Run     string `json:"run"`
	Request string `json:"request,omitempty"`
}

// ID is that of the notice's workflow.
func (n Notice) ID() string { return "paraph/notice/" + n.Run + "/" + n.Request }
