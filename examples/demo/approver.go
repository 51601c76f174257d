package main

import (
	"bytes"
	"errors"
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

	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	var answered []string
	for {
		select {
		case err := <-done:
			_, printErr := result.WriteTo(os.Stdout)
			return errors.Join(err, printErr)
		case <-tick.C:
		}
		for _, r := range look(d.run).Pending {
			if slices.Contains(answered, r.ID) || !progress.hasShown(r.ID) {
				continue
			}
			answered = append(answered, r.ID)
			if err := d.approve(r.ID, r.Kind, progress); err != nil {
				_ = cmd.Process.Signal(os.Interrupt) // it may have ended already
				<-done
				return err
			}
		}
	}
}

func (d *demo) approve(request, kind string, progress *relay) error {
	// The first command waits its turn to speak, so that the two read apart.
	progress.Lock()
	defer progress.Unlock()
	if kind == "outcome" {
		return errors.New("only a person can find out whether that call took effect: settle it with the commands above")
	}
	d.say("There is no terminal to ask at, so the demo plays the approver, from another shell:")
	if err := d.play(starter, "approve", request, "--as", approver, "--reason", "Approved by the demo"); err != nil {
		return err
	}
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

// hasShown reports whether the command has printed text, and has paused since.
func (r *relay) hasShown(text string) bool {
	r.Lock()
	defer r.Unlock()
	return bytes.Contains(r.shown, []byte(text)) && time.Since(r.last) > 100*time.Millisecond
}
