package activities

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// notifier tells approvers of new requests.
type notifier struct {
	*Config
	runs   *opener
	client *http.Client
}

// notification is a body that a Slack incoming webhook takes as it is. Other receivers read Request.
type notification struct {
	Text string `json:"text"`
	// Text is never read as markup, and Slack fetches no link that a model wrote.
	Markdown    bool             `json:"mrkdwn"`
	UnfurlLinks bool             `json:"unfurl_links"`
	UnfurlMedia bool             `json:"unfurl_media"`
	Link        string           `json:"link,omitempty"`
	Request     approval.Request `json:"request"`
}

// slackText escapes the three characters with which text could mention a channel or disguise a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// maxSubject keeps a notification's text within what Slack shows, in characters.
const maxSubject = 2000

// notify posts a new or escalated request, masked, to PARAPH_NOTIFY_URL.
func (n *notifier) notify(ctx context.Context, q approval.Request) (wire.Done, error) {
	if _, err := n.runs.own(ctx); err != nil || n.NotifyURL == "" {
		return wire.Done{}, err
	}
	body := notification{Request: q}
	lines := []string{fmt.Sprintf("Run %s waits at %s: %s", q.Run, escape.Line(q.Node), escape.Clip(escape.Line(q.Subject), maxSubject)), narrate.Needs(q)}
	for _, why := range narrate.Reasons(q) {
		lines = append(lines, "Why: "+escape.Line(why))
	}
	if q.Said != "" {
		lines = append(lines, "The agent said: "+escape.Line(q.Said))
	}
	if slices.ContainsFunc(q.Escalations(), time.Now().After) {
		lines[0] = "Escalated. " + lines[0]
	}
	if inbox := n.Inbox(); inbox != "" {
		body.Link = narrate.InboxLink(inbox, q.ID)
		lines = append(lines, body.Link)
	}
	roster, _ := n.Catalog.Roster() // only to word the command
	body.Text = slackText.Replace(strings.Join(append(lines, narrate.Starter("starter", q, roster != nil)...), "\n"))
	err := n.post(ctx, jsonv.Encode(body))
	if err != nil && ctx.Err() == nil {
		n.Logger.Warn("cannot notify approvers yet", "run", q.Run, "request", q.ID, "error", err)
	}
	return wire.Done{}, err
}

// post never repeats the URL, which for a webhook is the credential.
func (n *notifier) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.NotifyURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("PARAPH_NOTIFY_URL is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.client.Do(request)
	if err != nil {
		return fmt.Errorf("PARAPH_NOTIFY_URL: %w", catalog.WithoutAddress(err))
	}
	_ = response.Body.Close() // the status says all
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("PARAPH_NOTIFY_URL answered HTTP %d", response.StatusCode)
	}
	return nil
}
