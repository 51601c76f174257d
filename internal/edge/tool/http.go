package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// HTTP makes the request that h describes, and follows the redirects that are safe to follow.
func HTTP(ctx context.Context, h graph.HTTP, c Call) Outcome {
	req, err := c.request(ctx, h)
	if err != nil {
		return notSent(err)
	}
	o := (&trip{call: c}).fetch(req)
	o.ReadOnly = readOnly(req.Method)
	return o
}

func readOnly(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// fetch sends one request of a trip, and goes on from its answer.
func (t *trip) fetch(req *http.Request) Outcome {
	var sent atomic.Bool
	resp, err := send(t.watch(req), t.call, &sent)
	if err != nil {
		if err = catalog.WithoutAddress(err); !sent.Load() {
			return notSent(err)
		}
		return unknown("the request got no answer: %v", err)
	}
	defer func() { _ = resp.Body.Close() }() // only read
	switch code := resp.StatusCode; {
	case code == http.StatusSeeOther && !readOnly(req.Method):
		return t.collect(req, resp)
	case (code == http.StatusMovedPermanently || code == http.StatusFound) && !readOnly(req.Method):
		// Servers say this of what they have done, and also of what they will not look at, as when a login is due.
		o := unknown("it was answered %s, which does not say whether it took effect; if the address has moved, correct the tool's url", statusOf(resp))
		o.Status, o.Again = statusOf(resp), false
		return o
	case redirects(code):
		next, err := t.redirect(req, resp, req.Method)
		if err != nil {
			return answered(statusOf(resp), jsonv.Encode("the redirect was not followed: "+err.Error()), true)
		}
		_ = resp.Body.Close()
		o := t.fetch(next)
		if o.End == NotSent && code != http.StatusTemporaryRedirect && code != http.StatusPermanentRedirect {
			// Only those two say that the request itself was not acted on.
			o = answered(statusOf(resp), jsonv.Encode("the address that it named could not be reached"), true)
		}
		return o
	}
	return t.call.outcomeOf(resp, readOnly(req.Method))
}

// collect fetches the result that a 303 points to. The call has happened, whatever becomes of that.
func (t *trip) collect(req *http.Request, resp *http.Response) Outcome {
	_ = resp.Body.Close()
	t.call.Key, t.call.Idempotent = "", true
	var why string
	if next, err := t.redirect(req, resp, http.MethodGet); err != nil {
		why = err.Error()
	} else if o := t.fetch(next); o.End == Answered && (!o.Failed || o.Lost) {
		return o
	} else {
		why = cmp.Or(o.Status, "no answer") // o.Cause may say "not sent", which the call itself was
	}
	why = fmt.Sprintf("the address that it named could not be read (%s)", why)
	if t.call.File {
		return dropped(statusOf(resp), why, false)
	}
	return answered(statusOf(resp), jsonv.Encode(map[string]string{
		"location": resp.Header.Get("Location"),
		"note":     "the call took effect, but " + why,
	}), false)
}

// outcomeOf reads a final answer. harmless says that its request asked for no change.
func (c Call) outcomeOf(resp *http.Response, harmless bool) Outcome {
	status, failed := statusOf(resp), resp.StatusCode/100 != 2
	var o Outcome
	switch body, err := readBody(resp); {
	case errors.Is(err, errTooLarge):
		o = tooLarge(status, failed)
	case err != nil && !failed:
		o = unknown("it was answered %s, which says that it took effect, but the answer broke off: %v", status, err)
		o.Status = status
		return o
	case err != nil:
		o = answered(status, jsonv.Encode(fmt.Sprint("the answer broke off: ", err)), true)
	case failed:
		o = answered(status, complaint(readable(body, resp.Header.Get("Content-Type"))), true)
	default:
		o = answered(status, c.result(fileName(resp.Header), resp.Header.Get("Content-Type"), body), false)
	}
	if resp.StatusCode >= 500 && !harmless {
		// A gateway gives up, or a server fails, just as well after the effect as before it.
		o.End, o.Cause = Unknown, "it was answered "+status
	}
	o.Again, o.Wait = again(resp)
	o.Declined = resp.StatusCode/100 == 4
	return o
}

func statusOf(resp *http.Response) string { return fmt.Sprintf("HTTP %d", resp.StatusCode) }

// again reports whether another try may be answered otherwise, and the wait that the server asks for.
func again(resp *http.Response) (bool, time.Duration) {
	code := resp.StatusCode
	if code < 500 && code != http.StatusRequestTimeout && code != http.StatusConflict && code != http.StatusTooManyRequests {
		return false, 0
	}
	wait := catalog.RetryAfter(resp.Header)
	if resp.Header.Get("Retry-After") != "" {
		wait = max(wait, time.Millisecond) // "now" is still an invitation
	}
	return true, wait
}
