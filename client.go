package paraph

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.temporal.io/sdk/client"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Client starts, follows and decides runs. It is safe for concurrent use.
//
// With the workers' ledger and data key it gives real values. With only Temporal
// it does all that does not say it needs the ledger, and gives placeholders.
type Client struct {
	temporal  client.Client
	namespace string
	where     home.Options
	// borrowed is set when a Service owns the home.
	borrowed bool

	mu   sync.Mutex
	home *home.Home
	runs *runs.Client
}

var errNoTemporal = errors.New("the Temporal client is nil: dial one, or take it from embedded.Start")

// NewClient returns a client for a program that serves nothing itself. It uses
// the ledger that o names if that is the workers' ledger, and makes no home or key.
func NewClient(ctx context.Context, c client.Client, o Options) (*Client, error) {
	if c == nil {
		return nil, errNoTemporal
	}
	where, err := o.resolve()
	if err != nil {
		return nil, err
	}
	made := &Client{temporal: c, namespace: o.namespace(), where: where}
	if _, err := made.connect(ctx); err != nil {
		return nil, errors.Join(err, made.Close())
	}
	return made, nil
}

// connect looks for the ledger until it has it, since the first worker may start after the client.
func (c *Client) connect(ctx context.Context) (*runs.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs != nil && c.runs.Ledger().Home != nil {
		return c.runs, nil
	}
	var err error
	if c.home == nil {
		if c.home, err = home.Read(ctx, c.where); err != nil && !errors.Is(err, home.ErrNoLedger) {
			return nil, err
		}
	}
	if c.runs == nil || c.home != nil {
		c.runs, err = runs.New(ctx, runs.Options{Temporal: c.temporal, Namespace: c.namespace, TaskQueue: c.where.TaskQueue, Home: c.home})
		return c.runs, err
	}
	return c.runs, nil
}

// Close closes the ledger that NewClient opened. The Temporal client stays open.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.home == nil || c.borrowed {
		return nil
	}
	return c.home.Close()
}

// Start says what to run.
type Start struct {
	// Graph is the name of a graph that the workers serve.
	Graph string
	// Input is a map or struct whose JSON keys are channels. It is encrypted
	// before Temporal sees it, and may take 8 MiB.
	Input any
	// ID makes the start safe to repeat: the same ID, graph and input join the
	// same run, for good. A client with only Temporal joins a run whose input has
	// masked values only with the starter's Key. Default: a random ID.
	ID string
	// As names who starts the run, and so cannot decide its requests. Default: the OS user.
	As string
	// Key, if set, signs that name. A roster requires it.
	Key ssh.Signer
}

// Start starts a run and returns its ID.
func (c *Client) Start(ctx context.Context, s Start) (run string, err error) {
	input, err := runs.Channels(s.Input)
	if err != nil {
		return "", err
	}
	r, err := c.connect(ctx)
	if err != nil {
		return "", err
	}
	run, _, err = r.Start(ctx, runs.Start{Graph: s.Graph, ID: s.ID, As: s.As, Input: input, Key: s.Key})
	return run, err
}

// Pending lists the requests that wait for a person now: a run's, or with an
// empty ID every run's. They read as an approver sees them, with personal data
// restored, and secrets and noLog values masked.
func (c *Client) Pending(ctx context.Context, run string) ([]approval.Request, error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if run != "" {
		if _, err := r.Reader().Run(ctx, run); err != nil {
			return nil, err
		}
	}
	pending, err := runs.Pending(ctx, r.Reader(), run)
	if err != nil {
		return nil, err
	}
	return forApprover(ctx, r.Ledger(), pending)
}

// WaitPending waits until a run can go no further without a person, and returns
// its requests as Pending does. It returns none once the run has ended.
func (c *Client) WaitPending(ctx context.Context, run string) ([]approval.Request, error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	view, err := r.WaitIdle(ctx, run)
	if err != nil {
		return nil, err
	}
	return forApprover(ctx, r.Ledger(), view.Pending)
}

func forApprover(ctx context.Context, l runs.Ledger, requests []approval.Request) ([]approval.Request, error) {
	if failed, err := l.RestoreRequests(ctx, requests, mask.Person|mask.Files); err != nil {
		return nil, fmt.Errorf("request %s: %w", failed.ID, err)
	}
	return requests, nil
}

// Decide answers a request, under a name that is taken on trust. Nil means that
// the decision was taken and recorded. A refusal wraps one of package approval's
// errors, such as approval.ErrSelfApproval.
func (c *Client) Decide(ctx context.Context, d approval.Decision) error {
	return c.DecideSigned(ctx, d, nil)
}

// DecideSigned is Decide with the approver's SSH key, which a roster requires.
func (c *Client) DecideSigned(ctx context.Context, d approval.Decision, key ssh.Signer) error {
	r, err := c.connect(ctx)
	if err != nil {
		return err
	}
	return r.Decide(ctx, d, sign.Options{Key: key})
}

// Cancel asks a run to stop. Calls in flight are still recorded, so use Wait for its end.
func (c *Client) Cancel(ctx context.Context, run string) error {
	r, err := c.connect(ctx)
	if err != nil {
		return err
	}
	return r.Cancel(ctx, run)
}
