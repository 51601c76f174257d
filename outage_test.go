package paraph_test

import (
	"context"
	"errors"
	"net/netip"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/embedded"
	"github.com/paraph-go/paraph/ledger"
	"github.com/paraph-go/paraph/ledger/sqlstore"
)

func TestAClientOutlastsAHandover(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	hosting := embedded.Options{Dir: t.TempDir(), NoUI: true}
	host := func() (address string, stop func()) {
		server, err := embedded.Start(ctx, hosting)
		ok(t, err)
		service, err := paraph.Serve(ctx, server.Client(), gated(t), o)
		ok(t, err)
		return server.Address(), func() { ok(t, errors.Join(service.Close(), server.Stop())) }
	}
	address, stop := host()
	hosting.Port = int(netip.MustParseAddrPort(address).Port())
	own, err := client.Dial(client.Options{HostPort: address, Logger: o.Logger})
	ok(t, err)
	defer own.Close()
	// With no ledger, even reading depends on the host.
	c, err := paraph.NewClient(ctx, own, paraph.Options{Home: t.TempDir(), TaskQueue: o.TaskQueue})
	ok(t, err)
	run := start(t, c, nil)
	request := asked(t, c, run)

	stop()
	errs := make(chan error, 2)
	go func() { errs <- c.Decide(ctx, approve(request, "alice")) }()
	go func() {
		_, err := c.Wait(ctx, run)
		errs <- err
	}()
	_, stop = host()
	defer stop()
	ok(t, errors.Join(<-errs, <-errs))
}

func TestATerminatedRunTakesNoDecision(t *testing.T) {
	t.Parallel()
	ctx, c := within(t), serve(t, gated(t), options(t)).Client()
	run := start(t, c, nil)
	request := asked(t, c, run)
	ok(t, temporal.TerminateWorkflow(ctx, run, "", "by hand"))
	wantIs(t, c.Decide(ctx, approve(request, "alice")), approval.ErrAlreadyResolved)
	_, err := c.Wait(ctx, run)
	wantIs(t, err, paraph.ErrFailed)
}

func TestAServerThatHasGoneIsSaid(t *testing.T) {
	t.Parallel()
	server, err := embedded.Start(within(t), embedded.Options{NoUI: true})
	ok(t, err)
	own, err := client.Dial(client.Options{HostPort: server.Address(), Logger: options(t).Logger})
	ok(t, errors.Join(err, server.Stop()))
	defer own.Close()
	c, err := paraph.NewClient(within(t), own, options(t))
	ok(t, err)
	_, err = c.Start(within(t), paraph.Start{Graph: "g"})
	wantIs(t, err, paraph.ErrUnreachable)
}

// crampedStore is a ledger on a disk of its own, which can fill up.
type crampedStore struct {
	ledger.Store
	full atomic.Bool
}

func (s *crampedStore) Create(ctx context.Context, r ledger.Run) (ledger.Run, error) {
	if s.full.Load() {
		return ledger.Run{}, errors.New("database or disk is full (13)")
	}
	return s.Store.Create(ctx, r)
}

func (s *crampedStore) Append(ctx context.Context, b ledger.Batch) error {
	if s.full.Load() {
		return errors.New("could not extend file: No space left on device (SQLSTATE 53100)")
	}
	return s.Store.Append(ctx, b)
}

func TestAFullLedgerIsSaidAndLosesNothing(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	inner, err := sqlstore.Open(ctx, filepath.Join(t.TempDir(), "ledger.db"))
	ok(t, err)
	t.Cleanup(func() { ok(t, inner.Close()) })
	store := &crampedStore{Store: inner}
	o.Store = store
	c := serve(t, gated(t), o).Client()
	run := start(t, c, nil)
	request := asked(t, c, run)

	store.full.Store(true)
	wantIs(t, c.Decide(ctx, approve(request, "alice")), paraph.ErrDiskFull)
	_, err = c.Start(ctx, paraph.Start{Graph: "g", ID: run + "-2"})
	wantIs(t, err, paraph.ErrDiskFull)

	store.full.Store(false)
	_, err = c.Wait(ctx, run)
	ok(t, err)
	_, err = c.Start(ctx, paraph.Start{Graph: "g", ID: run + "-2"})
	ok(t, err)
	asked(t, c, run+"-2")
}

func TestAClientWithNoLedgerFollowsARunIntoItsNextExecution(t *testing.T) {
	t.Parallel()
	ctx, o := within(t), options(t)
	near := serve(t, gated(t), o).Client()
	far, err := paraph.NewClient(ctx, temporal, paraph.Options{Home: t.TempDir(), TaskQueue: o.TaskQueue})
	ok(t, err)
	run := start(t, near, nil)
	request := asked(t, near, run)
	ended := make(chan error, 1)
	go func() {
		_, err := far.Wait(ctx, run)
		ended <- err
	}()
	execution := func() string { return temporal.GetWorkflow(ctx, run, "").GetRunID() }
	for first := execution(); execution() == first; {
		ok(t, temporal.SignalWorkflow(ctx, run, "", "padding", strings.Repeat("x", 400<<10)))
	}
	ok(t, near.Decide(ctx, approve(request, "alice")))
	ok(t, <-ended)
}
