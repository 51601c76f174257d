package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func (a *app) erasePerson(value, by, reason string, yes bool) error {
	e, err := runs.NewErasure(value, by, reason)
	if err != nil {
		return exit.Usage(err)
	}
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	held, err := l.Find(a.ctx, e)
	if err != nil {
		return err
	}
	if len(held.Ended) > 0 {
		if err := a.confirmPerson(held, yes); err != nil {
			return err
		}
		s, err := a.site.Open(a.ctx)
		if err == nil {
			err = s.Client.Forget(a.ctx, l, e, &held)
		}
		if err != nil {
			return err
		}
	}
	if err := a.printHolders(held); err != nil || held.Done() {
		return err
	}
	return exit.Silent(exit.Failed)
}

func runList(ids []string) string {
	return narrate.Counted(len(ids), "run") + ": " + escape.Line(strings.Join(ids, ", "))
}

func (a *app) confirmPerson(held runs.Holders, yes bool) error {
	if yes {
		return nil
	}
	if a.sayf("That value is held by %s\n", runList(append(held.Ended[:len(held.Ended):len(held.Ended)], held.Open...))); !a.interactive() {
		return exit.Usagef("erasing personal data cannot be undone; add --yes to go ahead")
	}
	sure, err := a.confirm(fmt.Sprintf("Destroy all personal data in the %d that have ended? This cannot be undone.", len(held.Ended)))
	if err == nil && !sure {
		err = errors.New("nothing was erased")
	}
	return err
}

func (a *app) printHolders(held runs.Holders) error {
	p := a.prose()
	if len(held.Ended) == 0 && held.Done() {
		p.printf("No run holds that value.\n")
	}
	for _, list := range []struct {
		runs   []string
		format string
	}{
		{held.Ended, "Destroyed the personal data of %s\n  Their amounts, decisions and approvers stay, and verify.\n"},
		{held.Open, "Still open, and not erased: %s\n  Erase again once they have ended, or cancel them first.\n"},
		{held.Unmasked, "Masking missed the value, so it is still in the signed records of %s\n  Only \"erase RUN\" removes it, with all else that the run holds.\n"},
		{held.Elsewhere, "Their history is on another Temporal server, and was not deleted: %s\n"},
		{held.Named, "The value is in the ID of %s\n  No erasure removes an ID.\n"},
	} {
		if len(list.runs) > 0 {
			p.printf(list.format, runList(list.runs))
		}
	}
	if a.json {
		return a.printJSON(held)
	}
	return nil
}
