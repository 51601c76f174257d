package activities

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.temporal.io/sdk/activity"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// notification is masked, and a Slack incoming webhook takes it as it is. Other receivers read the rest.
type notification struct {
	Type string    `json:"type"`
	Time time.Time `json:"timestamp"`
	Text string    `json:"text"`
	// Text is never read as markup, and Slack fetches no link that a model wrote.
	Markdown    bool              `json:"mrkdwn"`
	UnfurlLinks bool              `json:"unfurl_links"`
	UnfurlMedia bool              `json:"unfurl_media"`
	Run         string            `json:"run"`
	Graph       string            `json:"graph"`
	Link        string            `json:"link,omitempty"`
	Request     *approval.Request `json:"request,omitempty"`
	Outcome     string            `json:"outcome,omitempty"`
	Status      string            `json:"status,omitempty"`
	Error       string            `json:"error,omitempty"`
}

// slackText escapes the three characters with which text could mention a channel or disguise a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// partingTime is how long a worker that stops waits for a notification. Another worker tries it again.
const partingTime = 2 * time.Second

func named(run ledger.Run) string { return "Run " + run.ID + " of " + escape.Line(run.Graph) }

// send posts a notification if its event is wanted. which tells it from the run's others of that event.
func (n *notifier) send(ctx context.Context, run ledger.Run, which string, body notification, lines []string) error {
	if !n.wants(body.Type) {
		return nil
	}
	body.Run, body.Graph, body.Text = run.ID, run.Graph, slackText.Replace(strings.Join(lines, "\n"))
	// The time of the start tells apart runs with one ID in different ledgers.
	id := "msg_" + wire.Digest(fmt.Appendln(nil, run.ID, run.Started.UnixMilli(), body.Type, which))[:32]
	posting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			time.AfterFunc(partingTime, cancel)
		case <-posting.Done():
		}
	}()
	err := n.post(posting, id, jsonv.Encode(body))
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		n.Logger.Warn("cannot deliver a notification yet", "run", run.ID, "event", body.Type, "error", err)
		return errors.New(err.Error()) // to be tried again, even if it was a cancellation
	}
	return err
}

// post never repeats the URL, which for a webhook is the credential.
func (n *notifier) post(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.NotifyURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("PARAPH_NOTIFY_URL is not a URL")
	}
	now, signatures := time.Now(), make([]string, len(n.NotifySecrets))
	for i, secret := range n.NotifySecrets {
		signer, err := webhooks.NewWebhook(secret)
		if err == nil {
			signatures[i], err = signer.Sign(id, now, body)
		}
		if err != nil {
			return fmt.Errorf("PARAPH_NOTIFY_SECRET: %w", err)
		}
		request.Header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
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
