package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// Memory is the folder in which an embedded home remembers the graph files and
// the roster that it was given, so that a later command can carry a run on.
//
// NAME@HASH.json holds one Origin, and is what a run refers to. NAME.json holds
// the latest Origin given under that name.
type Memory struct{ Dir string }

// MemoryOf returns a home's Memory.
func MemoryOf(home string) *Memory { return &Memory{filepath.Join(home, "graphs")} }

const (
	memoryFormat = "paraph-memory/1"
	rosterMemory = ".roster"
)

type memory struct {
	Format string `json:"format"`
	Origin
}

// sourcePattern keeps a name that came from a client inside the folder.
var sourcePattern = regexp.MustCompile(`^[^./\\:\x00][^/\\:\x00]{0,200}$`)

func sourceOf(name string, o Origin) string {
	return name + "@" + fmt.Sprintf("%.4x", sha256.Sum256(jsonv.Encode(o)))
}

func (m *Memory) remember(name string, o Origin) (source string, err error) {
	source = sourceOf(name, o)
	return source, errors.Join(m.write(source, o), m.write(name, o))
}

// recall returns a zero Origin for a name that it does not know.
func (m *Memory) recall(name string) (source string, o Origin, err error) {
	if !sourcePattern.MatchString(name) {
		return "", o, nil
	}
	o, err = m.read(name)
	name, _, _ = strings.Cut(name, "@")
	return sourceOf(name, o), o, err
}

func (m *Memory) names() []string {
	entries, _ := os.ReadDir(m.Dir) // only to word an error
	var names []string
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), ".json"); ok && sourcePattern.MatchString(name) && !strings.Contains(name, "@") {
			names = append(names, name)
		}
	}
	return names
}

// RememberRoster makes path the roster of commands that set none.
func (m *Memory) RememberRoster(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return m.write(rosterMemory, Origin{File: path})
}

func (m *Memory) roster() (string, error) {
	o, err := m.read(rosterMemory)
	return o.File, err
}

func (m *Memory) path(name string) string { return filepath.Join(m.Dir, name+".json") }

func (m *Memory) read(name string) (Origin, error) {
	data, err := os.ReadFile(m.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Origin{}, nil
	}
	if err != nil {
		return Origin{}, err
	}
	var stored memory
	if json.Unmarshal(data, &stored) != nil || stored.Format != memoryFormat {
		return Origin{}, fmt.Errorf("%s is not in the format %s", m.path(name), memoryFormat)
	}
	return stored.Origin, nil
}

// write replaces a file whole, so that another process never reads half of one.
func (m *Memory) write(name string, o Origin) error {
	data := append(jsonv.Encode(memory{memoryFormat, o}), '\n')
	if old, err := os.ReadFile(m.path(name)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return err
	}
	return textfile.Replace(m.path(name), data)
}
