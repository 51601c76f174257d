package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// prompter lets the person at the terminal decide a request, while the watcher
// still notices a decision from elsewhere.
type prompter struct {
	*watcher
	off bool
}

var (
	errClosed = errors.New("the request has closed")
	// errAgain starts the questions over.
	errAgain = errors.New("ask again")
)

// attend has a dialogue about a request.
func (p *prompter) attend(r approval.Request, dialogue func(approval.Request) error) error {
	err := dialogue(r)
	switch {
	case errors.Is(err, io.EOF):
		p.off = true
		p.sayf("\nWaiting for a decision from elsewhere. Ctrl-C stops waiting and loses nothing.\n")
	case errors.Is(err, errClosed):
		p.endLine()
	case errors.Is(err, errAgain):
	case err != nil:
		return err
	}
	return p.refresh()
}

func (p *prompter) dialogue(r approval.Request) (err error) {
	// The question is always about the request that was shown last.
	if p.latest != r.ID {
		p.endLine()
		p.sayf("%s\n", p.stderr.paint(faint, "Next, of "+narrate.Counted(len(p.pending), "open request")+":"))
		if err := p.request(p.stderr, r); err != nil {
			return err
		}
		p.sayf("\n")
		p.latest = r.ID
	}
	d := approval.Decision{Request: r.ID}
	if r.Kind.Terms().Input {
		d, err = p.askValue(r)
	} else {
		d.Answer, err = p.askAnswer(r)
	}
	if err != nil {
		return err
	}
	if d.By, err = p.askName(r); err != nil {
		return err
	}
	if d.Answer == approval.Reject {
		if d.Reason, err = p.ask(r, "Reason (optional): "); err != nil {
			return err
		}
	}
	var signer sign.Options
	if p.ways(true).signed {
		if signer.Key, err = p.askKey(r); err != nil {
			return err
		}
	}
	return p.send(d, signer)
}

func (p *prompter) send(d approval.Decision, signer sign.Options) error {
	err := p.session.Client.Decide(p.ctx, d, signer)
	if err != nil && p.ctx.Err() == nil {
		p.sayf("%s %s\n", p.stderr.paint(red, "Not taken:"), escape.Line(strings.TrimPrefix(err.Error(), approval.ErrMalformed.Error()+": ")))
		return errAgain
	}
	return err
}

func (p *prompter) askAnswer(r approval.Request) (approval.Answer, error) {
	typed, err := p.ask(r, narrate.QuestionOf(r).Prompt)
	if err != nil {
		return "", err
	}
	for _, answer := range []approval.Answer{r.Kind.Terms().Yes, r.Kind.Terms().No} {
		if typed != "" && strings.HasPrefix(string(answer), strings.ToLower(typed)) {
			return answer, nil
		}
	}
	if typed != "" {
		p.sayf("Not sent: %s\n", escape.Brief(typed, 80))
	}
	return "", errAgain
}

func (p *prompter) askName(r approval.Request) (string, error) {
	for {
		name, err := p.ask(r, "Your name: ")
		switch {
		case err != nil:
			return "", err
		case name == "":
			return "", errAgain
		case approval.SameName(name, r.StartedBy) && !r.Kind.Terms().Input:
			p.sayf("%s started this run, so someone else must decide.\n", escape.Line(r.StartedBy))
		case escape.CheckName(name) != nil:
			p.sayf("That name %v.\n", escape.CheckName(name))
		default:
			return name, nil
		}
	}
}

func (p *prompter) askKey(r approval.Request) (ssh.Signer, error) {
	const usual = "~/.ssh/id_ed25519"
	path, err := p.ask(r, "Your SSH key ["+usual+"]: ")
	if err != nil {
		return nil, err
	}
	path = cmp.Or(path, usual)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if dir, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(dir, rest)
		}
	}
	key, err := sign.LoadKey(path, p.passphrase)
	if err != nil && p.ctx.Err() == nil {
		p.sayf("%s\n", escape.Line(err.Error()))
		return nil, errAgain
	}
	return key, err
}

// ask waits for a line for as long as r is open.
func (p *prompter) ask(r approval.Request, question string) (string, error) {
	for p.endLine(); ; {
		if !p.midLine {
			p.sayf("%s", p.stderr.paint(bold, question))
			p.midLine = true
		}
		typed, err := p.rest(p.nextLine())
		if err != nil {
			return "", err
		}
		if typed != nil {
			if p.midLine = false; typed.err != nil {
				return "", io.EOF
			}
			return typed.text, nil
		}
		if err := p.refresh(); err != nil {
			return "", err
		}
		if !slices.ContainsFunc(p.pending, func(open approval.Request) bool { return open.ID == r.ID }) {
			return "", errClosed
		}
	}
}
