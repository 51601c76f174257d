package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

const approver = "demo-approver@example.com"

// standIn plays cmd, a starter run, and answers its requests as a person in another shell would.
func (d *demo) standIn(cmd *exec.Cmd) error {
	progress, result := &relay{}, &bytes.Buffer{}
	cmd.Stdout, cmd.Stderr = result, progress
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- ended(cmd, cmd.Wait()) }()

	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	var answered []string
	for {
		select {
		case err := <-done:
			_, printErr := result.WriteTo(os.Stdout)
			return errors.Join(err, printErr)
		case <-tick.C:
		}
		shown := progress.news()
		if shown == nil {
			continue
		}
		for _, r := range look(d.run).Pending {
			if slices.Contains(answered, r.ID) || !bytes.Contains(shown, []byte(r.ID)) {
				continue
			}
			answered = append(answered, r.ID)
			if err := d.decide(r.ID, r.Kind, progress); err != nil {
				_ = cmd.Process.Signal(os.Interrupt) // it may have ended already
				<-done
				return err
			}
		}
	}
}

func (d *demo) decide(request, kind string, progress *relay) error {
	// The first command waits its turn to speak, so that the two read apart.
	progress.Lock()
	defer progress.Unlock()
	words := []string{starter, "approve", request, "--as", approver}
	if kind == "outcome" {
		flags, err := d.settlement()
		if err != nil {
			return err
		}
		words = append([]string{starter, "resolve", request, "--as", approver}, flags...)
	} else if d.objection != "" {
		words = []string{starter, "reject", request, "--as", approver, "--reason", d.objection}
	}
	d.say("There is no terminal to ask at, so the demo plays the approver, from another shell:")
	cmd := d.command(append(words, d.signed(approver)...)...)
	cmd.Stdout, cmd.Stderr = nil, nil
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		fmt.Fprint(os.Stderr, string(failed.Stderr))
	}
	if err != nil {
		return ended(cmd, err)
	}
	// After its verdict it follows the run, which the first shell is about to tell.
	verdict, _, _ := bytes.Cut(out, []byte("\n"))
	fmt.Println(string(verdict))
	d.say("Back in the first shell, the run goes on:")
	return nil
}

// A relay passes a command's progress on to stderr, except while it is locked.
type relay struct {
	sync.Mutex
	shown []byte
	last  time.Time
}

func (r *relay) Write(p []byte) (int, error) {
	r.Lock()
	defer r.Unlock()
	r.shown, r.last = append(r.shown, p...), time.Now()
	return os.Stderr.Write(p)
}

// news returns all that the command has printed, if it has printed more and then paused.
func (r *relay) news() []byte {
	r.Lock()
	defer r.Unlock()
	if r.last.IsZero() || time.Since(r.last) < 100*time.Millisecond {
		return nil
	}
	r.last = time.Time{}
	return r.shown
}
