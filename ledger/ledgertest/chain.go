package ledgertest

import (
	"slices"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func checkAppend(s *suite) {
	c, other := s.start("r"), s.start("other")
	var all []ledger.Entry
	for _, conversation := range []string{"a", "b", "a", "b", "a"} {
		labels := map[string]string{"conversation": conversation, "node": "n"}
		all = append(all, c.entry("model", `"hello"`, labels), c.entry(attest.KindDecision, `{}`, nil))
		s.append(other.batch(other.entry("model", `"elsewhere"`, labels)))
	}
	b := c.batch(all[:3]...)
	b.Status = "waiting"
	s.append(b)
	s.append(c.batch(all[3:]...))

	want := newRun("r")
	want.Next, want.Status, want.Updated = 10, "waiting", all[9].Record.At()
	s.equal("the run", s.run("r"), want)
	s.equal("all entries", s.entries("r", ledger.EntryFilter{}), all)
	s.equal("a page", s.entries("r", ledger.EntryFilter{From: 2, Limit: 3}), all[2:5])
	s.equal("past the end", s.entries("r", ledger.EntryFilter{From: 10}), all[10:])
	s.equal("a conversation", s.entries("r", ledger.EntryFilter{Conversation: "b"}), []ledger.Entry{all[2], all[6]})
	s.equal("a page of one", s.entries("r", ledger.EntryFilter{Conversation: "a", From: 1, Limit: 1}), all[4:5])
}

func checkAppendRepeats(s *suite) {
	c := s.start("r")
	ask := c.asking(c.request("q", 1))
	s.append(ask)
	answer := c.batch(c.entry(attest.KindDecision, `{}`, nil), c.step(`2`))
	answer.Status, answer.Closed = "running", []string{"q"}
	s.append(answer)
	before := s.run("r")

	resigned := answer.Entries[0]
	resigned.Record.Sig = "by a newer key"
	empty := c.batch()
	empty.Status, empty.Open = "waiting", ask.Open
	for _, b := range []ledger.Batch{answer, ask, c.batch(resigned), empty} {
		s.append(b)
		s.equal("the run after a repeat", s.run("r"), before)
		s.equal("requests after a repeat", len(s.requests(ledger.RequestFilter{})), 0)
	}

	all := slices.Concat(ask.Entries, answer.Entries, []ledger.Entry{c.step(`3`)})
	overlap := c.batch(all[1:]...)
	overlap.Status = "waiting"
	s.append(overlap)
	s.equal("entries after an overlap", s.entries("r", ledger.EntryFilter{}), all)
	s.equal("the status after an overlap", s.run("r").Status, "waiting")
}

func checkAppendRefuses(s *suite) {
	c, other := s.start("r"), s.start("other")
	rival := c.fork()
	rivals := []ledger.Entry{rival.step(`"x"`), rival.step(`"y"`), rival.step(`"z"`), rival.step(`"w"`)}
	stored := []ledger.Entry{c.step(`0`), c.step(`1`)}
	s.append(c.batch(stored...))
	before := s.run("r")

	tombstone := ledger.Entry{Record: c.fork().tombstone("sam")}
	ahead := c.fork()
	ahead.Next++
	next, later, last := c.step(`2`), c.step(`3`), c.step(`4`)
	for what, entries := range map[string][]ledger.Entry{
		"another first record":          rivals[:1],
		"another last record":           rivals[1:2],
		"another history, and more":     rivals,
		"a stored record, then another": {stored[0], rivals[1]},
		"a wrong Prev":                  rivals[2:3],
		"a wrong Prev in the batch":     {next, rivals[3]},
		"a gap":                         {later},
		"a gap with the right Prev":     {ahead.step(`3`)},
		"a gap in the batch":            {next, last},
		"a record twice":                {next, next},
		"a record of another run":       {other.step(`0`)},
		"a tombstone":                   {tombstone},
	} {
		b := c.batch(entries...)
		b.Status, b.Open = "waiting", []ledger.Request{c.request("q", 1)}
		s.refused(what, s.store.Append(s.ctx, b), ledger.ErrFork)
	}
	for _, entries := range [][]ledger.Entry{nil, stored, {next}} {
		b := c.batch(entries...)
		b.Owner = "reset"
		s.refused("another execution", s.store.Append(s.ctx, b), ledger.ErrNotOwner)
	}
	s.equal("the run", s.run("r"), before)
	s.equal("its entries", s.entries("r", ledger.EntryFilter{}), stored)
	s.equal("its requests", len(s.requests(ledger.RequestFilter{})), 0)
	s.append(c.batch(next, later, last))
}

func checkExactBytes(s *suite) {
	c := s.start("r")
	var all []ledger.Entry
	for _, data := range []string{
		`{"b": 9007199254740993,  "a": 1.0e2, "a": "\u0000<é>"}` + "\r\n", "007", "", "\x00\xff\xfe",
		`"` + strings.Repeat("large ", 1<<20) + `"`,
	} {
		all = append(all, c.entry("step", data, map[string]string{"node": "<\"\x00é>"}))
	}
	s.append(c.batch(all...))
	got := s.entries("r", ledger.EntryFilter{})
	s.equal("the number of entries", len(got), len(all))
	for i, e := range got {
		s.equal("a record", e.Record, all[i].Record)
		if e.Content != all[i].Content {
			s.t.Errorf("content %d came back changed: %.80q", i, e.Content.Data)
		}
	}
}

func checkSeal(s *suite) {
	c, other := s.start("r"), s.start("other")
	s.append(c.asking(c.request("q1", 1)))
	s.append(other.asking(other.request("q2", 2)))
	s.equal("the empty log", s.logSize(), int64(0))
	s.refused("a hash of the empty log", errOf(s.store.LogHashes(s.ctx, []int64{0})), ledger.ErrNotFound)

	over := c.fork()
	s.refused("a batch that goes on after its seal",
		s.store.Append(s.ctx, c.batch(over.seal("failed"), over.step(`1`))), ledger.ErrSealed)

	rival := c.fork()
	b := c.asking(c.request("q3", 3))
	b.Entries = append(b.Entries, c.seal("rejected"))
	s.append(b)
	s.append(b)
	s.append(c.batch())
	want := newRun("r")
	want.Status, want.Sealed, want.Next, want.Updated = "rejected", true, 3, b.Entries[1].Record.At()
	s.equal("the sealed run", s.run("r"), want)
	s.equal("open requests", s.requests(ledger.RequestFilter{}), []ledger.Request{other.request("q2", 2)})

	s.refused("a record after the seal", s.store.Append(s.ctx, c.batch(c.step(`1`))), ledger.ErrSealed)
	s.refused("another ending", s.store.Append(s.ctx, c.batch(rival.seal("failed"))), ledger.ErrFork)

	bare := s.start("only a seal")
	only := bare.seal("failed")
	s.append(bare.batch(only))
	s.proveLog(b.Entries[1].Record, only.Record)
}

func checkRequests(s *suite) {
	c, other := s.start("r"), s.start("other")
	late, tieA, tieB, early := c.request("1", 9), c.request("Z", 5), other.request("a", 5), other.request("9", 1)
	s.append(c.asking(late, tieA))
	s.append(other.asking(tieB, early))
	type list = []ledger.Request
	s.equal("all", s.requests(ledger.RequestFilter{}), list{early, tieA, tieB, late})
	s.equal("of one run", s.requests(ledger.RequestFilter{Run: "r"}), list{tieA, late})
	s.equal("the first page", s.requests(ledger.RequestFilter{Limit: 2}), list{early, tieA})
	s.refused("an unknown cursor", errOf(s.store.Requests(s.ctx, ledger.RequestFilter{After: "x"})), ledger.ErrNotFound)

	late.Data = []byte(`{"approvals":  [1.0]}`)
	b := c.asking(late, c.request("brief", 7))
	b.Closed = []string{tieA.ID, "brief", "unknown", early.ID}
	s.append(b)
	s.equal("the page after a closed request", s.requests(ledger.RequestFilter{After: tieA.ID}), list{tieB, late})
	s.equal("all that stay open", s.requests(ledger.RequestFilter{}), list{early, tieB, late})

	stats, err := s.store.Stats(s.ctx)
	s.ok(err)
	s.equal("stats", stats, ledger.Stats{Runs: map[string]int64{"waiting": 2}, OpenRequests: 3, OldestRequest: early.Opened})
}
