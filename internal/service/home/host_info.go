package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const (
	infoFile   = "host.json"
	infoFormat = "paraph-host/1"
)

// Host is what a host tells the other processes.
type Host struct {
	Address   string `json:"address"` // host:port
	Namespace string `json:"namespace"`
	UI        string `json:"ui,omitempty"` // a URL
	Inbox     string `json:"inbox,omitempty"`
	API       string `json:"api,omitempty"`
	PID       int    `json:"pid"`
	// Worker is set if the host stays until it is told to stop.
	Worker   bool              `json:"worker,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

type storedInfo struct {
	Format string `json:"format"`
	Host
}

// PeekHost returns the live host's details, if there is one. It starts nothing and
// writes nothing, and the host will not wait for the caller.
func PeekHost(dir string) (Host, bool) {
	info, ok, _ := live(dir)
	return info, ok
}

func live(dir string) (Host, bool, error) {
	if ready, err := isReady(dir); !ready {
		return Host{}, false, err
	}
	info, err := read(dir)
	return info, err == nil, err
}

// isReady tests with a shared lock, so that one test cannot mislead another.
func isReady(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, readyLock), flock.SetFlag(os.O_RDONLY))
	defer release(lock)
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && !free, err
}

func read(dir string) (Host, error) {
	path := filepath.Join(dir, infoFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return Host{}, err
	}
	var stored storedInfo
	if err := json.Unmarshal(data, &stored); err != nil || stored.Format != infoFormat {
		return Host{}, fmt.Errorf("%s is damaged or from another version of Paraph: stop the process that hosts this home, then try again", path)
	}
	return stored.Host, nil
}

func publish(dir string, info Host) error {
	return textfile.Replace(filepath.Join(dir, infoFile), append(jsonv.Encode(storedInfo{infoFormat, info}), '\n'))
}
