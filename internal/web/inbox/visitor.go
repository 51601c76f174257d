package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

const (
	sessionCookie = "session"
	sessionLife   = 8 * time.Hour
)

// session is what a browser's cookie says of its person.
type session struct {
	// Name is a verified email address after a sign-in. By link, it is the name last given, if any.
	Name    string `json:"name,omitempty"`
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Epoch is what the ledger held for the person when they signed in. Signing out changes that.
	Epoch string `json:"epoch,omitempty"`
}

func (s *Server) session(r *http.Request) (session, bool) {
	return readCookie[session](s, r, sessionCookie)
}

func (s *Server) setSession(w http.ResponseWriter, who session) error {
	return setCookie(s, w, sessionCookie, who, sessionLife)
}

// visitor is someone who may see the inbox, as of this request.
type visitor struct {
	session
	member approval.Member
	// SignedIn is false for whoever came by the terminal's link.
	SignedIn bool
	// MustSign is set when the link's holder cannot decide here, since a roster demands their key.
	MustSign bool
}

// admit reads the roster every time, so that a removal takes effect at once.
func (s *Server) admit(r *http.Request) (*visitor, error) {
	who, ok := s.session(r)
	switch {
	case !ok && s.provider == nil:
		return nil, errNoLink
	case !ok:
		return nil, s.askToSignIn(r)
	}
	roster, err := s.options.Roster()
	if err != nil {
		return nil, fmt.Errorf("read the roster: %w", err)
	}
	if s.provider == nil {
		if roster != nil {
			return &visitor{MustSign: true}, nil
		}
		return &visitor{session: who}, nil
	}
	if epoch, err := s.epoch(r.Context(), who); err != nil || epoch != who.Epoch {
		return nil, cmp.Or(err, s.askToSignIn(r))
	}
	m, err := sign.SignedIn(who.Name, roster)
	if err != nil {
		return nil, s.notListed(who.Name, here(r))
	}
	return &visitor{session: who, member: m, SignedIn: true}, nil
}

var errDecidesNothing = errors.New("the roster does not let you decide requests")

// judge says what the rules would make of a yes from v. The worker has the last word.
func (v *visitor) judge(q approval.Request) error {
	if v.member.StartsOnly && !q.Kind.Terms().Input {
		return errDecidesNothing
	}
	vote := approval.Vote{
		Decision: approval.Decision{Request: q.ID, Answer: q.Kind.Terms().Yes, By: v.Name}, Assurance: approval.Asserted, At: time.Now(),
		Person: v.member.Person, Roles: v.member.Roles, Issuer: v.Issuer, Subject: v.Subject,
	}
	if q.Kind.Terms().Input {
		vote.Value = []byte(`""`)
	}
	if v.SignedIn {
		vote.Assurance = approval.Authenticated
	}
	return q.Admit(vote)
}

// signer vouches for a sign-in with the attestor's key. A name that was typed goes unsigned.
func (s *Server) signer(v *visitor) (sign.Options, error) {
	if !v.SignedIn {
		return sign.Options{}, nil
	}
	if _, err := s.options.Home.Attestor(); err != nil {
		return sign.Options{}, err
	}
	key, err := ssh.NewSignerFromSigner(s.options.Home.Signer)
	return sign.Options{Key: key, Issuer: v.Issuer, Subject: v.Subject}, err
}
