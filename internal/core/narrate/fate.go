package narrate

import (
	"cmp"
	"strings"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
)

var fates = map[record.Status]string{
	record.OK:        "Made",
	record.Running:   "Being made",
	record.Failed:    "Failed",
	runstate.Unknown: "Sent, and its outcome is unknown",
	record.Waiting:   "Not made yet: it waits for approval",
	record.Denied:    "Not made: a rule denied it",
	record.Rejected:  "Not made: it was rejected",
	record.Expired:   "Not made: its request expired",
	record.Withdrawn: "Not made: the run no longer wanted it",
}

// Fate says what became of a call, and on whose word.
func Fate(u runstate.Use) string {
	switch {
	case len(u.By) > 0:
		return fates[u.Status] + ", approved by " + strings.Join(u.By, " and ")
	case u.Status == record.OK || u.Status == runstate.Unknown:
		return fates[u.Status] + ", with nobody asked"
	}
	return fates[u.Status]
}

// Closing heads a request by its outcome.
func Closing(outcome record.Status) string {
	return cmp.Or(map[record.Status]string{record.Replaced: "Replaced by an edit", "": "Waiting"}[outcome], capital(string(outcome)))
}

func capital(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] }
