package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// connectTimeout applies unless the URL sets connect_timeout.
const connectTimeout = 4 * time.Second

// sessionSetup overrides server settings that would break the ledger's promises: a claim must be
// on disk before its call is made, and a vanished worker must not keep its locks. Also, a plan
// made while a table was small must not go on scanning it once it is large; discouraging
// scans inflates their estimated cost, which would set off the JIT compiler.
const sessionSetup = `
SET enable_seqscan = off;
SET jit = off;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
SELECT set_config('idle_in_transaction_session_timeout', '30s', false) WHERE current_setting('idle_in_transaction_session_timeout') = '0'`

type postgres struct {
	name string
	pool *pgxpool.Pool
}

func openPostgres(ctx context.Context, location string) (*postgres, error) {
	config, err := parsePostgres(location)
	if err != nil {
		return nil, err
	}
	c := config.ConnConfig
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = connectTimeout
	}
	if c.RuntimeParams["application_name"] == "" {
		c.RuntimeParams["application_name"] = "paraph"
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSetup)
		return err
	}
	p := &postgres{name: "postgres://" + net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) + "/" + c.Database}
	if p.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, failure(p, err)
	}
	return p, nil
}

// parsePostgres reads the URL. The parser's own message quotes the URL, and masks the password
// only where it can find it, so that message is never passed on.
func parsePostgres(location string) (*pgxpool.Config, error) {
	// An unescaped / ? or # in a password would turn its pieces into a host or a database, which errors name.
	_, rest, _ := strings.Cut(location, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errors.New("the ledger's URL has an @ after a / ? or #: percent-encode such characters in the password and parameters")
	}
	config, err := pgxpool.ParseConfig(location)
	if err != nil {
		return nil, errors.New("the ledger's URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"percent-encode the password, and check the parameters and any files that they name")
	}
	return config, nil
}

func (p *postgres) dialect() dialect {
	return dialect{
		// The C collation orders text by its bytes, as SQLite does, whatever the server's locale.
		types:      strings.NewReplacer("BLOB", "BYTEA", "TEXT", `TEXT COLLATE "C"`),
		hasSchema:  `SELECT 1 FROM pg_class WHERE relname = 'paraph_schema' AND pg_table_is_visible(oid)`,
		lockSchema: `SELECT pg_advisory_xact_lock(x'706172617068'::bigint)`, // "paraph"
		lockRow:    " FOR UPDATE",
		notify:     `SELECT pg_notify('` + changesChannel + `', left($1, 1000))`, // a longer payload could fail the write
		unsynced:   `SET LOCAL synchronous_commit = off`,
		position:   "strpos",
		// LIMIT forces one index probe a name. Left to choose, with no statistics yet, the planner compares every pair.
		named: `json_array_elements_text($2::text::json) n (value) CROSS JOIN LATERAL
			(SELECT * FROM paraph_values WHERE run = $1 AND name = n.value LIMIT 1) v`,
	}
}

func (p *postgres) String() string { return p.name }

func (p *postgres) read(ctx context.Context, work func(querier) error) error {
	return p.withSession(ctx, func(s *postgresSession) error { return work(s) })
}

func (p *postgres) write(ctx context.Context, _ durability, work func(transaction) error) error {
	return p.withSession(ctx, func(s *postgresSession) error { return s.transact(work) })
}

// withSession runs work on a pooled connection. A restarted server leaves the pool full of dead
// ones, so work that lost its connection before any commit was sent gets one more try.
func (p *postgres) withSession(ctx context.Context, work func(*postgresSession) error) error {
	for retried := false; ; retried = true {
		var again bool
		var result error
		err := p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			s := &postgresSession{ctx: ctx, db: p, conn: conn.Conn()}
			result = work(s)
			again = result != nil && s.conn.IsClosed() && !s.commitSent && ctx.Err() == nil
			return nil
		})
		if err != nil {
			return fmt.Errorf("ledger %s: cannot connect; check that the server is up and the URL is right: %w", p, err)
		}
		if !again || retried {
			return result
		}
		p.pool.Reset()
	}
}

// scrub has nothing to do: dead rows and the write-ahead log are the server's to reclaim.
func (p *postgres) scrub(context.Context) error { return nil }

func (p *postgres) close() error {
	p.pool.Close()
	return nil
}
