package activities

import (
	"errors"
	"reflect"
	"testing"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

func TestARepeatWritesTheSameRecords(t *testing.T) {
	d := newDesk(t, shop(""))
	observed := 0
	d.Observe = func(record.Record) { observed++ }
	job := d.job(payment())
	first, again := must(d.chain.record(d.ctx, job)), must(New(d.Config).chain.record(d.ctx, job))
	if first.Head != again.Head || first.Head.Next != 2 || observed != 1 {
		t.Errorf("the heads are %v and %v, with %d records observed", first.Head, again.Head, observed)
	}
	if _, err := d.chain.record(d.ctx, wire.Job{Batch: d.batch(record.KindContinued, record.Continued{})}); !errors.Is(wire.FaultOf(outgoing(err)), wire.ErrForeign) {
		t.Errorf("another record in the same place gave %v", err)
	}

	sealing := wire.Sealing{Status: record.Failed, Time: job.Batch.Records[0].Time, Batch: wire.Batch{After: first.Head}}
	must(d.chain.seal(d.ctx, sealing))
	sealed := must(d.Store.Entries(d.ctx, d.run.row.ID, ledger.EntryFilter{}))
	must(d.chain.seal(d.ctx, sealing))
	if now := must(d.Store.Entries(d.ctx, d.run.row.ID, ledger.EntryFilter{})); len(sealed) != 3 || !reflect.DeepEqual(now, sealed) {
		t.Errorf("%d records after one seal, and %d after two", len(sealed), len(now))
	}
}

func TestAForeignExecutionIsRefused(t *testing.T) {
	d := newDesk(t, shop("approval: never"))
	if err := d.Store.Handover(d.ctx, d.run.row.ID, d.run.row.Owner, wire.Owner(d.Namespace, "another")); err != nil {
		t.Fatal(err)
	}
	only := func(_ any, err error) error { return err }
	for name, c := range map[string]struct{ got, want error }{
		"record": {only(d.chain.record(d.ctx, d.job(payment()))), wire.ErrForeign},
		"check":  {only(d.tools.check(d.ctx, d.job(payment()))), wire.ErrForeign},
		"call":   {only(d.tools.call(d.ctx, d.job(payment()))), wire.ErrForeign},
		"decide": {only(d.judge.decide(d.ctx, wire.Deciding{Scope: d.scope})), wire.ErrForeign},
		"seal":   {only(d.chain.seal(d.ctx, wire.Sealing{})), wire.ErrForeign},
		"resume": {only(d.chain.resume(d.ctx, wire.Resuming{From: "another", Head: d.head})), wire.ErrForeign},
		"admit":  {only(d.admission.admit(d.ctx, wire.Start{Graph: "shop", StartedBy: "sam"})), wire.ErrRunExists},
	} {
		if !errors.Is(c.got, c.want) || wire.Final(outgoing(c.got)) == nil || len(d.sent) > 0 {
			t.Errorf("%s gave %v with %d effects, want %v for good", name, c.got, len(d.sent), c.want)
		}
	}

	// Another worker of the queue may have the run, so this one's not having it ends nothing.
	empty := must(home.Create(d.ctx, home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	t.Cleanup(func() { _ = empty.Close() })
	d.Store = empty.Store
	if _, err := d.runs.own(d.ctx); !errors.Is(err, errWrongLedger) || wire.Final(outgoing(err)) != nil {
		t.Errorf("a ledger without the run gave %v", err)
	}
}
