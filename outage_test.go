package paraph_test

import (
	"errors"
	"net/netip"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/embedded"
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
