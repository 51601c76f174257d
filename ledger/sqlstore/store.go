// Package sqlstore keeps a ledger in SQLite or Postgres.
//
// SQLite suits one machine: any number of processes may share the file, which must
// be on a local disk. Postgres suits many workers. Both hold the same tables, all
// named paraph_*, and are created and upgraded when first opened.
package sqlstore

import (
	"context"
	"errors"
	"strings"

	"github.com/paraph-go/paraph/ledger"
)

// Open opens the ledger at location, a postgres:// URL or the path of a SQLite file,
// and creates it if need be. It refuses a ledger that a later release has upgraded.
// No error shows the URL's password. The store is a [ledger.Streamer].
//
// On SQLite, Erase rewrites the whole file so that no erased byte stays in it or in its
// write-ahead log; writers wait meanwhile. On Postgres, erased rows stay on the server's
// disk until it vacuums them and recycles its log.
func Open(ctx context.Context, location string) (ledger.Store, error) {
	var db database
	var err error
	switch {
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		db, err = openPostgres(ctx, location)
	case location == "", strings.Contains(location, "://"):
		err = errors.New("the ledger's location must be a postgres:// URL or the path of a SQLite file")
	default:
		db, err = openSQLite(location)
	}
	if err != nil {
		return nil, err
	}
	s := &store{db: db, dialect: db.dialect()}
	s.watchers.byRun, s.watchers.joined = map[string][]chan struct{}{}, make(chan struct{}, 1)
	if err := s.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return s, nil
}

// store is the one implementation of the ledger's rules; a database only runs its SQL.
type store struct {
	db       database
	dialect  dialect
	watchers watchers
}

func (s *store) Close() error {
	s.watchers.close()
	defer s.watchers.wake(s.watchers.runs()...) // to find it closed
	return s.db.close()
}
