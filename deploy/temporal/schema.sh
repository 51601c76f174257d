#!/bin/sh
# Creates Temporal's two databases, or brings their schemas up to date.
# temporal-sql-tool takes the connection from the SQL_* variables.
set -eu

migrate() {
	temporal-sql-tool --db "$1" create
	temporal-sql-tool --db "$1" setup-schema --version 0.0
	temporal-sql-tool --db "$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
