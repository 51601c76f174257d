package sqlstore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// maxPipeline bounds the statements that wait to be sent.
const maxPipeline = 4096

// notText is the SQLSTATE for a NUL, or bytes that are not UTF-8, in a text argument.
const notText = "22021"

// A postgresSession holds statements back until an answer is needed, and then sends
// them together: an append takes two round trips however many records it has.
type postgresSession struct {
	ctx        context.Context
	db         *postgres
	conn       *pgx.Conn
	pending    pgx.Batch
	writing    bool
	commitSent bool
	err        error // of the first statement that failed
}

func (s *postgresSession) transact(work func(transaction) error) error {
	s.writing = true
	// Writers queue on row locks and then need to see what the last holder committed.
	s.exec(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	err := work(s)
	if err == nil && s.err == nil {
		s.pending.Queue(`COMMIT`)
		s.commitSent = true
		s.flush()
	}
	if err == nil {
		err = s.err
	}
	if err != nil && !s.conn.IsClosed() {
		// If this fails too, the pool discards the connection, which also rolls back.
		_, _ = s.conn.Exec(s.ctx, `ROLLBACK`)
	}
	return err
}

func (s *postgresSession) flush() {
	if s.err == nil && s.pending.Len() > 0 {
		s.err = failure(s.db, s.conn.SendBatch(s.ctx, &s.pending).Close())
	}
	s.pending = pgx.Batch{}
}

func (s *postgresSession) query(sql string, args []any, row func(scanner) error) error {
	s.pending.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := row(rows.Scan); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	s.flush()
	// What a column cannot hold matches no row.
	if e, ok := errors.AsType[*pgconn.PgError](s.err); ok && e.Code == notText && !s.writing {
		s.err = nil
	}
	return s.err
}

func (s *postgresSession) exec(sql string, args ...any) {
	s.pending.Queue(sql, args...)
	if s.pending.Len() >= maxPipeline {
		s.flush()
	}
}

func (s *postgresSession) script(sql string) {
	if s.flush(); s.err == nil {
		_, err := s.conn.Exec(s.ctx, sql)
		s.err = failure(s.db, err)
	}
}
