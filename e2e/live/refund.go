package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// checkout holds the paths of the two commands and of the examples.
type checkout struct{ starter, verify, examples string }

var scripted = regexp.MustCompile(`\{provider: scripted.*\}`)

// refund runs the example on m, in a folder and a home of its own. Each step is a new
// process, so the model's last turn is asked for by another worker than its first.
func (c checkout) refund(m graph.Model) error {
	dir, err := os.MkdirTemp("", "paraph-live-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the system clears what is left
	file := func(name string) string { return filepath.Join(dir, name) }
	source, err := os.ReadFile(filepath.Join(c.examples, "refund.yaml"))
	if err = errors.Join(err,
		os.CopyFS(file("refund"), os.DirFS(filepath.Join(c.examples, "refund"))),
		os.RemoveAll(file("refund/refunds.log")),
		os.WriteFile(file("refund.yaml"), scripted.ReplaceAllLiteral(source, jsonv.Encode(m)), 0o600),
	); err != nil {
		return err
	}
	h := home(file("home"))

	request, err := h.follow(c.starter, "waiting", "run", file("refund.yaml"), "--input", file("refund/input.json"), "--id", "live", "--as", "support-bot")
	if err != nil {
		return err
	}
	if _, err := h.run(c.starter, "approve", request, "--as", "approver"); err != nil {
		return err
	}
	if _, err := h.follow(c.starter, "completed", "wait", "live"); err != nil {
		return err
	}
	if log, _ := os.ReadFile(file("refund/refunds.log")); bytes.Count(log, []byte("\n")) != 1 {
		return fmt.Errorf("the shop's log should have one refund, and is %q", log)
	}

	if _, err := h.run(c.starter, "export", "live", "-o", file("capsule.json")); err != nil {
		return err
	}
	key, err := h.run(c.starter, "key")
	if err = errors.Join(err, os.WriteFile(file("key.pub"), key, 0o600)); err != nil {
		return err
	}
	_, err = h.run(c.verify, file("capsule.json"), "--key", file("key.pub"))
	return err
}

// home is the path of a Paraph home.
type home string

// run leaves out the user's own settings, which could send the run to their cluster.
func (h home) run(program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "PARAPH_") || strings.HasPrefix(pair, "TEMPORAL_")
	})
	cmd.Env = append(cmd.Env, "PARAPH_HOME="+string(h), "TEMPORAL_CONFIG_FILE="+os.DevNull)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(program), args[0], err, bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

// follow runs a command until the run ends or waits, and returns the ID of its open request.
func (h home) follow(starter, want string, args ...string) (request string, err error) {
	out, err := h.run(starter, append(args, "--json", "--no-wait")...)
	var run struct {
		Status, Error string
		Pending       []struct{ ID string }
	}
	switch malformed := json.Unmarshal(out, &run); {
	case malformed != nil && err != nil:
		return "", err
	case run.Error != "":
		return "", errors.New(run.Error)
	case run.Status != want:
		return "", fmt.Errorf("the run should be %s, and is %s: the model did not ask for exactly one refund", want, run.Status)
	case len(run.Pending) > 0:
		return run.Pending[0].ID, nil
	}
	return "", nil
}
