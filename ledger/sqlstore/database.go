package sqlstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// A database runs work for the store. It may run work again after rolling it back,
// so work sets its results afresh each time and has no other effect.
type database interface {
	// read runs queries outside any transaction, and never waits for a writer.
	read(ctx context.Context, work func(querier) error) error
	// write runs work in a transaction, and commits unless work or a statement failed.
	write(ctx context.Context, d durability, work func(transaction) error) error
	// scrub removes what deleted rows have left in the database's files, where a client can.
	scrub(ctx context.Context) error
	// follow wakes the watchers of the runs that other processes change, until ctx ends.
	follow(ctx context.Context, w *watchers)
	dialect() dialect
	// String names the database in errors, without credentials.
	String() string
	close() error
}

// durability says whether a commit must survive a power cut. Every commit survives a killed process.
type durability bool

const (
	synced   durability = true
	unsynced durability = false
)

// A scanner copies the columns of the current row.
type scanner func(dest ...any) error

type querier interface {
	// query calls row for each row of the result.
	query(sql string, args []any, row func(scanner) error) error
}

// A transaction runs statements in order. The failure of exec or script is reported by
// the next query or by the commit, which lets Postgres send many statements in one round trip.
type transaction interface {
	querier
	exec(sql string, args ...any)
	// script runs several statements that take no arguments, without preparing them.
	script(sql string)
}

// A dialect is the SQL that differs between the databases.
type dialect struct {
	types      *strings.Replacer // for the column types of migrations
	hasSchema  string            // gives a row if paraph_schema exists
	lockSchema string            // excludes other migrations until the commit
	lockRow    string            // ends a SELECT whose row the transaction may go on to change
	notify     string            // tells other processes, at the commit, that run $1 has changed
	unsynced   string            // spares a transaction the wait for the disk, where write does not
	position   string            // the function that finds text in text
	named      string            // the rows v of paraph_values with run $1 and a name in the JSON array $2
}

// one scans a query's only row, if it has one.
func one(q querier, sql string, args []any, dest ...any) (found bool, err error) {
	err = q.query(sql, args, func(scan scanner) error {
		found = true
		return scan(dest...)
	})
	return found, err
}

// all collects a query's rows.
func all[T any](q querier, sql string, args []any, row func(scanner) (T, error)) ([]T, error) {
	var rows []T
	err := q.query(sql, args, func(scan scanner) error {
		r, err := row(scan)
		rows = append(rows, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// fetch is read for work that has a result.
func fetch[T any](ctx context.Context, db database, work func(querier) (T, error)) (T, error) {
	var result, none T
	err := db.read(ctx, func(q querier) (err error) {
		result, err = work(q)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// commit is a synced write for work that has a result. A result that was not committed never escapes.
func commit[T any](ctx context.Context, db database, work func(transaction) (T, error)) (T, error) {
	var result, none T
	err := db.write(ctx, synced, func(tx transaction) (err error) {
		result, err = work(tx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// failure names the database in an error of its driver.
func failure(db database, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("ledger %s: %w", db, err)
}

// A selection builds a query from only the conditions that a filter sets,
// so that each shape is prepared once and gets the index that suits it.
type selection struct {
	conditions []string
	args       []any
}

// arg returns the parameter that stands for v.
func (s *selection) arg(v any) string {
	s.args = append(s.args, v)
	return "$" + strconv.Itoa(len(s.args))
}

func (s *selection) where(condition string) { s.conditions = append(s.conditions, condition) }

func (s *selection) filtered(head string) string {
	if len(s.conditions) == 0 {
		return head
	}
	return head + " WHERE " + strings.Join(s.conditions, " AND ")
}

func (s *selection) build(head, order string, limit int) (sql string, args []any) {
	sql = s.filtered(head) + " ORDER BY " + order
	if limit > 0 {
		sql += " LIMIT " + s.arg(limit)
	}
	return sql, s.args
}
