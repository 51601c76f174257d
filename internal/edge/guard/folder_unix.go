//go:build unix

package guard

import (
	"io/fs"
	"syscall"
)

// ownerOf also reports whether others can write to the folder. A group of the user's own does not count.
func ownerOf(info fs.FileInfo) (uid int, shared bool) {
	stat := info.Sys().(*syscall.Stat_t)
	ownGroup := stat.Gid == stat.Uid
	return int(stat.Uid), info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !ownGroup
}
