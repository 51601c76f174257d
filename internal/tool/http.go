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

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
)

// HTTP makes the request that h describes. Any answer is a Result, failed unless it is 2xx.
func HTTP(ctx context.Context, h graph.HTTP, c Call) (Result, error) {
	req, err := c.request(ctx, h)
	if err != nil {
		return Result{}, notSent(err)
	}
	var sent atomic.Bool
	resp, err := send(req, c, &sent)
	if err != nil {
		if err = binding.WithoutAddress(err); !sent.Load() {
			return Result{}, notSent(err)
		}
		return Result{}, fmt.Errorf("the request got no answer: %w", err)
	}
	defer func() { _ = resp.Body.Close() }() // only read
	status := fmt.Sprintf("HTTP %d", resp.StatusCode)
	if resp.ContentLength > MaxResult && req.Method != http.MethodHead {
		return tooLarge(status), nil
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResult+1))
	if err != nil {
		return Result{}, fmt.Errorf("the answer (%s) broke off: %w", status, binding.WithoutAddress(err))
	}
	if len(body) > MaxResult {
		return tooLarge(status), nil
	}
	return Result{Value: valueOf(string(body)), Failed: resp.StatusCode/100 != 2, Status: status}, nil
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
