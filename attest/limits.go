package attest

import (
	"io"
	"io/fs"
)

// The limits that docs/capsule.md states.
const (
	maxBytes      int64 = 2 << 30
	maxEntries          = 2_000_000 // in any one array or map: records, contents, values
	maxDepth            = 16        // a valid capsule nests 4 deep
	maxLabels           = 64
	maxCheckpoint       = 64 << 10

	// maxInteger is the largest integer that every JSON reader keeps exact.
	maxInteger int64 = 1<<53 - 1
)

var errTooLarge = unreadable("the capsule is larger than the limit of %d GiB", maxBytes>>30)

// tooLarge lets an oversized file be refused without reading it.
func tooLarge(r io.Reader) bool {
	file, ok := r.(fs.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Size() > maxBytes
}
