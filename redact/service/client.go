// Package service holds the clients of redaction services: a Presidio analyzer, and
// any service that speaks the {"texts": […]} protocol.
//
// Both try a request three times at most, follow no redirect, and remember recent
// answers so that a text is sent once. A failure wraps [redact.ErrServiceFailed].
// No error holds the text, the answer, the token, or more of the URL than its host.
package service

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/paraph-go/paraph/redact"
)

const attempts = 3

type client struct {
	url     *url.URL
	token   string
	http    *http.Client
	backoff time.Duration // before the second attempt; it doubles
}

func newClient(rawURL, token string) (*client, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("the redaction service's URL must look like http://HOST:PORT/PATH or https://HOST/PATH")
	}
	return &client{url: u, token: token, backoff: 200 * time.Millisecond, http: &http.Client{
		Timeout: 15 * time.Second,
		// A redirect would send the text somewhere nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// post sends request until read accepts the answer or the attempts run out.
func (c *client) post(ctx context.Context, request any, read func(status int, body []byte) error) error {
	payload, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		status, body, err := c.send(ctx, payload)
		if err == nil {
			err = read(status, body)
		}
		switch {
		case err == nil, errors.Is(err, redact.ErrBlocked):
			return err
		case ctx.Err() != nil:
			// The caller gave up. That is no failure of the service, and no reason to fail open.
			return ctx.Err()
		case attempt == attempts || isFinal(status):
			return fmt.Errorf("%w: %s: %w (attempt %d of %d)", redact.ErrServiceFailed, c.url.Host, err, attempt, attempts)
		}
		select {
		case <-time.After(c.backoff << (attempt - 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *client) send(ctx context.Context, payload []byte) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(payload))
	if err != nil {
		return 0, nil, describe(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, nil, describe(err)
	}
	defer func() { _ = resp.Body.Close() }()
	// Room for an answer that escapes every character, or names an entity in every word.
	limit := 1<<20 + 32*min(len(payload), 1<<20) + 6*len(payload)
	if body, err = io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1)); err != nil {
		return 0, nil, describe(err)
	}
	if len(body) > limit {
		return resp.StatusCode, nil, fmt.Errorf("the answer is longer than %d bytes", limit)
	}
	return resp.StatusCode, body, nil
}

// describe keeps only what is safe to repeat: net/http quotes the URL, and the bytes of a malformed answer.
func describe(err error) error {
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return errors.New("no answer in time")
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w: check that it is running", e)
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e
	}
	return errors.New("the connection broke, or the answer is not HTTP")
}

// isFinal reports whether asking again would get the same answer.
func isFinal(status int) bool {
	return status >= 300 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

func checkStatus(status int) error {
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("HTTP %d: redirects are not followed, so configure the final URL", status)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("HTTP %d: check the token", status)
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return fmt.Errorf("HTTP %d: check the URL's path", status)
	}
	return fmt.Errorf("HTTP %d: see the service's log", status)
}
