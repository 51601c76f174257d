package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/binding"
	"github.com/paraph-go/paraph/internal/jsonv"
)

const maxMessage = 1000

// exhausted matches the error codes of an account that waiting will not help.
var exhausted = regexp.MustCompile(`insufficient_quota|billing|spend_limit|usage_limit|credit_balance`)

// Errorf returns a permanent error that names the provider and holds no key.
func (s Server) Errorf(format string, args ...any) *model.Error {
	text := fmt.Sprintf(format, args...)
	password, _ := s.URL.User.Password()
	for _, secret := range []string{s.Key, password} {
		if len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	if len(text) > maxMessage {
		// Between words, as half a secret could not be recognised and masked.
		text = text[:strings.LastIndexByte(text[:maxMessage], ' ')+1] + "(cut off)"
	}
	return &model.Error{Message: s.Provider + ": " + strings.ToValidUTF8(text, "\uFFFD")}
}

// Failure explains the error of an SDK call. If ctx has ended, that is the error.
func (s Server) Failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*model.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return s.Errorf("the reply is larger than the limit of %d MiB", maxReply>>20)
	}
	failure := s.Errorf("no complete answer from the server: %v", binding.WithoutAddress(err))
	failure.Temporary = true
	return failure
}

// Refusal explains an error status and its body.
func (s Server) Refusal(status int, header http.Header, body []byte) *model.Error {
	said, codes := readError(body)
	said = cmp.Or(said, http.StatusText(status))
	switch {
	case exhausted.MatchString(codes) || status == http.StatusPaymentRequired:
		return s.Errorf("HTTP %d: the account's quota or credit is used up: %s", status, said)
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && s.Key == "":
		return s.Errorf("HTTP %d: the server wants an API key: set %s", status, s.KeySource)
	case status == http.StatusUnauthorized:
		// The server's own words are left out, since they quote part of the key.
		return s.Errorf("HTTP 401: the API key was refused: check %s", s.KeySource)
	case status == http.StatusForbidden:
		return s.Errorf("HTTP 403: the API key may not make this call: check %s: %s", s.KeySource, said)
	case status == http.StatusNotFound:
		return s.Errorf("HTTP 404: check the model's name and baseURL: %s", said)
	case status/100 == 3:
		return s.Errorf("HTTP %d: redirects are not followed: set the model's baseURL to the final address", status)
	}
	failure := s.Errorf("HTTP %d: %s", status, said)
	if status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500 {
		failure.Temporary, failure.RetryAfter = true, binding.RetryAfter(header)
	}
	return failure
}

// readError reads {"error": {"message": …}}, {"error": "…"} or {"message": …}.
func readError(body []byte) (message, codes string) {
	var e struct {
		Error, Code   json.RawMessage
		Message, Type string
		Details       struct {
			Code string `json:"error_code"`
		}
	}
	// Whatever fits is kept, and a page of HTML says no more than its status.
	_ = json.Unmarshal(body, &e)
	if text, ok := jsonv.AsString(e.Error); ok {
		return text, ""
	}
	if jsonv.Type(e.Error) == "object" {
		return readError(e.Error)
	}
	return e.Message, fmt.Sprintf("%s %s %s", e.Type, e.Code, e.Details.Code)
}
