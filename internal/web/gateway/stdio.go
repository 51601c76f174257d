package gateway

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// Stdio is the gateway of one client, on a pair of pipes.
type Stdio struct {
	Client *runs.Client
	// Caller has an ID if the client names its run.
	Caller  runs.Start
	In, Out *os.File
	// Locks is a folder with a file for each run that this machine's gateways have served. The one that holds a run locks its file.
	Locks string

	held *flock.Flock
}

// Serve returns when the client has gone. If that closed cleanly and had a run, left names it, and it has stopped serving.
func (s *Stdio) Serve(ctx context.Context) (left string, err error) {
	c := &connection{client: s.Client, caller: s.Caller, next: s.Caller.ID}
	if c.graph, err = describe(ctx, s.Client, s.Caller.Graph); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.Locks, 0o700); err != nil {
		return "", err
	}
	c.choose = func(ctx context.Context, tried []string) (string, error) { return s.choose(ctx, c.graph, tried) }
	defer c.drop()
	if s.Caller.ID != "" {
		s.take(s.Caller.ID) // so that no client without a run of its own joins this one
	}
	gone, hangUp := context.WithCancel(ctx)
	defer hangUp()
	// A pipe's reader has an answer at once, and may call again before the write returns.
	v := visit{c, gone, func(delivered func()) { delivered() }}
	err = newServer().Run(context.WithValue(ctx, visitKey{}, v), &mcp.IOTransport{Reader: input{s.In, hangUp}, Writer: output{s.Out}})
	if ctx.Err() != nil || gone.Err() == nil || !listening(s.Out) {
		return "", err
	}
	if left, err = c.leave(ctx); err == nil && left != "" && s.held != nil {
		err = errors.Join(s.held.Unlock(), os.Remove(s.held.Path()))
	}
	return left, err
}

func (s *Stdio) choose(ctx context.Context, graph wire.Description, tried []string) (string, error) {
	files, err := os.ReadDir(s.Locks)
	if err != nil {
		return "", err
	}
	// Of several, the client most likely had the one that moved last.
	var open []runstate.Summary
	for _, f := range files {
		id, _ := url.QueryUnescape(f.Name())
		switch run, err := s.Client.Reader().Run(ctx, id); {
		case errors.Is(err, wire.ErrUnknownRun):
		case err != nil:
			return "", err
		case run.Sealed:
			_ = os.Remove(filepath.Join(s.Locks, f.Name())) // another gateway may have
		case !slices.Contains(tried, id):
			open = append(open, run)
		}
	}
	slices.SortFunc(open, func(a, b runstate.Summary) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	for _, run := range open {
		if owns, err := s.Client.Owns(ctx, run.ID, s.Caller, graph); err != nil || owns && s.take(run.ID) {
			return run.ID, err
		}
	}
	id := runs.NewID(graph.Name)
	s.take(id)
	return id, nil
}

// take locks a run's file in place of the last one's, and reports whether nobody else had.
func (s *Stdio) take(run string) bool {
	lock := flock.New(filepath.Join(s.Locks, url.QueryEscape(run)))
	if locked, _ := lock.TryLock(); !locked {
		return false
	}
	if s.held != nil {
		_ = s.held.Unlock() // its run is over
	}
	s.held = lock
	return true
}

// input says when the client has no more to send, so that calls which are being held let go.
type input struct {
	io.ReadCloser
	ended func()
}

func (in input) Read(p []byte) (int, error) {
	n, err := in.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		in.ended()
	}
	return n, err
}

// output stays open, to be asked whether anyone listens.
type output struct{ io.Writer }

func (output) Close() error { return nil }
