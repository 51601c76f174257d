package sign

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Options say how a decision is protected. The zero value sends it plain.
type Options struct {
	// Key signs the decision.
	Key ssh.Signer
	// Issuer and Subject, if set, make Key a worker's key that vouches for an
	// OpenID Connect sign-in.
	Issuer, Subject string
	// Seal encrypts the details to the worker.
	Seal func([]byte) ([]byte, error)
	// Nonce lets the sender find the answer to this signal. It is not signed.
	Nonce string
}

// payload is a signal as it is sent. Make fills only its strings, which is why
// a signal survives being decoded and encoded again on its way.
type payload struct {
	approval.Decision
	// Text is a way to type a Value that is text.
	Text    *string `json:"answer,omitempty"`
	Details string  `json:"details,omitempty"`
	Sealed  string  `json:"sealed,omitempty"`
	Signed  string  `json:"signed,omitempty"`
	Nonce   string  `json:"nonce,omitempty"`
}

// Make returns the signal for a decision.
func Make(d approval.Decision, o Options) (json.RawMessage, error) {
	s := statement{Request: d.Request, Answer: d.Answer, By: d.By, Issuer: o.Issuer, Subject: o.Subject}
	if err := s.check(); err != nil {
		return nil, err
	}
	if err := checkNotSample(d.By); err != nil {
		return nil, err
	}
	if err := checkNonce(o.Nonce); err != nil {
		return nil, err
	}
	if s.vouched() && o.Key == nil {
		return nil, errors.New("vouching for a sign-in needs the worker's key")
	}
	s.By = strings.TrimSpace(s.By)
	d, err := canonical(d)
	if err != nil {
		return nil, err
	}
	var body []byte
	if hasDetails(d) {
		body = jsonv.Encode(details{s.Request, rand.Text(), d.Reason, d.Args, d.Result, d.Value})
		s.Details, s.Sealed, s.Edit = digest(body), o.Seal != nil, editMark(d.Args)
	}
	if s.Sealed {
		if body, err = o.Seal(body); err != nil {
			return nil, fmt.Errorf("cannot seal the decision's details: %w", err)
		}
	}

	w := payload{Decision: approval.Decision{Request: s.Request, Answer: s.Answer, By: s.By}, Nonce: o.Nonce}
	switch {
	case o.Key != nil:
		p, err := sign(jsonv.Encode(s), o.Key, s.namespace())
		if err != nil {
			return nil, err
		}
		w.Signed = p.String()
		if body != nil {
			w.Signed += "." + base64.StdEncoding.EncodeToString(body)
		}
	case s.Sealed:
		w.Sealed = base64.StdEncoding.EncodeToString(body)
	case d.Args != nil || d.Result != nil || d.Value != nil:
		w.Details = base64.StdEncoding.EncodeToString(body)
	default:
		w.Reason = d.Reason
	}
	raw := jsonv.Encode(w)
	if len(raw) > maxSignal {
		return nil, errTooLarge
	}
	return raw, nil
}
