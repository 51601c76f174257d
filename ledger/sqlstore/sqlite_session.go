package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// statements prepares each query once. Compiling SQL costs SQLite more than running it.
type statements struct {
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	byText sync.Map
}

func (c *statements) get(query string) (*sql.Stmt, error) {
	if stmt, ok := c.byText.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := c.on.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	if first, raced := c.byText.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (c *statements) close() (err error) {
	for query, stmt := range c.byText.Range {
		c.byText.Delete(query)
		err = errors.Join(err, stmt.(*sql.Stmt).Close())
	}
	return err
}

// A sqliteSession runs the statements of one read or one transaction. The driver gets no
// context: it would start a goroutine for each statement, and interrupting one would roll
// back the other writes in its group. Cancellation is checked between rows instead.
type sqliteSession struct {
	ctx      context.Context
	file     *sqliteFile
	prepared *statements
	conn     *sql.Conn // for a transaction
	err      error     // of the first exec or script that failed
}

func (s *sqliteSession) query(query string, args []any, row func(scanner) error) error {
	if s.err != nil {
		return s.err
	}
	return failure(s.file, s.rows(query, args, row))
}

func (s *sqliteSession) rows(query string, args []any, row func(scanner) error) (err error) {
	stmt, err := s.prepared.get(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		if err := row(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *sqliteSession) exec(query string, args ...any) {
	if s.err != nil {
		return
	}
	stmt, err := s.prepared.get(query)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	s.err = failure(s.file, err)
}

func (s *sqliteSession) script(text string) {
	if s.err == nil {
		_, err := s.conn.ExecContext(context.Background(), text)
		s.err = failure(s.file, err)
	}
}
