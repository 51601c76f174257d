package cluster

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestUnreachableLedgerStopsEffectsAndLosesNothing(t *testing.T) {
	c := newCluster(t)
	w := c.first.Worker(t, "graphs", "--metrics", "127.0.0.1:0")
	before, during := toGate(t, c.laptop, "sent-before"), toGate(t, c.laptop, "sent-during")
	release := c.shop.Hold("/pay")
	c.signal(t, "sent-before", before)
	c.shop.Await(t, "/pay", 1)

	// One call's answer and another's approval both arrive while the ledger is down.
	c.postgres.Kill()
	logged := len(w.Stderr())
	release()
	c.signal(t, "sent-during", during)
	awaitHealth(t, w, "the ledger does not answer")
	wantMetrics(t, w, "paraph_ledger_up 0")
	e2etest.Eventually(t, "the worker to try twice", func() bool { return strings.Count(w.Stderr()[logged:], `"sent-during"`) >= 2 })
	c.shop.Want(t, "/pay", 1)

	c.postgres.Restart()
	verify := verifier(t, c.first)
	for _, run := range []string{"sent-before", "sent-during"} {
		completes(t, c.first, run)
		verify(run, 0)
	}
	c.shop.Want(t, "/pay", 2)
	awaitHealth(t, w, "ok")
}

// fill makes every write fail as it does on a full disk, while reads go on. A
// sequence counts the failures, since a rollback does not undo it.
const fill = `
CREATE SEQUENCE refused;
CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	PERFORM nextval('refused');
	RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
END $$;
DO $$ DECLARE name text; BEGIN
	FOR name IN SELECT tablename FROM pg_tables WHERE tablename LIKE 'paraph%' LOOP
		EXECUTE format('CREATE TRIGGER full_disk BEFORE INSERT OR UPDATE ON %I EXECUTE FUNCTION full_disk()', name);
	END LOOP;
END $$`

func TestFullLedgerStopsEffectsAndLosesNothing(t *testing.T) {
	c := newCluster(t)
	c.first.Worker(t, "graphs")
	request := toGate(t, c.laptop, "full")
	ctx := e2etest.Context(t)
	db, err := pgx.Connect(ctx, c.ledger)
	e2etest.Must(t, err)
	defer func() { _ = db.Close(ctx) }()

	_, err = db.Exec(ctx, fill)
	e2etest.Must(t, err)
	c.signal(t, "full", request)
	e2etest.Eventually(t, "three refused writes", func() bool {
		var refused int
		e2etest.Must(t, db.QueryRow(ctx, "SELECT last_value FROM refused").Scan(&refused))
		return refused >= 3
	})
	c.shop.Want(t, "/pay", 0)

	_, err = db.Exec(ctx, "CREATE OR REPLACE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$")
	e2etest.Must(t, err)
	if v := completes(t, c.laptop, "full"); len(v.Decisions) != 1 {
		t.Errorf("decisions: %+v", v.Decisions)
	}
	c.shop.Want(t, "/pay", 1)
	verifier(t, c.first)("full", 0)
}
