package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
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
func (o Output) Write(data io.WriterTo, private bool) error {
	if o.stream {
		f, err := os.OpenFile(o.Path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = data.WriteTo(f)
		return errors.Join(err, f.Close())
	}
	if private {
		return replacePrivately(o.Path, data)
	}
	// The new file takes the permissions of the old, so an empty one is made first if there is none.
	f, err := os.OpenFile(o.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	made := err == nil && f.Close() == nil
	if err = replace(o.Path, data); err != nil && made {
		_ = os.Remove(o.Path)
	}
	return err
}

// Replace writes a file whole, so that no reader sees half of one, and durably. It is its owner's alone.
func Replace(path string, data []byte) error { return replacePrivately(path, bytes.NewReader(data)) }

func replacePrivately(path string, data io.WriterTo) error {
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return replace(path, data)
}

func replace(path string, data io.WriterTo) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		_, err := data.WriteTo(w)
		_ = w.CloseWithError(err) // never fails
		written <- err
	}()
	err := atomic.WriteFile(path, r)
	_ = r.CloseWithError(err)
	SyncDir(filepath.Dir(path))
	return cmp.Or(<-written, err)
}

// SyncDir makes the names in a folder outlast a power cut, on the systems that can.
func SyncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_, _ = d.Sync(), d.Close()
	}
}
