package home

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// ErrDiskFull means that the ledger or the embedded server cannot write. It passes once there is room.
var ErrDiskFull = errors.New("the disk is full")

// Blame returns ErrDiskFull in place of err if a home's folder has no room. It tries a write,
// since a full disk shows as other faults: an I/O error in SQLite, and silence in Temporal.
func Blame(dir string, err error) error {
	if err == nil {
		return nil
	}
	probe, failed := os.CreateTemp(dir, ".room-")
	full := errors.Is(failed, syscall.ENOSPC)
	if failed == nil {
		_, failed = probe.Write(make([]byte, 1<<20))
		full = errors.Join(failed, probe.Close()) != nil
		_ = os.Remove(probe.Name()) // a stray one does no harm
	}
	if full {
		return fmt.Errorf("%w: make room for %s", ErrDiskFull, dir)
	}
	return err
}
