package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

const (
	maxStderr = 64 << 10
	// pipeGrace bounds the wait for pipes that a finished program left to a child.
	pipeGrace = 2 * time.Second
)

// child is a program whose descendants end with it, when its context ends or the worker dies.
type child struct {
	*exec.Cmd
	mu    sync.Mutex // Cancel can be called before start has returned
	leash leash
}

// command prepares a program to run apart from the worker's process group, so that a terminal's Ctrl-C misses it.
func command(ctx context.Context, argv, env []string, dir string) (*child, error) {
	if len(argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	path, err := catalog.Program(argv[0], dir)
	if err != nil {
		return nil, err
	}
	c := &child{Cmd: exec.CommandContext(ctx, path, argv[1:]...)}
	c.Dir, c.Env, c.WaitDelay = dir, env, pipeGrace
	c.Cancel = func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.leash.pull(c.Process)
	}
	return c, nil
}

// start leaves the expanded path out of its error.
func start(c *child) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.leash.start(c.Cmd)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Wait waits for the program. What it leaves running when it exits by itself is its own affair.
func (c *child) Wait() error {
	err := c.Cmd.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leash.release()
	return err
}

// environment is never nil, which would pass on all of the worker's own.
func environment(templates map[string]string, fill func(string) (string, error)) ([]string, error) {
	env := []string{}
	for _, name := range []string{"PATH", "HOME"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		value, err := fill(templates[name])
		if err != nil {
			return nil, fmt.Errorf("env %s: %w", name, err)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}

// output keeps the start of a stream and drains the rest: a program that is
// stopped for saying too much would leave its work half done.
type output struct {
	limit int
	kept  []byte
	cut   bool
}

func (o *output) Write(p []byte) (int, error) {
	room := min(len(p), o.limit-len(o.kept))
	o.kept = append(o.kept, p[:room]...)
	o.cut = o.cut || room < len(p)
	return len(p), nil
}

// String is the stream as a message may hold it.
func (o *output) String() string {
	if o.cut {
		return readable(wholeWords(o.kept), "") + cutOff
	}
	return chomp(readable(o.kept, ""))
}

// chomp drops one final newline.
func chomp(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}
