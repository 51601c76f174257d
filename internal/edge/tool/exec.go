package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Exec runs a program, with no shell. It gets the arguments as one line of JSON on
// stdin, and its stdout is the result. A non-zero exit is a failed answer that holds
// stdout or stderr, or {stdout, stderr} if it wrote to both.
func Exec(ctx context.Context, argv []string, env map[string]string, c Call) Outcome {
	if len(argv) == 0 {
		return notSent(errors.New("exec names no program"))
	}
	stdout, stderr := &output{limit: MaxResult}, &output{limit: maxStderr}
	killed := false // Wait orders the write before the read
	cmd, err := c.command(ctx, argv, env)
	if err == nil {
		kill := cmd.Cancel
		cmd.Cancel = func() error { killed = true; return kill() }
		cmd.Stdout, cmd.Stderr = stdout, stderr
		err = start(cmd)
	}
	if err != nil {
		return notSent(fmt.Errorf("cannot run %s: %w", argv[0], err))
	}
	err = cmd.Wait()
	state := cmd.ProcessState
	switch {
	case killed:
		return unknown("%s was stopped before it finished: %v", argv[0], ctx.Err())
	case state == nil || !exited(state):
		return unknown("%s did not finish: %v", argv[0], err)
	case stdout.cut:
		return tooLarge(state.String(), !state.Success())
	}
	if state.Success() {
		if text, ok := file.Text(stdout.kept, ""); ok && !c.File {
			return answered(state.String(), valueOf(chomp(text)), false)
		}
		return answered(state.String(), fileOf("", "", stdout.kept), false)
	}
	out, said := stdout.String(), stderr.String()
	o := answered(state.String(), complaint(cmp.Or(out, said)), true)
	if out != "" && said != "" {
		o.Value = fmt.Appendf(nil, `{"stderr":%s,"stdout":%s}`, complaint(said), o.Value)
	}
	o.Again = true
	return o
}

func (c Call) command(ctx context.Context, templates []string, envTemplates map[string]string) (*child, error) {
	argv, err := c.argv(templates)
	if err != nil {
		return nil, err
	}
	env, err := environment(envTemplates, c.text)
	if err != nil {
		return nil, err
	}
	if c.Key != "" {
		env = append(env, "PARAPH_IDEMPOTENCY_KEY="+c.Key)
	}
	cmd, err := command(ctx, argv, env, c.Dir)
	if err != nil {
		return nil, err
	}
	// Text undoes the stored form's escapes of <, > and &, which a script would not expect.
	cmd.Stdin = strings.NewReader(jsonv.Text(c.args()) + "\n")
	return cmd, nil
}
