package sqlstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/ledger"
)

// migrations[i] takes the schema from version i to i+1. A released one never changes.
// Times are milliseconds since 1970, and flags are 0 or 1.
var migrations = []string{`
CREATE TABLE paraph_schema (version BIGINT NOT NULL);
INSERT INTO paraph_schema VALUES (0);

CREATE TABLE paraph_settings (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE paraph_runs (
	id          TEXT NOT NULL PRIMARY KEY,
	graph       TEXT NOT NULL,
	started_by  TEXT NOT NULL,
	owner       TEXT NOT NULL,
	status      TEXT NOT NULL,
	started     BIGINT NOT NULL,
	updated     BIGINT NOT NULL,
	wrapped_key BLOB,
	input       TEXT NOT NULL,
	next_seq    BIGINT NOT NULL DEFAULT 0,
	last_hash   TEXT NOT NULL DEFAULT '',
	erased      BIGINT NOT NULL DEFAULT 0,
	log_index   BIGINT
);
CREATE INDEX paraph_runs_started ON paraph_runs (started, id);
CREATE INDEX paraph_runs_status ON paraph_runs (status, started, id);
CREATE INDEX paraph_runs_open ON paraph_runs (started, id) WHERE log_index IS NULL;

CREATE TABLE paraph_entries (
	run          TEXT NOT NULL,
	seq          BIGINT NOT NULL,
	hash         TEXT NOT NULL,
	conversation TEXT,
	record       TEXT NOT NULL,
	salt         BLOB,
	data         BLOB,
	PRIMARY KEY (run, seq)
);
CREATE INDEX paraph_entries_conversation ON paraph_entries (run, conversation, seq) WHERE conversation IS NOT NULL;

CREATE TABLE paraph_requests (
	id     TEXT NOT NULL PRIMARY KEY,
	run    TEXT NOT NULL,
	opened BIGINT NOT NULL,
	closed BIGINT NOT NULL,
	data   BLOB
);
CREATE INDEX paraph_requests_open ON paraph_requests (opened, id) WHERE closed = 0;
CREATE INDEX paraph_requests_run ON paraph_requests (run, opened, id) WHERE closed = 0;

CREATE TABLE paraph_claims (
	run     TEXT NOT NULL,
	number  BIGINT NOT NULL,
	settled BIGINT NOT NULL,
	result  BLOB,
	PRIMARY KEY (run, number)
);

CREATE TABLE paraph_values (
	run    TEXT NOT NULL,
	name   TEXT NOT NULL,
	kind   TEXT NOT NULL,
	digest TEXT NOT NULL,
	box    BLOB,
	PRIMARY KEY (run, name)
);
CREATE INDEX paraph_values_kind ON paraph_values (run, kind) WHERE kind <> '';

CREATE TABLE paraph_log (size BIGINT NOT NULL);
INSERT INTO paraph_log VALUES (0);
CREATE TABLE paraph_log_hashes (place BIGINT NOT NULL PRIMARY KEY, hash BLOB NOT NULL);
`, `
ALTER TABLE paraph_runs ADD COLUMN forgotten BLOB;
ALTER TABLE paraph_runs ADD COLUMN run_index BLOB;

CREATE TABLE paraph_tools (tool TEXT NOT NULL PRIMARY KEY, size BIGINT NOT NULL);
CREATE TABLE paraph_calls (
	tool   TEXT NOT NULL,
	place  BIGINT NOT NULL,
	run    TEXT NOT NULL,
	number BIGINT NOT NULL,
	void   BIGINT NOT NULL,
	made   BIGINT NOT NULL,
	data   BLOB,
	PRIMARY KEY (tool, place)
);
CREATE UNIQUE INDEX paraph_calls_run ON paraph_calls (run, number, void);

CREATE TABLE paraph_totals (total TEXT NOT NULL PRIMARY KEY, next_place BIGINT NOT NULL);
CREATE TABLE paraph_sums (total TEXT NOT NULL, grp TEXT NOT NULL, amount BLOB, PRIMARY KEY (total, grp));
CREATE TABLE paraph_shares (
	run    TEXT NOT NULL,
	number BIGINT NOT NULL,
	total  TEXT NOT NULL,
	grp    TEXT NOT NULL,
	made   BIGINT NOT NULL,
	amount BLOB,
	PRIMARY KEY (run, number, total)
);
CREATE INDEX paraph_shares_group ON paraph_shares (total, grp, made);
` + streamTables}

// migrate applies the steps that the database lacks, all or none.
// A database that is up to date is only read, so opening it waits for nobody.
func (s *store) migrate(ctx context.Context, steps []string) error {
	version, err := fetch(ctx, s.db, func(q querier) (int, error) { return s.version(q, len(steps)) })
	if err != nil || version == len(steps) {
		return err
	}
	return s.db.write(ctx, synced, func(tx transaction) error {
		if s.dialect.lockSchema != "" {
			tx.exec(s.dialect.lockSchema)
		}
		version, err := s.version(tx, len(steps))
		if err != nil || version == len(steps) {
			return err
		}
		for _, step := range steps[version:] {
			tx.script(s.dialect.types.Replace(step))
		}
		if version == 0 {
			tx.exec(`INSERT INTO paraph_settings (name, value) VALUES ($1, $2)`,
				ledger.SettingOrigin, "paraph/"+strings.ToLower(rand.Text()))
		}
		tx.exec(`UPDATE paraph_schema SET version = $1`, len(steps))
		return nil
	})
}

// version reads the schema's version, which is 0 in an empty database.
func (s *store) version(q querier, known int) (version int, err error) {
	if found, err := one(q, s.dialect.hasSchema, nil, new(int)); !found || err != nil {
		return 0, err
	}
	if _, err := one(q, `SELECT version FROM paraph_schema`, nil, &version); err != nil {
		return 0, err
	}
	switch {
	case version < 1:
		return 0, fmt.Errorf("ledger %s is damaged: it has no schema version; restore it from a backup", s.db)
	case version > known:
		return 0, fmt.Errorf("ledger %s has schema version %d, and this build knows only up to %d: upgrade Paraph", s.db, version, known)
	}
	return version, nil
}
