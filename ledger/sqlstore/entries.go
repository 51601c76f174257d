package sqlstore

import (
	"context"
	"encoding/json"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func (s *store) Entries(ctx context.Context, run string, f ledger.EntryFilter) ([]ledger.Entry, error) {
	var sel selection
	sel.where("run = " + sel.arg(run))
	sel.where("seq >= " + sel.arg(f.From))
	if f.Conversation != "" {
		sel.where("conversation = " + sel.arg(f.Conversation))
	}
	query, args := sel.build(`SELECT seq, record, salt, data FROM paraph_entries`, "seq", f.Limit)
	return fetch(ctx, s.db, func(q querier) ([]ledger.Entry, error) {
		return all(q, query, args, func(scan scanner) (e ledger.Entry, err error) {
			var seq int64
			var record, salt, data []byte
			if err := scan(&seq, &record, &salt, &data); err != nil {
				return e, err
			}
			if err := json.Unmarshal(record, &e.Record); err != nil {
				return e, runError(run, &attest.RecordError{Seq: seq, Reason: "it is damaged: " + err.Error()})
			}
			e.Content = attest.Content{Salt: string(salt), Data: string(data)}
			return e, nil
		})
	})
}
