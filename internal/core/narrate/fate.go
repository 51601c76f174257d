package narrate

import (
	"cmp"
	"strings"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// fates has each status in words, and the verb that makes those a sentence.
var fates = map[record.Status]struct{ verb, words string }{
	record.OK:        {"was ", "made"},
	record.Running:   {"is ", "being made"},
	record.Failed:    {"", "failed"},
	runstate.Unknown: {"was ", "sent, and its outcome is unknown"},
	record.Waiting:   {"is ", "not made yet: it waits for approval"},
	record.Denied:    {"was ", "not made: a rule denied it"},
	record.Rejected:  {"was ", "not made: it was rejected"},
	record.Expired:   {"was ", "not made: its request expired"},
	record.Withdrawn: {"was ", "not made: the run no longer wanted it"},
}

// Fate says what became of a call, and on whose word.
func Fate(u runstate.Use) string {
	words := capital(fates[u.Status].words)
	switch {
	case len(u.By) > 0:
		return words + ", approved by " + strings.Join(u.By, " and ")
	case u.Request == "" && (u.Status == record.OK || u.Status == runstate.Unknown):
		return words + ", with nobody asked"
	}
	return words
}

// Became is a sentence on what became of a call.
func Became(u runstate.Use) string {
	return "The call " + fates[u.Status].verb + fates[u.Status].words + "."
}

// Closing heads a request by its outcome.
func Closing(outcome record.Status) string {
	return cmp.Or(map[record.Status]string{record.Replaced: "Replaced by an edit", "": "Waiting"}[outcome], capital(string(outcome)))
}

func capital(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] }
