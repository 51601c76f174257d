package approval

import (
	"errors"
	"time"
)

// Why a decision was refused, or a run was not allowed to go on. Test with errors.Is.
var (
	ErrSelfApproval    = errors.New("nobody decides their own request")
	ErrAlreadyResolved = errors.New("the request is already decided")
	ErrNotFound        = errors.New("no such request")
	ErrNotGranted      = errors.New("approval was not granted")
	ErrExpired         = errors.New("the request has expired")
	ErrAlreadyApproved = errors.New("this person has already approved")
	ErrNotAllowed      = errors.New("not allowed")
	ErrMalformed       = errors.New("malformed decision")
)

// Codes are stored in records, so they never change.
var codes = []struct {
	code string
	err  error
}{
	{"self-approval", ErrSelfApproval},
	{"already-resolved", ErrAlreadyResolved},
	{"not-found", ErrNotFound},
	{"not-granted", ErrNotGranted},
	{"expired", ErrExpired},
	{"already-approved", ErrAlreadyApproved},
	{"not-allowed", ErrNotAllowed},
	{"malformed", ErrMalformed},
}

// Refuse records why a decision changed nothing. An error that is none of this
// package's gets the code "unavailable": the decision could not be judged.
func Refuse(request, by string, at time.Time, err error) Refusal {
	r := Refusal{Request: request, By: by, Code: "unavailable", Message: err.Error(), At: at}
	for _, c := range codes {
		if errors.Is(err, c.err) {
			r.Code = c.code
			break
		}
	}
	return r
}

// Err turns the record back into an error that errors.Is recognises.
func (r Refusal) Err() error {
	e := &refusalError{message: r.Message}
	for _, c := range codes {
		if c.code == r.Code {
			e.cause = c.err
		}
	}
	return e
}

type refusalError struct {
	message string
	cause   error
}

func (e *refusalError) Error() string { return e.message }
func (e *refusalError) Unwrap() error { return e.cause }
