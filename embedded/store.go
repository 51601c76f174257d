package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/paraph-go/paraph/internal/edge/guard"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const (
	lockFile       = "server.lock"
	dataFolder     = "data"
	mainFile       = "main.db"
	visibilityFile = "visibility.db"
	versionFile    = "version"

	// Temporal neither checks nor migrates a SQLite schema, so we record it.
	storeVersion = "paraph-temporal/1 main " + schema.Version + " visibility " + schema.VisibilityVersion

	clusterName = "active"
	retention   = 30 * 24 * time.Hour
)

// A store is a locked folder and its open databases. Visibility has a file of
// its own so that its writes do not queue behind those of workflows.
type store struct {
	lock             *flock.Flock
	main, visibility *database
}

func openStore(dir string) (*store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := guard.CheckFolder(dir); err != nil {
		return nil, err
	}
	s := &store{lock: flock.New(filepath.Join(dir, lockFile))}
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	case !locked:
		return nil, fmt.Errorf("%s is in use by another server: connect to that one, or stop it first", dir)
	}
	if err := s.open(filepath.Join(dir, dataFolder)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *store) open(data string) error {
	_, err := os.Stat(data)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(data)
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", data, err)
	}
	version, err := os.ReadFile(filepath.Join(data, versionFile))
	if err != nil {
		return fmt.Errorf("cannot tell which Temporal schema %s has (restore it from a backup, or move it away to start afresh): %w", data, err)
	}
	if found := strings.TrimSpace(string(version)); found != storeVersion {
		return fmt.Errorf("%s has schema %.80q but this build needs %q, and Temporal cannot migrate SQLite files: "+
			"finish open runs with the build that made it, then move that folder away", data, found, storeVersion)
	}
	// secure_delete is for the history of a run that is erased.
	durable := map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "full", "busy_timeout": "10000", "secure_delete": "on"}
	if s.main, err = openDatabase(filepath.Join(data, mainFile), durable); err != nil {
		return err
	}
	s.visibility, err = openDatabase(filepath.Join(data, visibilityFile), durable)
	return err
}

func (s *store) close() error {
	var err error
	for _, db := range []*database{s.main, s.visibility} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return errors.Join(err, s.lock.Unlock())
}

// create builds the data folder under another name and renames it into place,
// so that a crash leaves either all of it or none.
func create(data string) error {
	draft := data + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := createDatabase(filepath.Join(draft, mainFile)); err != nil {
		return err
	}
	// Temporal sets up both schemas at once, so one image serves for both files.
	image, err := os.ReadFile(filepath.Join(draft, mainFile))
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{mainFile: image, visibilityFile: image, versionFile: []byte(storeVersion + "\n")} {
		if err := textfile.Replace(filepath.Join(draft, name), content); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, data); err != nil {
		return err
	}
	textfile.SyncDir(filepath.Dir(data))
	return nil
}

func createDatabase(path string) (err error) {
	db, err := openDatabase(path, map[string]string{"mode": "rwc", "journal_mode": "off", "synchronous": "off"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := schema.SetupSchema(db.config); err != nil {
		return err
	}
	ns, err := schema.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = durationpb.New(retention)
	return schema.CreateNamespaces(db.config, ns)
}
