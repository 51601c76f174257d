//go:build !unix

package guard

import (
	"io/fs"
	"os"
)

// ownerOf has nothing to go on where access lists take the place of owners and modes.
func ownerOf(fs.FileInfo) (uid int, shared bool) { return os.Geteuid(), false }
