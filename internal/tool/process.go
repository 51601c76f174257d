package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/binding"
)

const (
	maxStderr = 64 << 10
	// pipeGrace bounds the wait for pipes that a finished program left to a child.
	pipeGrace = 2 * time.Second
)

// command prepares a program to run in a process group of its own: a terminal's
// Ctrl-C then misses it, and the end of ctx kills its children with it.
func command(ctx context.Context, argv, env []string, dir string) (*exec.Cmd, error) {
	if len(argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	path, err := binding.Program(argv[0], dir)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, pipeGrace
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	return cmd, nil
}

// start leaves the expanded path out of its error.
func start(cmd *exec.Cmd) error {
	err := cmd.Start()
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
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

// String drops one final newline. It cuts between words, as half a secret could not be recognised and masked.
func (o *output) String() string {
	if o.cut {
		return string(o.kept[:bytes.LastIndexAny(o.kept, " \t\n")+1]) + "(cut off)"
	}
	if text, ok := strings.CutSuffix(string(o.kept), "\n"); ok {
		return strings.TrimSuffix(text, "\r")
	}
	return string(o.kept)
}
