package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
)

// HTTP makes the request that h describes.
func HTTP(ctx context.Context, h graph.HTTP, c Call) Outcome {
	req, err := c.request(ctx, h)
	if err != nil {
		return notSent(err)
	}
	var sent atomic.Bool
	resp, err := send(req, c, &sent)
	if err != nil {
		if err = binding.WithoutAddress(err); !sent.Load() {
			return notSent(err)
		}
		return unknown("the request got no answer: %v", err)
	}
	defer func() { _ = resp.Body.Close() }() // only read
	status := fmt.Sprintf("HTTP %d", resp.StatusCode)
	failed := resp.StatusCode/100 != 2
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResult+1))
	if err != nil {
		return unknown("the answer (%s) broke off: %v", status, binding.WithoutAddress(err))
	}
	if len(body) > MaxResult {
		return tooLarge(status, failed)
	}
	if resp.StatusCode >= 500 && req.Method != http.MethodGet {
		return unknown("it was answered %s", status)
	}
	o := answered(status, valueOf(string(body)), failed)
	o.Again, o.Wait = again(resp)
	return o
}

// again reports whether another try may be answered otherwise, and the wait that the server asks for.
func again(resp *http.Response) (bool, time.Duration) {
	code := resp.StatusCode
	if code < 500 && code != http.StatusRequestTimeout && code != http.StatusConflict && code != http.StatusTooManyRequests {
		return false, 0
	}
	wait := binding.RetryAfter(resp.Header)
	if resp.Header.Get("Retry-After") != "" {
		wait = max(wait, time.Millisecond) // "now" is still an invitation
	}
	return true, wait
}

func (c Call) request(ctx context.Context, h graph.HTTP) (*http.Request, error) {
	u, err := c.url(h.URL)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	method := strings.ToUpper(cmp.Or(h.Method, http.MethodPost))
	body, err := c.body(method, h)
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, binding.WithoutAddress(err)
	}
	if req.Header, err = headers(h.Headers, c.text); err != nil {
		return nil, err
	}
	if body != nil && req.Header.Get("Content-Type") == "" {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

func (c Call) body(method string, h graph.HTTP) ([]byte, error) {
	if len(h.Body) == 0 {
		if method == http.MethodGet || method == http.MethodHead {
			return nil, nil
		}
		return c.args(), nil
	}
	template, err := jsonv.Decode(h.Body)
	if err != nil {
		return nil, err
	}
	body, err := c.fill(template)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(body), nil
}
