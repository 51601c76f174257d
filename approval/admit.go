package approval

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Admit says why the request cannot take v, or returns nil. It changes nothing.
// Someone who has approved may still edit the arguments or reject.
func (r *Request) Admit(v Vote) error {
	if err := r.eligible(v); err != nil {
		return err
	}
	if len(v.Args) > 0 && r.Editable != nil {
		return r.Editable.Check(r.Args, v.Args)
	}
	if v.Answer == Reject || len(v.Args) > 0 {
		return nil
	}
	if i := slices.IndexFunc(r.Approvals, v.samePerson); i >= 0 && !v.contradicts(r.Approvals[i]) {
		return fmt.Errorf("%w: the approval by %s counts once; another person must approve", ErrAlreadyApproved, r.Approvals[i].By)
	}
	return nil
}

// Count adds a vote that was admitted. Those who settle an outcome must agree,
// so an answer takes the place of any that it contradicts.
func (r *Request) Count(v Vote) {
	r.Approvals = append(slices.DeleteFunc(slices.Clone(r.Approvals), v.contradicts), v)
}

func (v Vote) contradicts(w Vote) bool {
	return v.Answer == Happened && w.Answer == NotHappened || v.Answer == NotHappened && w.Answer == Happened ||
		len(v.Result) > 0 && len(w.Result) > 0 && !bytes.Equal(v.Result, w.Result)
}

// Granted reports whether enough different people have approved. It judges each
// approval by the request as it is now, so tightening a rule can void one.
func (r *Request) Granted() bool {
	return !slices.ContainsFunc(r.Needs(), func(n Need) bool { return r.Lacks(n) > 0 })
}

// people counts the different people whose approvals go toward n.
func (r *Request) people(n Need) int {
	// A vote can show that two people counted apart so far are one, so groups merge.
	var people [][]Vote
	for _, v := range r.Approvals {
		if v.Answer == Reject || !r.takes(n, v) || r.eligible(v) != nil {
			continue
		}
		person := []Vote{v}
		people = slices.DeleteFunc(people, func(other []Vote) bool {
			same := slices.ContainsFunc(other, v.samePerson)
			if same {
				person = append(person, other...)
			}
			return same
		})
		people = append(people, person)
	}
	return len(people)
}

// eligible checks v by itself, whatever others have said.
func (r *Request) eligible(v Vote) error {
	if r.Overdue(v.At) {
		return fmt.Errorf("%w: its deadline was %s", ErrExpired, r.ExpiresAt.UTC().Format(time.RFC3339))
	}
	if err := r.fits(v.Decision); err != nil {
		return err
	}
	switch input := r.Kind.Terms().Input; {
	case input && r.Role == "" && !slices.ContainsFunc(r.Starters(), v.knownAs):
		return fmt.Errorf("%w: the question is for %s, who started the run", ErrNotAllowed, r.StartedBy)
	case input && r.Heeds(v):
	case !input && slices.ContainsFunc(r.Earlier, v.knownAs):
		return fmt.Errorf("%w: %s started a run that this one goes on from; someone else must decide", ErrSelfApproval, v.By)
	case !input && v.knownAs(r.RequestedBy):
		return fmt.Errorf("%w: %s made this request; someone else must decide", ErrSelfApproval, r.RequestedBy)
	case !input && v.knownAs(r.StartedBy):
		return fmt.Errorf("%w: %s started this run; someone else must decide", ErrSelfApproval, r.StartedBy)
	case !r.Heeds(v):
		roles := r.Roles(v.At)
		for i, role := range roles {
			roles[i] = strconv.Quote(role)
		}
		return fmt.Errorf("%w: %s does not have the role %s on the roster", ErrNotAllowed, v.By, strings.Join(roles, " or "))
	}
	return nil
}

// Overdue reports whether the deadline has passed, whether or not a worker has closed the request yet.
func (r Request) Overdue(now time.Time) bool {
	return r.ExpiresAt != nil && !now.Before(*r.ExpiresAt)
}

// fits checks that d is an answer to this kind of question.
func (r *Request) fits(d Decision) error {
	var problem string
	switch t := r.Kind.Terms(); {
	case fold(d.By) == "":
		problem = "it must say who decides"
	case t.Input && (d.Answer != t.Yes || len(d.Value) == 0):
		problem = fmt.Sprintf(`this request asks %s, which takes %q with a "value": use "starter answer"`, t.Asks, t.Yes)
	case !t.Takes(d.Answer):
		problem = fmt.Sprintf("this request asks %s; answer %q or %q", t.Asks, t.Yes, t.No)
	case len(d.Args) > 0 && (!t.Args || d.Answer != t.Yes):
		problem = "only the approval of a tool call can carry arguments"
	case len(d.Result) > 0 && (!t.Result || d.Answer != t.Yes):
		problem = `only "happened" can carry a result`
	case len(d.Value) > 0 && !t.Input:
		problem = "only the answer to a question can carry a value"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrMalformed, problem)
}
