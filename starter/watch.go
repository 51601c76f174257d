package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	// tick is how often a watcher looks at the clock. It reads the run only when told of a change.
	tick = 100 * time.Millisecond
	// recalledLines is how much of its past is shown on joining a run.
	recalledLines = 8
	// A run that is silent for firstQuiet is asked why, and then ever less often.
	firstQuiet, longestQuiet = 2 * time.Second, 2 * time.Minute
)

// line is one step of progress.
type line struct{ node, text, style string }

// watcher follows one run and reports it on stderr.
type watcher struct {
	lens
	// session is nil for a run that had already ended.
	session *launch.Session

	state   runs.State
	summary runstate.Summary
	// pending are the open requests, and shown those that were put to the reader.
	pending []approval.Request
	shown   map[string]bool
	// latest is the request that was shown last.
	latest string
	// overdue is set while a request past its deadline waits for a worker.
	overdue bool
	// width is that of the column of nodes, and doing the last thing that the run began.
	width int
	doing line
	// changed is nil until the first rest, and current is set if the last rest brought no news.
	changed <-chan struct{}
	current bool
	// starter and key are who started the run, if this command did.
	starter string
	key     ssh.Signer
	// spoken is the last of a model's text that was shown.
	spoken string
	// mine is the request whose decision this command has already reported.
	mine string
	// patient is set where a worker's absence is to be sat out, and absent while it lasts.
	patient, absent bool
	// moved is when the run last had news, and asked when it was last asked why it has none. held is what it said.
	moved, asked time.Time
	held         string
	// midLine is set while a prompt or a note of activity ends the output.
	midLine bool
	voice
}

func (l lens) watch(s *launch.Session, run string) *watcher {
	if s != nil {
		l.ledger = s.Client.Ledger() // a guest is told which keys its host uses
	}
	w := &watcher{lens: l, session: s, state: runs.State{Next: wire.Position{Run: run}}, shown: map[string]bool{}}
	if !l.json || l.stderr.terminal {
		w.speech = runs.NewSpeech(l.ctx, l.reader, run)
	}
	return w
}

// poll takes in what has happened since the last call.
func (w *watcher) poll() (lines []line, err error) {
	if !w.current {
		lines, err = w.read()
	}
	if w.current = false; err == nil {
		pending, expired := w.state.Unclosed(time.Now())
		w.pending, w.overdue = pending, len(expired) > 0
	}
	return lines, err
}

func (w *watcher) read() (lines []line, err error) {
	summary, err := w.reader.Run(w.ctx, w.state.Next.Run)
	if err != nil {
		return nil, err
	}
	if summary.Records > w.state.Next.Seq {
		w.moved, w.held = time.Now(), ""
	}
	var unheard error
	hear := func(texts []runs.Text, err error) {
		lines, unheard = append(lines, w.hear(texts)...), cmp.Or(unheard, err)
	}
	// Later records would not go with the status that came with the summary.
	err = w.state.CatchUp(w.ctx, w.reader, summary.Records, func(s runstate.Seen) {
		if w.speech != nil {
			hear(w.speech.Take(s.Record))
		}
		if e := narrate.Tell(s); e.News && (e.Kind != record.KindDecision && e.Kind != record.KindRefusal || w.mine == "" || e.Request() != w.mine) {
			lines = append(lines, line{e.Node(), e.Line, styles[e.Tone]})
		}
		if s.Kind.Answer() != "" && s.Call != nil {
			w.doing = line{s.Node(), "waiting for " + cmp.Or(s.Call.Name, "the model"), faint}
		}
		if s.Seq == 0 {
			w.width = nodeWidth(w.state.Graph)
		}
	})
	if err != nil {
		return lines, err
	}
	if w.summary = summary; w.speech != nil {
		hear(w.speech.Fresh())
	}
	return lines, unheard
}

// refresh reports what has happened since the last call.
func (w *watcher) refresh() error {
	lines, err := w.poll()
	w.report(lines)
	if w.patient && runs.Absent(err) {
		if !w.absent {
			w.report([]line{{"", "still waiting, but " + err.Error(), yellow}})
		}
		w.absent = true
		return nil
	}
	w.absent = false
	w.explainSilence()
	return err
}

// explainSilence says why another process is holding the run. One that hosts it has its own worker's warnings.
func (w *watcher) explainSilence() {
	quiet := min(max(time.Since(w.moved)/2, firstQuiet), longestQuiet)
	if w.session == nil || w.session.Hosting() || w.summary.Status != record.Running || min(time.Since(w.moved), time.Since(w.asked)) < quiet {
		return
	}
	w.asked = time.Now()
	if why := w.session.Client.Held(w.ctx, w.state.Next.Run); why != "" && why != w.held {
		w.held = why
		w.report([]line{{"", "still waiting, but " + why, yellow}})
	}
}

// join introduces the run. Of one that was already under way, it recalls only the last steps.
func (w *watcher) join(fresh bool) error {
	lines, err := w.poll()
	for err == nil && w.state.Next.Seq == 0 {
		if _, err = w.rest(nil); err == nil {
			lines, err = w.poll()
		}
	}
	if err != nil {
		return err
	}
	s := w.summary
	w.sayf("Run %s of graph %s, started by %s\n", w.stderr.paint(bold, s.ID), escape.Line(s.Graph), escape.Line(s.StartedBy))
	if skipped := len(lines) - recalledLines; !fresh && skipped > 0 {
		lines = slices.Replace(lines, 0, skipped, line{"", "(" + narrate.Counted(skipped, "earlier step") + ")", faint})
	}
	w.report(lines)
	return nil
}

func (w *watcher) report(lines []line) {
	for _, l := range lines {
		if l.style == quoted {
			w.quoteOn(l.text)
			continue
		}
		w.endLine()
		w.sayf("%s\n", w.format(l, 400))
	}
}

func (w *watcher) format(l line, length int) string {
	node := fmt.Sprintf("%-*s", w.width, escape.Line(l.node))
	return "  " + w.stderr.paint(faint, node) + "  " + w.stderr.paint(l.style, escape.Brief(l.text, length))
}

// endLine makes room for a new line.
func (w *watcher) endLine() {
	switch {
	case w.midLine && w.stderr.styled && !w.quoting:
		w.sayf("\r\x1b[K")
	case w.midLine:
		w.sayf("\n")
	}
	w.midLine, w.quoting = false, false
}

// rest waits until the run changes, a line is typed or the clock ticks.
func (w *watcher) rest(typed <-chan typedLine) (*typedLine, error) {
	if run := w.state.Next.Run; w.changed == nil {
		w.changed = runs.Changes(w.ctx, w.reader, run)
		if w.session != nil {
			go w.session.Client.SealIfLost(w.ctx, run)
		}
		return nil, nil // it may have changed just before
	}
	var failed <-chan error
	if w.session != nil {
		failed = w.session.Failed()
	}
	select {
	case <-w.ctx.Done():
		return nil, w.ctx.Err()
	case err := <-failed:
		return nil, err
	case l := <-typed:
		w.typed = nil
		return &l, nil
	case <-w.changed:
		return nil, nil
	case <-time.After(tick):
		w.current = !w.absent
		return nil, nil
	}
}

// advance lets the run move on, and on a terminal says what it is waiting for.
func (w *watcher) advance() error {
	if w.stderr.styled && !w.midLine && w.summary.Status == record.Running && w.doing.text != "" && time.Since(w.moved) >= tick {
		w.sayf("%s…", w.format(w.doing, 40))
		w.midLine = true
	}
	if _, err := w.rest(nil); err != nil {
		return err
	}
	return w.refresh()
}

// idle reports whether the run has ended, or only people can move it.
func (w *watcher) idle() bool {
	return w.summary.Sealed || w.summary.Status == record.Waiting && len(w.pending) > 0 && !w.overdue
}

func (w *watcher) untilIdle() error {
	for !w.idle() {
		if err := w.advance(); err != nil {
			return err
		}
	}
	return nil
}
