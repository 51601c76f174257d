package main

import (
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
)

const (
	// shownAtOnce keeps a run with many open requests from flooding the terminal.
	shownAtOnce = 5
	// settling is how long a request waits for the run's other branches, so that
	// their progress does not come between it and its question.
	settling = 2 * time.Second
)

// untilSealed puts each request to the reader as it opens.
func (w *watcher) untilSealed() error {
	prompt := &prompter{watcher: w, off: !w.interactive()}
	settled := time.Now()
	for w.patient = true; !w.summary.Sealed; {
		if len(w.pending) == 0 || w.idle() {
			settled = time.Now()
		}
		var err error
		ready := len(w.pending) > 0 && (w.idle() || time.Since(settled) > settling)
		own := slices.IndexFunc(w.pending, prompt.chats)
		if ready {
			err = w.announce(prompt)
		}
		switch {
		case err != nil:
		case ready && own >= 0:
			err = prompt.attend(w.pending[own], prompt.chat)
		case ready && !prompt.off:
			err = prompt.attend(w.pending[0], prompt.dialogue)
		default:
			err = w.advance()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// announce shows the requests that are new.
func (w *watcher) announce(prompt *prompter) error {
	fresh := slices.DeleteFunc(slices.Clone(w.pending), func(r approval.Request) bool { return w.shown[r.ID] || prompt.chats(r) })
	if len(fresh) == 0 {
		return nil
	}
	for _, r := range fresh {
		w.shown[r.ID] = true
	}
	w.endLine()
	w.sayf("\n")
	if err := w.requests(w.stderr, fresh, w.ways(true)); err != nil {
		return err
	}
	if prompt.off {
		w.sayf("Waiting for a decision. Ctrl-C stops waiting and loses nothing.\n")
	}
	return nil
}

func (w *watcher) requests(p page, requests []approval.Request, how ways) error {
	for _, r := range requests[:min(len(requests), shownAtOnce)] {
		if err := w.request(p, r); err != nil {
			return err
		}
		p.answers(r, how)
		p.printf("\n")
		how, w.latest = how.shortest(), r.ID
	}
	if more := len(requests) - shownAtOnce; more > 0 {
		w.latest = ""
		p.printf("And %d more: %s pending %s\n\n", more, how.self, w.state.Next.Run)
	}
	return nil
}

// ways leaves out a server that ends with this process, unless the process is staying.
func (w *watcher) ways(staying bool) ways {
	how := ways{self: w.self(), signed: w.state.Started.Roster, run: w.summary}
	if w.session == nil {
		return how
	}
	if staying || w.session.Outlasts() {
		how.server = w.session.Info()
	}
	// The roster is today's. Without an answer, the run's own record will do.
	if d, err := w.session.Client.Describe(w.ctx, ""); err == nil {
		how.signed = how.signed || d.Roster
		if !w.session.Embedded && how.server.Inbox == "" {
			how.server.Inbox = d.Inbox
		}
	}
	return how
}
