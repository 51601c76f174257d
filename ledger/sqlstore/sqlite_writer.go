package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// lockPatience is how long a write waits for other processes.
const lockPatience = 30 * time.Second

var errBusy = errors.New("another process has kept it locked for too long")

// sqliteWriter is a process's one writing connection to a file.
type sqliteWriter struct {
	file  *sqliteFile
	pool  *sql.DB
	queue queue

	turn     chan struct{} // full while a goroutine uses the fields below
	conn     *sql.Conn
	prepared statements
	mode     durability
}

func (w *sqliteWriter) session(ctx context.Context) *sqliteSession {
	return &sqliteSession{ctx: ctx, file: w.file, prepared: &w.prepared, conn: w.conn}
}

// ready connects if need be, and sets the durability of the next commit.
func (w *sqliteWriter) ready(ctx context.Context, d durability) error {
	if w.conn == nil {
		conn, err := w.pool.Conn(context.Background())
		if err != nil {
			return failure(w.file, err)
		}
		var journal string
		if err = conn.QueryRowContext(context.Background(), `PRAGMA journal_mode = WAL`).Scan(&journal); err == nil && journal != "wal" {
			err = errors.New("its file system cannot hold a write-ahead log; move it to a local disk")
		}
		if err == nil {
			_, err = conn.ExecContext(context.Background(), `PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216`)
		}
		if err != nil {
			return failure(w.file, errors.Join(err, conn.Close()))
		}
		w.conn, w.prepared.on, w.mode = conn, conn, synced
	}
	if w.mode == d {
		return nil
	}
	s := w.session(ctx)
	if d == synced {
		s.script(`PRAGMA synchronous = FULL`)
	} else {
		s.script(`PRAGMA synchronous = NORMAL`)
	}
	if s.err == nil {
		w.mode = d
	}
	return s.err
}

// begin opens a transaction that holds the file's write lock.
func (w *sqliteWriter) begin(ctx context.Context, d durability) error {
	return w.whenFree(ctx, d, `BEGIN IMMEDIATE`)
}

// whenFree runs a statement that needs the file's write lock.
func (w *sqliteWriter) whenFree(ctx context.Context, d durability, statement string) error {
	return w.whileBusy(ctx, func() error {
		if err := w.ready(ctx, d); err != nil {
			return err
		}
		s := w.session(ctx)
		s.exec(statement)
		return s.err
	})
}

// finish runs jobs in the open transaction, and commits them all or none.
func (w *sqliteWriter) finish(jobs []*job) error {
	s := w.session(context.Background())
	committed := false
	defer func() {
		if !committed {
			// After some failures SQLite has rolled back by itself, and then this fails harmlessly.
			w.session(s.ctx).script(`ROLLBACK`)
		}
	}()
	for _, j := range jobs {
		if err := j.work(s); err != nil {
			return err
		}
	}
	s.exec(`COMMIT`)
	committed = s.err == nil
	return s.err
}

// whileBusy repeats try for as long as another process holds the lock that it needs.
func (w *sqliteWriter) whileBusy(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(lockPatience); ; {
		err := try()
		e, ok := errors.AsType[*sqlite.Error](err)
		if busy := ok && e.Code()&0xff == sqlite3.SQLITE_BUSY || errors.Is(err, errBusy); !busy {
			return err
		}
		if time.Now().After(deadline) {
			return failure(w.file, errBusy)
		}
		// Where waiting could deadlock SQLite returns at once, so pause here too.
		select {
		case <-ctx.Done():
			return failure(w.file, fmt.Errorf("waiting for another process to unlock it: %w", ctx.Err()))
		case <-time.After(time.Millisecond):
		}
	}
}

// scrub rebuilds the file and empties its log. Zeroing deleted rows is not enough:
// when SQLite moves a row between pages, it can leave a copy in the old page's spare space.
func (w *sqliteWriter) scrub(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := w.whenFree(ctx, synced, `VACUUM`); err != nil {
		return err
	}
	return w.whileBusy(ctx, func() error {
		var busy bool
		_, err := one(w.session(ctx), `PRAGMA wal_checkpoint(TRUNCATE)`, nil, &busy, new(int), new(int))
		if err == nil && busy {
			return errBusy
		}
		return err
	})
}

func (w *sqliteWriter) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	err := w.prepared.close()
	if w.conn != nil {
		err = errors.Join(err, w.conn.Close())
		w.conn = nil
	}
	return errors.Join(err, w.pool.Close())
}
