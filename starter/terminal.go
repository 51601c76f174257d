package main

import (
	"errors"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/paraph-go/paraph/internal/ground/escape"
)

// interactive reports whether a person is there to see a question and answer it.
func (a *app) interactive() bool {
	fd := int(a.stdin.Fd())
	return xterm.IsTerminal(fd) && a.stderr.terminal && !inBackground(fd)
}

type typedLine struct {
	text string
	err  error
}

// nextLine starts reading a line, unless that is under way. Whoever receives it
// sets a.typed to nil. Nothing is read ahead, so a passphrase can follow.
func (a *app) nextLine() <-chan typedLine {
	if a.typed == nil {
		typed := make(chan typedLine, 1)
		go func() { typed <- readLine(a.stdin) }()
		a.typed = typed
	}
	return a.typed
}

func readLine(r io.Reader) typedLine {
	var line []byte
	for b := make([]byte, 1); ; line = append(line, b[0]) {
		if _, err := io.ReadFull(r, b); err != nil || b[0] == '\n' {
			return typedLine{strings.TrimSpace(string(line)), err}
		}
	}
}

// confirm asks a question whose default is no. Call it only if a.interactive().
func (a *app) confirm(question string) (bool, error) {
	a.sayf("%s [y/N] ", question)
	select {
	case <-a.ctx.Done():
		return false, a.ctx.Err()
	case line := <-a.nextLine():
		a.typed = nil
		if line.err != nil {
			a.sayf("\n")
			return false, nil
		}
		return strings.EqualFold(line.text, "y") || strings.EqualFold(line.text, "yes"), nil
	}
}

// passphrase asks at the terminal without echo, also when stdin carries input.
func (a *app) passphrase(prompt string) ([]byte, error) {
	fd := int(a.stdin.Fd())
	if !xterm.IsTerminal(fd) {
		tty, err := os.Open("/dev/tty")
		if err != nil {
			return nil, errors.New("there is no terminal to ask for its passphrase; add the key to ssh-agent")
		}
		defer func() { _ = tty.Close() }() // only read
		fd = int(tty.Fd())
	}
	state, err := xterm.GetState(fd)
	if err != nil {
		return nil, err
	}
	a.sayf("%s", escape.Line(prompt))
	defer a.sayf("\n")
	typed := make(chan typedLine, 1)
	go func() {
		secret, err := xterm.ReadPassword(fd)
		typed <- typedLine{string(secret), err}
	}()
	select {
	case line := <-typed:
		return []byte(line.text), line.err
	case <-a.ctx.Done():
		return nil, errors.Join(a.ctx.Err(), xterm.Restore(fd, state))
	}
}
