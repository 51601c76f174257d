package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// Place identifies a program or a folder in two ways, of which either is enough: machines
// keep one program under different paths, and different builds of it under one.
type Place struct{ Path, Contents string }

// programAt has the same answer for every way of not finding a program.
func programAt(name, dir string) Place {
	path, err := Program(name, dir)
	if err != nil {
		return Place{"missing", "missing"}
	}
	return Place{textfile.RealPath(path), contents(path)}
}

// maxScript is the largest file on a command line that is read. A larger one is known by its size.
const maxScript = 1 << 20

// folderAt knows a folder by the files that a command line names in it, such as an interpreter's script.
func folderAt(dir string, words []string) Place {
	p := Place{Path: textfile.RealPath(dir)}
	for _, word := range words {
		switch info, err := os.Stat(within(dir, word)); {
		case err != nil || filepath.IsAbs(word) || !info.Mode().IsRegular():
		case info.Size() > maxScript:
			p.Contents += fmt.Sprintln(info.Size())
		default:
			p.Contents += contents(within(dir, word))
		}
	}
	p.Contents = cmp.Or(p.Contents, p.Path) // with no such file, only its path tells it from another
	return p
}

var digests, _ = lru.New[string, string](256) // fails only on a size below 1

// contents is a digest of a file, which is read once for as long as it stays the same.
// One that cannot be read is like no other.
func contents(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return path
	}
	defer func() { _ = f.Close() }() // only read
	info, err := f.Stat()
	if err != nil {
		return path
	}
	stamp := fmt.Sprintln(textfile.RealPath(path), info.Size(), info.ModTime().UnixNano())
	digest, ok := digests.Get(stamp)
	if !ok {
		h := sha256.New()
		if _, err := io.Copy(h, f); err != nil {
			return path
		}
		digest = string(h.Sum(nil))
		digests.Add(stamp, digest)
	}
	return digest
}
