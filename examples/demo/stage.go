package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	xterm "golang.org/x/term"

	"github.com/paraph-go/paraph/internal/ground/escape"
)

// A stage prints the story, and plays the commands in it.
type stage struct {
	attended bool // a person is there to answer
	colour   bool
}

func newStage() stage {
	terminal := func(f *os.File) bool { return xterm.IsTerminal(int(f.Fd())) }
	return stage{
		attended: terminal(os.Stdin) && terminal(os.Stderr),
		colour:   terminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

const (
	bold = "1"
	dim  = "2"
	cyan = "36"
)

func (s stage) paint(style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s stage) heading(title string) {
	const width = 76
	fmt.Printf("\n%s\n", s.paint(bold, "── "+title+" "+strings.Repeat("─", width-len(title))))
}

func (s stage) say(lines ...string) {
	fmt.Println()
	for _, line := range lines {
		fmt.Println(escape.Line(line))
	}
}

func (s stage) suggest(why string, words ...string) {
	fmt.Printf("\n  %s\n  %s\n", s.paint(dim, "# "+why), commandLine(words))
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = escape.Shell(word)
	}
	return escape.Line(strings.Join(quoted, " "))
}

func (s stage) prompt(line string) { fmt.Printf("\n%s\n", s.paint(cyan, "$ "+line)) }

// command shows a command as it would be typed, and prepares it to write here.
func (s stage) command(words ...string) *exec.Cmd {
	s.prompt(commandLine(words))
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

// play shows a command and runs it.
func (s stage) play(words ...string) error {
	cmd := s.command(words...)
	return ended(cmd, cmd.Run())
}

// exitError is a command that failed, and has said why itself.
type exitError struct {
	command string
	code    int
}

func (e *exitError) Error() string {
	return fmt.Sprintf("stopping, as %s ended with exit code %d", e.command, e.code)
}

func ended(cmd *exec.Cmd, err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &exitError{commandLine(cmd.Args[:2]), exit.ExitCode()}
	}
	return err
}

// exitCode is 0 for no error, and -1 for a command that did not run to its end.
func exitCode(err error) int {
	if failed, ok := errors.AsType[*exitError](err); ok {
		return failed.code
	} else if err != nil {
		return -1
	}
	return 0
}

// view is what the demo reads of starter show.
type view struct {
	Status, Error    string
	Sealed, Scripted bool
	Pending          []struct{ ID, Kind string }
}

// look reads a run off stage. The view is empty if there is no such run yet.
func look(run string) (v view) {
	out, _ := exec.Command(starter, "show", run, "--json").Output() // the exit code only repeats the status
	_ = json.Unmarshal(out, &v)
	return v
}
