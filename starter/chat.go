package main

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/schema"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// me is who is at the terminal, as far as this command knows.
func (w *watcher) me() string { return cmp.Or(w.starter, runs.OSUser()) }

// chats reports whether a request is a question for whoever is at the terminal.
func (p *prompter) chats(r approval.Request) bool {
	return !p.off && r.Kind.Terms().Input && r.Role == "" && slices.ContainsFunc(r.Starters(), func(name string) bool { return approval.SameName(name, p.me()) })
}

// chat puts a question with nothing around it, and sends what is typed.
func (p *prompter) chat(r approval.Request) (err error) {
	if p.latest != r.ID {
		restorer := p.ledger.Restorer(p.ctx, r.Run, p.audience())
		q := narrate.QuestionOf(restorer.Request(r))
		if p.endLine(); restorer.Err() != nil {
			return restorer.Err()
		}
		// A question is often the reply that has just been shown.
		if text := strings.TrimSpace(q.Subject); text != "" && text != strings.TrimSpace(p.spoken) {
			p.stderr.quote(text)
		}
		if q.Hint != "" {
			p.sayf("  %s\n", p.stderr.paint(faint, escape.Line(q.Hint)))
		}
		p.latest, p.spoken = r.ID, ""
	}
	d, err := p.askValue(r)
	if err == nil && p.key == nil && p.ways(true).signed {
		p.key, err = p.askKey(r)
	}
	if err != nil {
		return err
	}
	d.By, p.mine = p.me(), r.ID
	return p.send(d, sign.Options{Key: p.key})
}

// longestLine is a little less than a terminal keeps of one line.
func longestLine() int {
	if runtime.GOOS == "linux" {
		return 4000
	}
	return 1000
}

func (p *prompter) askValue(r approval.Request) (approval.Decision, error) {
	typed, err := p.ask(r, narrate.QuestionOf(r).Prompt)
	switch {
	case err != nil:
	case typed == "":
		err = errAgain
	case len(typed) >= longestLine():
		p.sayf("Not sent: the terminal may have cut that line. Give a long answer with: %s answer %s --as NAME --text \"$(cat FILE)\"\n", p.self(), r.ID)
		err = errAgain
	case strings.ContainsRune(typed, '\x1b'):
		p.sayf("Not sent: arrow keys do not edit here. Use Backspace, Ctrl-W and Ctrl-U.\n")
		err = errAgain
	}
	return approval.Decision{Request: r.ID, Answer: approval.Reply, Value: schema.Typed(r.Schema, typed)}, err
}
