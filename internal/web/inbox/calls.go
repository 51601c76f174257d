package inbox

import (
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// shownCalls is the most calls that a run's page lists above its timeline.
const shownCalls = 50

type callRow struct {
	runstate.Use
	Fate, Why string
	Summary   []brief
}

func callRows(a *narrate.Account, l lens) (rows []callRow, more int) {
	for _, u := range a.Uses[:min(len(a.Uses), shownCalls)] {
		rows = append(rows, callRow{*u, narrate.Fate(*u), escape.Clip(l.Text(u.Why), 300), l.briefs(u.Args)})
	}
	return rows, len(a.Uses) - len(rows)
}
