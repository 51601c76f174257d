// Package approval holds the rules by which people decide what an agent may do.
//
// A [Request] is one question. A [Rule] says who must answer it and by when, a
// [Roster] says who people are, and a [Vote] is one person's answer. The rules
// ([Request.Tighten], [Request.Admit], [Request.Granted]) read no clock and do no
// I/O, so a live run and its replay reach the same result.
//
// An [Engine] applies the same rules in memory, with no graph and no Temporal.
package approval
