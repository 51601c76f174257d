package ledgertest

import (
	"context"
	"strings"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

func checkCreate(s *suite) {
	want := newRun("réf'; \"1\" %_\\")
	given := want
	given.Started = want.Started.Add(999 * time.Microsecond).In(time.FixedZone("", 3600))
	given.Updated, given.Next, given.Sealed, given.Erased, given.LogIndex = at(9), 7, true, true, 3
	got, err := s.store.Create(s.ctx, given)
	s.ok(err)
	s.equal("the created run", got, want)
	s.equal("the zone of its time", got.Started.Location().String(), "UTC")

	given.Owner, given.Key, given.Graph = "execution-2", []byte{2}, "other"
	got, err = s.store.Create(s.ctx, given)
	s.ok(err)
	s.equal("a second Create", got, want)
	s.equal("the run read back", s.run(want.ID), want)
	s.refused("an ID in another case", errOf(s.store.Run(s.ctx, strings.ToUpper(want.ID))), ledger.ErrNotFound)
}

func checkUnknownRun(s *suite) {
	s.start("other")
	c := &chain{attest.Head{Run: "r"}}
	for method, err := range map[string]error{
		"Run":       errOf(s.store.Run(s.ctx, "r")),
		"Handover":  s.store.Handover(s.ctx, "r", owner, "next"),
		"Append":    s.store.Append(s.ctx, c.batch(c.step(`1`))),
		"Claim":     errOf(s.store.Claim(s.ctx, c.batch(), 0)),
		"Settle":    s.store.Settle(s.ctx, "r", 0, []byte("result")),
		"PutValues": errOf(s.store.PutValues(s.ctx, "r", []ledger.Value{value("a", "A", "1")})),
		"Erase":     s.store.Erase(s.ctx, c.tombstone("sam")),
		"Rewrap":    s.store.Rewrap(s.ctx, "r", []byte{1}, []byte{2}),
	} {
		s.refused(method, err, ledger.ErrNotFound)
	}
	s.equal("entries", len(s.entries("r", ledger.EntryFilter{})), 0)
	s.equal("values", len(s.values("r", ledger.ValueFilter{})), 0)
	s.equal("requests", len(s.requests(ledger.RequestFilter{Run: "r"})), 0)
}

func checkListRuns(s *suite) {
	for _, r := range []ledger.Run{
		{ID: "old", Graph: "KYC", StartedBy: "Ann", Status: "running", Started: at(1)},
		{ID: "new_1", Graph: "refund", StartedBy: "Éva", Status: "waiting", Started: at(3)},
		{ID: "a", Graph: "refund", StartedBy: "bob", Status: "waiting", Started: at(2)},
		{ID: "B", Graph: "100%", StartedBy: "bob", Status: "running", Started: at(2)},
		{ID: "c", Graph: "refund", StartedBy: "joanna", Status: "running", Started: at(2)},
	} {
		r.Owner = owner
		s.ok(errOf(s.store.Create(s.ctx, r)))
	}
	c := &chain{attest.Head{Run: "c"}}
	s.append(c.batch(c.seal("completed")))

	for f, want := range map[ledger.RunFilter]string{
		{}:                                 "new_1 c a B old",
		{Limit: 2}:                         "new_1 c",
		{After: "c", Limit: 2}:             "a B",
		{After: "old"}:                     "",
		{Status: "waiting"}:                "new_1 a",
		{Status: "completed"}:              "c",
		{Open: true}:                       "new_1 a B old",
		{Open: true, After: "c", Limit: 1}: "a",
		{Search: "aNN"}:                    "c old",
		{Search: "kyc"}:                    "old",
		{Search: "ÉVA"}:                    "new_1",
		{Search: "_"}:                      "new_1",
		{Search: "%"}:                      "B",
		{Search: "bob", Status: "running"}: "B",
	} {
		runs, err := s.store.Runs(s.ctx, f)
		s.ok(err)
		var ids []string
		for _, r := range runs {
			s.equal("a listed run", r, s.run(r.ID))
			ids = append(ids, r.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			s.t.Errorf("Runs(%+v) = %q, want %q", f, got, want)
		}
	}
	s.refused("an unknown cursor", errOf(s.store.Runs(s.ctx, ledger.RunFilter{After: "x"})), ledger.ErrNotFound)

	stats, err := s.store.Stats(s.ctx)
	s.ok(err)
	s.equal("stats", stats, ledger.Stats{Runs: map[string]int64{"running": 2, "waiting": 2, "completed": 1}})
}

func checkHandover(s *suite) {
	c := s.start("r")
	s.refused("from a stranger", s.store.Handover(s.ctx, "r", "stranger", "next"), ledger.ErrNotOwner)
	s.ok(s.store.Handover(s.ctx, "r", owner, "next"))
	s.ok(s.store.Handover(s.ctx, "r", owner, "next"))
	s.refused("a second heir", s.store.Handover(s.ctx, "r", owner, "reset"), ledger.ErrNotOwner)

	b := c.batch(c.seal("completed"))
	s.refused("Append by the former owner", s.store.Append(s.ctx, b), ledger.ErrNotOwner)
	b.Owner = "next"
	s.append(b)
	s.refused("of a sealed run", s.store.Handover(s.ctx, "r", "next", "later"), ledger.ErrSealed)
	s.equal("the owner", s.run("r").Owner, "next")
}

func checkRewrap(s *suite) {
	c := s.start("r")
	s.start("other")
	first := newRun("r").Key
	s.ok(s.store.Rewrap(s.ctx, "r", first, []byte{2}))
	s.ok(s.store.Rewrap(s.ctx, "r", first, []byte{3}))
	s.equal("the key after a late rewrap", s.run("r").Key, []byte{2})
	s.append(c.batch(c.seal("completed")))
	s.ok(s.store.Rewrap(s.ctx, "r", []byte{2}, []byte{4}))
	s.equal("the key of a sealed run", s.run("r").Key, []byte{4})
	s.equal("another run's key", s.run("other").Key, first)
}

func checkSettings(s *suite) {
	origin, err := s.store.Setting(s.ctx, ledger.SettingOrigin)
	s.ok(err)
	if origin == "" || strings.ContainsAny(origin, " \t\r\n+") {
		s.t.Fatalf("the origin %q cannot name a checkpoint", origin)
	}
	for _, step := range []struct {
		from, to string
		swapped  bool
		now      string
	}{
		{"x", "a", false, ""},
		{"", "a\nb", true, "a\nb"},
		{"", "c", false, "a\nb"},
		{"a\nb", "a\nb", true, "a\nb"},
		{"a\nb", "", true, ""},
		{"", "d", true, "d"},
	} {
		swapped, err := s.store.SwapSetting(s.ctx, ledger.SettingAttestorKeys, step.from, step.to)
		s.ok(err)
		now, err := s.store.Setting(s.ctx, ledger.SettingAttestorKeys)
		s.ok(err)
		if swapped != step.swapped || now != step.now {
			s.t.Fatalf("%+v: swapped is %v, and the setting is %q", step, swapped, now)
		}
	}
	unset, err := s.store.Setting(s.ctx, ledger.SettingDataKey)
	s.ok(err)
	s.equal("an unset setting", unset, "")
}

func checkCancelAndClose(s *suite) {
	c := s.start("r")
	b := c.batch(c.step(`1`))
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	s.refused("a cancelled Claim", errOf(s.store.Claim(ctx, b, 0)), context.Canceled)
	s.refused("a cancelled read", errOf(s.store.Run(ctx, "r")), context.Canceled)
	s.equal("the claim after a cancelled one", s.claim(b, 0).First, true)

	s.ok(s.store.Close())
	if errOf(s.store.Run(s.ctx, "r")) == nil || s.store.Append(s.ctx, c.batch(c.step(`2`))) == nil {
		s.t.Fatal("a closed store still works")
	}
}
