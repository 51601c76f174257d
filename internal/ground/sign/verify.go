package sign

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/approval"
)

// Trust is what a decision is judged against.
type Trust struct {
	// Roster says whose keys count. With none, names are taken on trust.
	Roster *approval.Roster
	// Workers are the keys that may vouch for a sign-in.
	Workers []ed25519.PublicKey
	// StartKey is the fingerprint of the key that signed the run's start, which decides under no name.
	StartKey string
	// EarlierKeys are those of the runs that it goes on from.
	EarlierKeys []string
	// Open decrypts sealed details.
	Open func([]byte) ([]byte, error)
}

// Verify establishes who sent the signal and opens its details. The vote's reason,
// arguments and result are not masked, and its At is zero.
func (s *Signal) Verify(t Trust) (approval.Vote, error) {
	if s.err != nil {
		return approval.Vote{}, s.err
	}
	if err := checkNotSample(s.By); err != nil {
		return approval.Vote{}, err
	}
	d, err := s.open(t)
	if err != nil {
		return approval.Vote{}, err
	}
	v := approval.Vote{Decision: d, Assurance: approval.Asserted}
	if s.proof != nil {
		v.Key, v.Proof, v.Issuer, v.Subject = s.proof.fingerprint(), s.proof.String(), s.claim.Issuer, s.claim.Subject
		if s.claim.vouched() {
			v.Assurance = approval.Authenticated
		}
	}
	if v, err = Standing(v, t); err != nil {
		return approval.Vote{}, err
	}
	if m, ok := t.Roster.Lookup(v.By); ok {
		v.By = m.Name
	}
	return v, nil
}

func (s *Signal) open(t Trust) (approval.Decision, error) {
	body := s.body
	if len(body) == 0 {
		return s.Decision, nil
	}
	if s.sealed {
		if t.Open == nil {
			return s.Decision, errors.New("the decision's details are sealed, and there is no key here to open them")
		}
		var err error
		if body, err = t.Open(body); err != nil {
			return s.Decision, malformed("the sealed details are damaged, or meant for another worker's key; make the signal again")
		}
	}
	if s.proof != nil && digest(body) != s.claim.Details {
		return s.Decision, notAllowed("the details are not the ones that were signed")
	}
	return withDetails(s.Decision, body)
}

// Standing judges a vote against t, which may have changed since the vote was
// cast, and returns it with the assurance, roles and person that t gives it now.
func Standing(v approval.Vote, t Trust) (approval.Vote, error) {
	v.Person, v.Roles = "", nil
	if v.Proof == "" && v.Assurance == approval.Asserted {
		if t.Roster != nil {
			return approval.Vote{}, notAllowed(`there is a roster, so a decision must be signed: use "starter approve REQUEST --as NAME --key SSHKEY" ` +
				`(or reject, resolve or answer), and add --print to get a signal that you can send yourself`)
		}
		return v, nil
	}
	p, err := checkProof(v, t)
	if err != nil {
		return approval.Vote{}, err
	}
	var m approval.Member
	switch {
	case v.Issuer == TokenIssuer: // it holds no role, and checkProof lets it only answer
	case v.Assurance == approval.Authenticated:
		m, err = SignedIn(v.By, t.Roster)
	case t.Roster == nil:
		v.Assurance = approval.Asserted // nothing ties the key to the name
	default:
		v.Assurance = approval.Signed
		m, err = p.signer(v.By, t.Roster)
	}
	if err != nil {
		return approval.Vote{}, err
	}
	if m.StartsOnly && v.Answer != approval.Reply {
		return approval.Vote{}, notAllowed(`%s may only start runs: the roster says "decides: false"`, m.Name)
	}
	v.Person, v.Roles = m.Person, m.Roles
	return v, nil
}

// StandingIn returns the approvals of a request that still count.
func StandingIn(q approval.Request, t Trust) (votes []approval.Vote) {
	for _, v := range q.Approvals {
		// An editor's approval was given to the request that the edit replaced.
		edit := q.Replaces != "" && v.Request == q.Replaces && bytes.Equal(v.Args, q.Args)
		if v, err := Standing(v, t); err == nil && (v.Request == q.ID || edit) {
			votes = append(votes, v)
		}
	}
	return votes
}

// SignedIn finds the member whose address an identity provider gave.
func SignedIn(name string, roster *approval.Roster) (approval.Member, error) {
	if roster == nil {
		return approval.Member{}, notAllowed("a sign-in counts only for a name on the roster, and there is no roster; set PARAPH_APPROVERS")
	}
	m, err := member(name, roster)
	// The roster takes the Kelvin sign for "k" and "ß" for "ss", but to an identity provider those spell other people's addresses.
	if err == nil && lowerASCII(name) != lowerASCII(m.Name) {
		err = notAllowed("%s is not on the roster", name)
	}
	return m, err
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(s))
}

// CheckProof is all of Standing that needs no roster, and so does not say whose key v.Key is.
func CheckProof(v approval.Vote, t Trust) error {
	_, err := checkProof(v, t)
	return err
}

// checkProof is the one check that a decision is what its key signed: the request,
// the answer, the name, and whether it is an edit.
func checkProof(v approval.Vote, t Trust) (proof, error) {
	if v.Proof == "" {
		return proof{}, notAllowed("the decision carries no signature")
	}
	p, err := parseProof(v.Proof)
	if err != nil {
		return proof{}, err
	}
	s, err := parseStatement(p.statement)
	switch {
	case err != nil:
		return p, err
	case s.Request != v.Request, s.Answer != v.Answer, !approval.SameName(s.By, v.By):
		return p, notAllowed("the signature is for another request, answer or name")
	case s.Issuer != v.Issuer, s.Subject != v.Subject, s.vouched() != (v.Assurance == approval.Authenticated):
		return p, notAllowed("the signature does not fit the sign-in that the decision claims")
	case s.Issuer == TokenIssuer && v.Answer != approval.Reply:
		return p, notAllowed("an API token answers questions, and decides nothing")
	case s.Details == "" && hasDetails(v.Decision):
		return p, notAllowed("the decision has a reason, arguments or a result, but none was signed")
	case s.Edit != "" && s.Edit != editMark(v.Args):
		return p, notAllowed("the signature and the decision differ on whether the arguments were edited")
	case p.fingerprint() != v.Key:
		return p, notAllowed("the signature is by another key than the decision names")
	case s.vouched() && !isWorker(v.Key, t.Workers):
		return p, notAllowed("the key %s vouches for a sign-in, but is not a worker's key", v.Key)
	case !s.vouched() && v.Answer != approval.Reply && (v.Key == t.StartKey || slices.Contains(t.EarlierKeys, v.Key)):
		return p, fmt.Errorf("%w: this key started the run; someone else must decide", approval.ErrSelfApproval)
	}
	return p, p.verify(s.namespace())
}
