package ledgertest

import (
	"fmt"

	"github.com/paraph-go/paraph/ledger"
)

func (s *suite) put(run string, vs ...ledger.Value) (taken []string) {
	s.t.Helper()
	taken, err := s.store.PutValues(s.ctx, run, vs)
	s.ok(err)
	return taken
}

func checkValues(s *suite) {
	c := s.start("r")
	s.start("other")
	type list = []ledger.Value
	card, email, phone := value("[CARD_1]", "CARD", "1"), value("[EMAIL_2]", "EMAIL", "2"), value("[PHONE_3]", "PHONE", "3")
	s.equal("taken of none", s.put("r"), []string{})
	s.equal("taken at first", s.put("r", email, card, email), []string{})

	// The same value is encrypted differently each time.
	reboxed := email
	reboxed.Box = []byte("another box")
	rival := value(card.Name, "CARD", "9")
	s.equal("taken", s.put("r", reboxed, rival, phone), []string{card.Name})
	s.equal("taken in another run", s.put("other", rival), []string{})

	s.equal("all", s.values("r", ledger.ValueFilter{}), list{card, email, phone})
	s.equal("with room for every box", s.values("r", ledger.ValueFilter{MaxBox: 1 << 20}), list{card, email, phone})
	s.equal("with room for none", len(s.values("r", ledger.ValueFilter{MaxBox: 1})), 3)
	s.equal("by kind", s.values("r", ledger.ValueFilter{Kind: "EMAIL"}), list{email})
	names := []string{phone.Name, "unknown \"'", card.Name, phone.Name}
	s.equal("by name", s.values("r", ledger.ValueFilter{Names: names}), list{card, phone})
	s.equal("by both", s.values("r", ledger.ValueFilter{Names: names, Kind: "CARD"}), list{card})

	// More names than a SQL statement can have parameters.
	for i := range 70_000 {
		names = append(names, fmt.Sprintf("[CARD_%d]", i))
	}
	s.equal("by many names", s.values("r", ledger.ValueFilter{Names: names}), list{card, phone})

	s.append(c.batch(c.seal("completed")))
	s.refused("on a sealed run", errOf(s.store.PutValues(s.ctx, "r", list{value("[IP_4]", "IP", "4")})), ledger.ErrSealed)
	s.equal("after the seal", s.values("r", ledger.ValueFilter{}), list{card, email, phone})
}
