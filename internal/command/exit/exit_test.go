package exit_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/paraph-go/paraph/internal/command/exit"
)

func TestCode(t *testing.T) {
	for name, c := range map[string]struct {
		err    error
		code   int
		silent bool
	}{
		"nil":           {nil, 0, true},
		"usage of nil":  {exit.Usage(nil), 0, true},
		"silent OK":     {exit.Silent(exit.OK), 0, true},
		"plain":         {fs.ErrNotExist, 1, false},
		"wrapped usage": {fmt.Errorf("read: %w", exit.Usage(fs.ErrNotExist)), 2, false},
		"waiting":       {exit.Silent(exit.Waiting), 3, true},
	} {
		if code, silent := exit.Code(c.err), exit.IsSilent(c.err); code != c.code || silent != c.silent {
			t.Errorf("%s: code %d, silent %v; want %d, %v", name, code, silent, c.code, c.silent)
		}
	}
}

func TestUsageKeepsItsCause(t *testing.T) {
	err := exit.Usagef("graph: %w", fs.ErrNotExist)
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != "graph: file does not exist" {
		t.Errorf("got %q", err)
	}
}
