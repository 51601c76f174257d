package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Output is a file that a command was asked to write.
type Output struct {
	// Path has no symbolic link at its end, so that a link is written through and not replaced.
	Path string
	// stream is set for a device, a pipe or this process's standard output, none of which can be replaced.
	stream bool
}

// maxLinks is as many as Linux follows.
const maxLinks = 40

// Claim checks that path can be written, and changes nothing. If a file there has
// contents, spare reads them, and returns an error if they must stay.
func Claim(path string, spare func(io.Reader) error) (Output, error) {
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Output{}, err
	}
	if stdout, _ := os.Stdout.Stat(); err == nil && (!info.Mode().IsRegular() || os.SameFile(info, stdout)) {
		return Output{Path: path, stream: true}, nil
	}
	if err == nil {
		// Opened for writing too, since a rename would pass over the file's own permissions.
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return Output{}, err
		}
		defer func() { _ = f.Close() }() // only read
		if info.Size() > 0 {
			if err := spare(f); err != nil {
				return Output{}, err
			}
		}
	}
	for range maxLinks {
		to, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(to) {
			to = dir + to // not cleaned, since dir may be a link too
		}
		path = to
	}
	return Output{Path: path}, nil
}

// Clear empties the file, if there is one.
func (o Output) Clear() error {
	if o.stream {
		return nil
	}
	if err := os.Truncate(o.Path, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Write replaces the file whole, or leaves it as it was. A private one is its owner's alone.
func (o Output) Write(data []byte, private bool) error {
	if o.stream {
		f, err := os.OpenFile(o.Path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		return errors.Join(err, f.Close())
	}
	if !private {
		return maybe.WriteFile(o.Path, data, 0o666)
	}
	// The new file takes the permissions of the old.
	if err := os.Chmod(o.Path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return maybe.WriteFile(o.Path, data, 0o600)
}
