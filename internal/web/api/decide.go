package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// signalBody describes the approval signal, as far as a token has use for it. Package sign reads it.
type signalBody struct {
	Answer   string          `json:"answer,omitempty" doc:"The answer to a question, as text."`
	Value    json.RawMessage `json:"value,omitempty" doc:"The answer to a question, as any JSON."`
	Signed   string          `json:"signed,omitempty" doc:"A decision that someone on the roster has signed, as from starter approve --print."`
	Request  string          `json:"request,omitempty" doc:"If given, the request in the path."`
	By       string          `json:"by,omitempty" doc:"If given, the token's name, or the signer's."`
	Decision string          `json:"decision,omitempty" doc:"If given, \"answer\", or what was signed."`
}

type signalInput struct {
	ID string `path:"id" doc:"The request's ID."`
	Waiting
	Body    signalBody
	RawBody []byte
}

const maxSignal = 256 << 10

var (
	errUnsigned = fmt.Errorf(`%w: a token answers questions, and decides nothing; send "answer" or "value", `+
		`or a decision that someone on the roster has signed, as "starter approve --key SSHKEY --print" makes one`, approval.ErrNotAllowed)
	errNoRoster = fmt.Errorf("%w: there is no roster to say whose key signed this; set PARAPH_APPROVERS, or decide in the inbox or with starter", approval.ErrNotAllowed)
)

func (s *Server) decide(ctx context.Context, in *signalInput) (*shown, error) {
	t := tokenOf(ctx)
	run, ok := approval.RunOf(in.ID)
	if !ok {
		return nil, problemf(http.StatusNotFound, "not_found", "that is not a request's ID; a run lists its requests under pending")
	}
	if _, err := s.ledger.SeenBy(ctx, t, run); err != nil {
		return nil, err
	}
	if len(in.RawBody) > maxSignal {
		return nil, problemf(http.StatusRequestEntityTooLarge, "too_large", "the body is over the limit of %d KiB", maxSignal>>10)
	}
	signed, raw := in.Body.Signed != "", in.RawBody
	if !signed {
		raw = complete(raw, map[string]string{"request": in.ID, "by": t.Name})
	}
	signal, err := sign.Parse(raw)
	switch {
	case !signed && signal.Answer != "" && signal.Answer != approval.Reply:
		err = errUnsigned
	case !signed && signal.Answer == "" && in.Body.Decision == "" && in.Body.Answer == "" && in.Body.Value == nil:
		err = invalid(`send "answer" with text, "value" with any JSON, or "signed" with a signed decision`)
	case err != nil:
	case signal.Request != in.ID:
		err = invalid("the body is for another request than the path names")
	case signed:
		err = s.relay(ctx, signal, in.Body.Signed)
	default:
		err = s.answer(ctx, signal, t.Name)
	}
	if err != nil {
		return nil, err
	}
	return s.view(ctx, run, in.Waiting, http.StatusOK)
}

// complete adds the keys that an object lacks. It leaves the rest as it was sent, for sign to judge.
func complete(object []byte, defaults map[string]string) []byte {
	var given map[string]json.RawMessage
	if json.Unmarshal(object, &given) != nil || len(given) == 0 {
		return object
	}
	whole := []byte("{")
	for key, value := range defaults {
		if given[key] == nil {
			whole = fmt.Appendf(whole, "%q:%s,", key, jsonv.Encode(value))
		}
	}
	return append(whole, bytes.TrimSpace(object)[1:]...)
}

func (s *Server) answer(ctx context.Context, signal *sign.Signal, name string) error {
	if !approval.SameName(signal.By, name) {
		return fmt.Errorf(`%w: this token answers as %s; leave "by" out`, approval.ErrNotAllowed, name)
	}
	vote, err := signal.Verify(sign.Trust{Open: s.Home.Keys.Unseal})
	if err != nil {
		return err
	}
	vote.By = name
	return s.Client.Decide(ctx, vote.Decision, sign.Options{Key: s.key, Issuer: sign.TokenIssuer, Subject: name})
}

// relay passes on only what the roster ties to a person. A worker with no roster would take any name on trust.
func (s *Server) relay(ctx context.Context, signal *sign.Signal, signed string) error {
	roster, err := s.Roster()
	if err != nil {
		return err
	}
	if roster == nil {
		return errNoRoster
	}
	// No worker's key is trusted here, so nothing that was only vouched for gets through.
	if _, err := signal.Verify(sign.Trust{Roster: roster, Open: s.Home.Keys.Unseal}); err != nil {
		return err
	}
	return s.Client.Relay(ctx, signal.Decision, signed)
}
