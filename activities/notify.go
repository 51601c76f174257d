package activities

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// notifier tells PARAPH_NOTIFY_URL of requests, and of the ends of runs.
type notifier struct {
	*Config
	runs   *opener
	client *http.Client
	// untried holds the IDs of the requests and notices that this worker has just opened or started, and not yet tried to deliver.
	untried sync.Map
}

func (n *notifier) wants(event string) bool {
	if len(n.NotifyOn) == 0 {
		return n.NotifyURL != "" && (event == wire.RequestOpened || event == wire.RequestEscalated)
	}
	return n.NotifyURL != "" && slices.Contains(n.NotifyOn, event)
}

// maxSubject keeps a notification's text within what Slack shows, in characters.
const maxSubject = 2000

func clipped(text string) string { return escape.Clip(escape.Line(text), maxSubject) }

// notify posts a new or escalated request.
func (n *notifier) notify(ctx context.Context, q approval.Request) (wire.Done, error) {
	defer n.untried.Delete(q.ID)
	r, err := n.runs.own(ctx)
	if err != nil {
		return wire.Done{}, err
	}
	body := notification{Type: wire.RequestOpened, Time: q.OpenedAt, Request: &q}
	// The first attempt's time decides, so that a retry is the same message.
	for _, due := range q.Escalations() {
		if due.After(body.Time) && !due.After(activity.GetInfo(ctx).ScheduledTime) {
			body.Type, body.Time = wire.RequestEscalated, due
		}
	}
	lines := []string{fmt.Sprintf("%s waits at %s: %s", named(r.row), escape.Line(q.Node), clipped(q.Subject)), narrate.Needs(q)}
	if body.Type == wire.RequestEscalated {
		lines[0] = "Escalated. " + lines[0]
	}
	for _, why := range narrate.Reasons(q) {
		lines = append(lines, "Why: "+escape.Line(why))
	}
	if q.Said != "" {
		lines = append(lines, "The agent said: "+clipped(q.Said))
	}
	if inbox := n.Inbox(); inbox != "" {
		body.Link = narrate.InboxLink(inbox, q.ID)
		lines = append(lines, body.Link)
	}
	roster, _ := n.Catalog.Roster() // only to word the command
	lines = append(lines, narrate.Starter("starter", q, roster != nil)...)
	return wire.Done{}, n.send(ctx, r.row, q.ID+" "+strconv.FormatInt(body.Time.UnixMilli(), 10), body, lines)
}
