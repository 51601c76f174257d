// Package exit maps a command's error to its exit code.
package exit

import (
	"errors"
	"fmt"
)

// The exit codes of every command. Scripts depend on them.
const (
	OK          = 0
	Failed      = 1   // the run did not complete, a decision was refused, or evidence does not verify
	BadUsage    = 2   // bad usage or unreadable input
	Waiting     = 3   // waiting for a person; from verify, intact but unsealed or erased
	Interrupted = 130 // Ctrl-C before there was an answer, as shells number it
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks err as a fault in what the command was given. Nil stays nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Usagef is Usage of a formatted error.
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

type silentError int

func (e silentError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Silent ends a command that has already said all there is to say. OK gives nil.
func Silent(code int) error {
	if code == OK {
		return nil
	}
	return silentError(code)
}

// IsSilent reports whether err has no message to print.
func IsSilent(err error) bool { return err == nil || errors.As(err, new(silentError)) }

// Code returns the exit code for err.
func Code(err error) int {
	var silent silentError
	switch {
	case err == nil:
		return OK
	case errors.As(err, &silent):
		return int(silent)
	case errors.As(err, new(usageError)):
		return BadUsage
	}
	return Failed
}
