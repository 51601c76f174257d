package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
)

// A database is the connection that Temporal uses when it is given config.
//
// Temporal keeps one connection per connection string and never closes it. That
// would leak files, keep Windows from removing or renaming the folder, and let
// a stopped server write after another has taken over. So each opening gets a
// string of its own, and we take the connection out in order to close it.
type database struct {
	*sqlx.DB
	config *config.SQL
}

var openings atomic.Int64

func openDatabase(path string, attributes map[string]string) (*database, error) {
	cfg := &config.SQL{
		PluginName: sqlite.PluginName,
		// Temporal puts the name into a file: URI as it is.
		DatabaseName:      (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(),
		ConnectAttributes: maps.Clone(attributes),
	}
	// SQLite ignores a pragma that it does not know.
	cfg.ConnectAttributes["paraph_opening"] = strconv.FormatInt(openings.Add(1), 10)

	plugin, err := sql.NewSQLDB(sqlplugin.DbKindUnknown, cfg, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return nil, fmt.Errorf("open %s (restore its folder from a backup, or move the folder away to start afresh): %w", path, err)
	}
	field := reflect.Indirect(reflect.ValueOf(plugin)).FieldByName("db")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sqlx.DB]() {
		return nil, errors.New("this version of go.temporal.io/server is not supported: use the one in Paraph's go.mod")
	}
	return &database{DB: (*sqlx.DB)(field.UnsafePointer()), config: cfg}, nil
}

// Close waits for the only connection before closing it, since sql.DB would
// leave it to a transaction that is still rolling back.
func (d *database) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	conn, err := d.Conn(ctx)
	if err != nil {
		return errors.Join(err, d.DB.Close())
	}
	return errors.Join(d.DB.Close(), conn.Close())
}
