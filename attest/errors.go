package attest

import (
	"errors"
	"fmt"
)

// These two errors mean that no verdict was reached. Any other error from a
// check means that the evidence was read and does not verify.
var (
	// ErrUnreadable marks input that is not JSON, not a capsule or checkpoint,
	// of an unknown format version, or past a limit.
	ErrUnreadable = errors.New("unreadable input")
	// ErrNoKey means that the caller gave no usable key to trust.
	ErrNoKey = errors.New("no trusted key")
)

// A RecordError names the first record at which evidence fails.
type RecordError struct {
	// Seq is the record's position, from 0, whatever number the record claims.
	// It is one past the end when records are missing there.
	Seq    int64
	Reason string
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("record %d: %s", e.Seq, e.Reason)
}

func badRecord(position int, format string, args ...any) *RecordError {
	return &RecordError{Seq: int64(position), Reason: fmt.Sprintf(format, args...)}
}

func unreadable(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUnreadable, fmt.Errorf(format, args...))
}
