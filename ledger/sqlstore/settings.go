package sqlstore

import "context"

func (s *store) Setting(ctx context.Context, name string) (string, error) {
	return fetch(ctx, s.db, func(q querier) (value string, err error) {
		_, err = one(q, `SELECT value FROM paraph_settings WHERE name = $1`, []any{name}, &value)
		return value, err
	})
}

func (s *store) SwapSetting(ctx context.Context, name, from, to string) (bool, error) {
	return commit(ctx, s.db, func(tx transaction) (bool, error) {
		// An unset setting first gets a row, for racing writers to queue on.
		tx.exec(`INSERT INTO paraph_settings (name, value) VALUES ($1, '') ON CONFLICT (name) DO NOTHING`, name)
		return one(tx, `UPDATE paraph_settings SET value = $3 WHERE name = $1 AND value = $2 RETURNING 1`,
			[]any{name, from, to}, new(int))
	})
}
