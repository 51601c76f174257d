// Package runs starts, decides, reads, exports and erases runs, for the commands, the inbox
// and paraph.Client alike. A [Ledger] needs no Temporal. A [Client] needs only Temporal:
// where the ledger is not at hand, it reads runs through a worker, masked.
package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	sdkclient "go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Options says which workers a Client talks to.
type Options struct {
	Temporal sdkclient.Client
	// Namespace is the one that Temporal is connected to.
	Namespace, TaskQueue string
	// Home may be nil. It is used only if its ledger is the workers' ledger.
	Home *home.Home
}

// Client is safe for concurrent use, and holds nothing that needs closing.
type Client struct {
	temporal  sdkclient.Client
	namespace string
	queue     string
	ledger    Ledger
	patience  patience
	// directory is the Temporal execution of the directory, once it has been checked.
	directory atomic.Pointer[string]
}

// New needs no worker. Given a home, it asks Temporal for the namespace's ID.
func New(ctx context.Context, o Options) (*Client, error) {
	c := &Client{temporal: o.Temporal, namespace: cmp.Or(o.Namespace, sdkclient.DefaultNamespace), queue: o.TaskQueue, patience: usualPatience}
	if o.Home == nil {
		return c, nil
	}
	id, err := c.namespaceID(ctx)
	if err != nil {
		return nil, err
	}
	serves, err := o.Home.Serves(ctx, id)
	if err != nil {
		return nil, err
	}
	if serves {
		c.ledger.Home = o.Home
	}
	return c, nil
}

func (c *Client) namespaceID(ctx context.Context) (string, error) {
	describing, cancel := context.WithTimeout(ctx, c.patience.unreachable)
	defer cancel()
	described, err := c.temporal.WorkflowService().DescribeNamespace(describing, &workflowservice.DescribeNamespaceRequest{Namespace: c.namespace})
	return described.GetNamespaceInfo().GetId(), c.explain(ctx, err)
}

// Reader reads the ledger if it is at hand, and otherwise asks a worker.
func (c *Client) Reader() wire.Reader {
	if c.ledger.Home == nil {
		return remote{c}
	}
	return c.ledger
}

// Ledger has a nil Home when the Client reads through a worker.
func (c *Client) Ledger() Ledger { return c.ledger }

// ErrEnded means that a run cannot be cancelled, because it is over.
var ErrEnded = errors.New("the run has already ended")

// Cancel asks a run to stop, and returns once Temporal has the request. Calls in
// flight are still recorded, so use Wait for the end.
func (c *Client) Cancel(ctx context.Context, run string) error {
	summary, err := c.Reader().Run(ctx, run)
	if err != nil {
		return err
	}
	if summary.Sealed {
		return fmt.Errorf("%w: %s is %s", ErrEnded, run, summary.Status)
	}
	err = c.temporal.CancelWorkflow(ctx, run, "")
	if is[*serviceerror.NotFound](err) {
		return fmt.Errorf("%w: Temporal no longer has %s", ErrEnded, run)
	}
	return c.explain(ctx, err)
}

// Describe asks a worker about a graph. With no name it gives only the workers' key.
func (c *Client) Describe(ctx context.Context, graph string) (wire.Description, error) {
	return ask[wire.Description](ctx, c, wire.DescribeQuery, graph)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
