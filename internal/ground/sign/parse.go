package sign

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

const maxSignal = 256 << 10

var errTooLarge = malformed("the signal is over the limit of %d KiB; shorten its reason, arguments, result or value", maxSignal>>10)

// Signal is a decision that is well formed but not yet believed. Its request, answer,
// name and nonce are safe to show and record. It has details only if they were typed as plain keys.
type Signal struct {
	approval.Decision
	Nonce string

	err    error
	claim  statement
	proof  *proof
	body   []byte // the encoded details,
	sealed bool   // perhaps encrypted
}

// Parse reads a signal. Every error is approval.ErrMalformed and quotes nothing of
// the payload. The Signal is never nil: beside an error it holds those of its
// exported fields that were valid, so that the sender can find its refusal.
func Parse(raw []byte) (*Signal, error) {
	if len(raw) > maxSignal {
		return &Signal{err: errTooLarge}, errTooLarge
	}
	p, unread := strict[payload]("the signal", raw, "request, decision, by, reason, args, result, answer, value, details, sealed, signed, nonce")
	if p.Text != nil && p.Value != nil {
		unread = cmp.Or(unread, malformed(`give "answer" for text or "value" for any JSON, and not both`))
	} else if p.Text != nil {
		p.Value = jsonv.Encode(*p.Text)
	}
	if p.Value != nil {
		p.Answer = cmp.Or(p.Answer, approval.Reply)
	}
	s := &Signal{claim: statement{Request: p.Request, Answer: p.Answer, By: p.By}}
	s.Reason, s.Args, s.Result, s.Value = p.Reason, p.Args, p.Result, p.Value
	s.Decision = withoutNulls(s.Decision)

	ways := 0
	for _, used := range []bool{hasDetails(s.Decision), p.Details != "", p.Sealed != "", p.Signed != ""} {
		if used {
			ways++
		}
	}
	var err error
	switch {
	case p.Signed != "":
		if err = s.readSigned(p.Signed); err == nil && ways > 1 {
			err = malformed(`a reason, arguments or a result beside "signed" would not be signed; give them to "starter approve --print"`)
		}
	case ways > 1:
		err = malformed(`give the details one way: as "reason", "args" and "result", in "details", or in "sealed"`)
	case p.Sealed+p.Details != "":
		if s.body, err = base64.StdEncoding.DecodeString(p.Sealed + p.Details); err != nil {
			err = malformed(`"details" or "sealed" in the signal is not base64; copy it whole`)
		}
		s.sealed = p.Sealed != ""
	default:
		s.Decision, err = canonical(s.Decision)
	}
	s.err = cmp.Or(unread, err, s.claim.check(), checkNonce(p.Nonce))

	if _, ok := approval.RunOf(s.claim.Request); ok {
		s.Request = s.claim.Request
	}
	if s.claim.Answer.Known() {
		s.Answer = s.claim.Answer
	}
	if CheckName(s.claim.By) == nil {
		s.By = strings.TrimSpace(s.claim.By)
	}
	if checkNonce(p.Nonce) == nil {
		s.Nonce = p.Nonce
	}
	return s, s.err
}

func (s *Signal) readSigned(signed string) error {
	if parts := strings.SplitN(signed, ".", 3); len(parts) == 3 {
		var err error
		if s.body, err = base64.StdEncoding.DecodeString(parts[2]); err != nil {
			return malformed(`the third part of "signed" is not base64; copy it whole`)
		}
		signed = parts[0] + "." + parts[1]
	}
	p, err := parseProof(signed)
	if err != nil {
		return err
	}
	inner, err := parseStatement(p.statement)
	outer := s.claim
	s.claim = inner
	// What the sender wrote outside is where it will look for a refusal.
	s.claim.Request, s.claim.By = cmp.Or(outer.Request, inner.Request), cmp.Or(outer.By, inner.By)
	switch {
	case err != nil:
		return err
	case s.claim.Request != inner.Request, !approval.SameName(s.claim.By, inner.By), outer.Answer != "" && outer.Answer != inner.Answer:
		return malformed(`"request", "decision" or "by" differs from what was signed; sign the decision that you mean`)
	case (inner.Details == "") != (len(s.body) == 0):
		return malformed(`"signed" has a third part exactly when its statement has "details"; copy it whole`)
	}
	s.proof, s.sealed = &p, inner.Sealed
	return nil
}

func checkNonce(nonce string) error {
	if err := escape.CheckName(nonce); nonce != "" && err != nil {
		return malformed(`"nonce" %w`, err)
	}
	return nil
}
