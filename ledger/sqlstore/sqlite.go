package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // registers the driver
)

const sqliteReaders = 8

// sqliteFile is a ledger in one file. It has a pool of readers and a single writer,
// which connects on the first write, so a process that only reads takes no write lock.
type sqliteFile struct {
	path    string
	readers *sql.DB
	reads   statements
	*sqliteWriter
}

func openSQLite(path string) (*sqliteFile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("ledger: %w", err)
	}
	f := &sqliteFile{path: path}
	if err := createPrivate(path); err != nil {
		return nil, failure(f, err)
	}
	// A reader meets a lock only while the log is being created, recovered or removed.
	if f.readers, err = sql.Open("sqlite", sqliteURL(path, "busy_timeout(30000)", "query_only(1)")); err != nil {
		return nil, failure(f, err)
	}
	f.readers.SetMaxOpenConns(sqliteReaders)
	f.readers.SetMaxIdleConns(sqliteReaders)
	f.reads.on = f.readers
	// The writer waits only briefly inside SQLite, where nothing can cancel it; see whileBusy.
	writes, err := sql.Open("sqlite", sqliteURL(path, "busy_timeout(20)"))
	if err != nil {
		return nil, errors.Join(failure(f, err), f.readers.Close())
	}
	f.sqliteWriter = &sqliteWriter{file: f, pool: writes, turn: make(chan struct{}, 1)}
	return f, nil
}

// creating keeps this process's connections off a new file until its descriptor is closed:
// closing any descriptor of a file drops every POSIX lock that the process holds on it.
var creating sync.Mutex

// createPrivate makes the file for its owner alone. SQLite gives its side files the same mode.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return errors.New("it is a directory; name a file")
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func sqliteURL(path string, pragmas ...string) string {
	u := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"mode": {"rw"}, "_pragma": pragmas}.Encode(),
	}
	return u.String()
}

func (f *sqliteFile) dialect() dialect {
	return dialect{
		types:     strings.NewReplacer(),
		hasSchema: `SELECT 1 FROM sqlite_schema WHERE name = 'paraph_schema'`,
		position:  "instr",
		named:     `json_each($2) n CROSS JOIN paraph_values v ON v.run = $1 AND v.name = n.value`,
	}
}

func (f *sqliteFile) String() string { return f.path }

func (f *sqliteFile) read(ctx context.Context, work func(querier) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return work(&sqliteSession{ctx: ctx, file: f, prepared: &f.reads})
}

func (f *sqliteFile) close() error {
	return failure(f, errors.Join(f.reads.close(), f.readers.Close(), f.sqliteWriter.close()))
}
