package cli_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/ledger"
)

// BenchmarkPending lists 10,000 waiting runs, each with an email address to restore.
func BenchmarkPending(b *testing.B) {
	const runs = 10_000
	h := e2etest.NewHome(b)
	e2etest.Binary(b, "starter")
	fillLedger(b, h.Path, runs)
	b.Run("text", func(b *testing.B) {
		for b.Loop() {
			h.Starter(b, "pending").Want(b, 0, "oldest 20 of 10000", "ada@example.com")
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			if n := strings.Count(h.Starter(b, "pending", "--json").Want(b, 0).Stdout, "ada@example.com"); n != runs {
				b.Fatalf("%d addresses restored, want %d", n, runs)
			}
		}
	})
}

// fillLedger writes waiting runs straight to the ledger, which is all that pending reads.
func fillLedger(b *testing.B, dir string, runs int) {
	must := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	ctx := b.Context()
	h, err := home.Create(ctx, home.Options{Settings: home.Settings{Home: dir}})
	must(err)
	for i := range runs {
		row := ledger.Run{ID: fmt.Sprint("run-", i), Graph: "pay", StartedBy: "ann", Owner: "bench", Status: string(record.Running), Started: time.Now()}
		row.Key, err = h.Keys.NewRunKey(row.ID)
		must(err)
		row, err = h.Store.Create(ctx, row)
		must(err)
		v, err := h.Keys.Vault(h.Store, row)
		must(err)
		r := approval.Request{Run: row.ID, Node: "pay", Kind: approval.KindTool, Tool: "pay", Quorum: 1, OpenedAt: row.Started}
		r.Args, err = mask.In(ctx, mask.New(v, mask.Config{}), json.RawMessage(`{"amount":80,"to":"ada@example.com"}`), mask.Source{})
		must(err)
		r.ID = r.Identify("bench")
		head, content := attest.Head{Run: row.ID}, attest.Content{Salt: rand.Text(), Data: string(jsonv.Encode(r))}
		must(h.Store.Append(ctx, ledger.Batch{
			Run: row.ID, Owner: row.Owner, Status: string(record.Waiting),
			Entries: []ledger.Entry{{Record: head.Append(row.Started, string(record.KindRequestOpened), nil, content), Content: content}},
			Open:    []ledger.Request{{ID: r.ID, Opened: r.OpenedAt, Data: jsonv.Encode(r)}},
		}))
	}
	must(h.Close())
}
