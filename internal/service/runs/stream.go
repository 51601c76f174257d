package runs

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// Text is a part of a model's reply, as a mask.Person reads it.
type Text struct {
	Node string `json:"node"`
	// Call is the number of the model call. The parts of calls in different branches may alternate.
	Call int    `json:"call"`
	Text string `json:"text"`
	// Replace withdraws the call's earlier parts: another attempt has begun, or the whole reply differs from them.
	Replace bool `json:"replace,omitempty"`
	// End marks the call's last part.
	End bool `json:"end,omitempty"`
}

// Speech turns a run's records, and the pieces that its workers stream, into the text of its models.
// Give Take every record from the first, and then call Fresh; do both again after each of Changes.
type Speech struct {
	ctx      context.Context
	run      string
	restorer *Restorer
	// store is nil where there are only whole replies, and vault until the run is listened to.
	store ledger.Streamer
	vault *mask.Vault
	after int64
	// open holds the calls in flight, and latest is the highest number that any has had.
	open   map[int]*speaker
	latest int
	sealed bool
}

type speaker struct {
	node string
	sent strings.Builder
	// next is the piece that may follow what was sent.
	next mask.Piece
	// stale is set if the reader may hold text that the next part does not continue.
	stale bool
}

// NewSpeech reads nothing yet. Without the ledger and its data key, replies come whole and masked.
func NewSpeech(ctx context.Context, r wire.Reader, run string) *Speech {
	l, _ := r.(Ledger)
	s := &Speech{ctx: ctx, run: run, restorer: l.Restorer(ctx, run, mask.Person), open: map[int]*speaker{}}
	if l.CanRestore() {
		s.store, _ = l.Home.Store.(ledger.Streamer)
	}
	return s
}

// Take returns the text that comes just before a record: what is left of a reply.
func (s *Speech) Take(r record.Record) (texts []Text, err error) {
	var c record.ModelReplied
	switch {
	case r.Kind == record.KindSeal:
		for _, call := range slices.Sorted(maps.Keys(s.open)) {
			texts = append(texts, s.end(call, "")...)
		}
		s.sealed = true
	case r.Kind != record.KindModelCall && r.Kind != record.KindModelReplied:
	case json.Unmarshal(r.Data, &struct {
		*record.Answer
		Text          *string
		Misfit, Lapse *string
	}{&c.Answer, &c.Text, &c.Misfit, &c.Lapse}) != nil: // it was erased
	case r.Kind == record.KindModelCall:
		s.open[c.Call], s.latest = &speaker{node: r.Node()}, max(s.latest, c.Call)
	case s.open[c.Call] != nil:
		text, thinking := record.AfterThought(c.Text)
		if thinking || c.Misfit != "" || c.Lapse != "" {
			text = ""
		}
		texts = s.end(c.Call, s.restorer.Text(text))
	}
	return texts, s.restorer.Err()
}

func (s *Speech) end(call int, whole string) []Text {
	p := s.open[call]
	delete(s.open, call)
	rest, continues := strings.CutPrefix(whole, p.sent.String())
	if whole == "" && continues && !p.stale {
		return nil
	}
	return []Text{{Node: p.node, Call: call, Text: rest, Replace: p.stale || !continues, End: true}}
}

// Fresh returns the text that has been streamed for the calls in flight. Its first use asks the workers to stream.
func (s *Speech) Fresh() (texts []Text, err error) {
	if s.store == nil || s.sealed {
		return nil, nil
	}
	if s.vault == nil {
		return s.listen()
	}
	if len(s.open) == 0 {
		return nil, nil
	}
	pieces, err := s.store.Pieces(s.ctx, s.run, s.after)
	for _, stored := range pieces {
		if stored.Call > s.latest {
			break // its record comes first
		}
		s.after = stored.Place
		p := s.open[stored.Call]
		piece, unreadable := s.vault.OpenPiece(stored)
		if p == nil || unreadable != nil {
			continue
		}
		if piece.N == 0 {
			p.next, p.stale = piece, p.stale || p.sent.Len() > 0
			p.sent.Reset()
		}
		if piece.Attempt != p.next.Attempt || piece.N != p.next.N {
			continue // after a gap, the rest comes with the record
		}
		if p.next.N++; piece.Text != "" {
			text := s.restorer.Text(piece.Text)
			texts, p.stale = append(texts, Text{Node: p.node, Call: stored.Call, Text: text, Replace: p.stale}), false
			p.sent.WriteString(text)
		}
	}
	if err == nil {
		err = s.restorer.Err()
	}
	return texts, err
}

// listen falls back on whole replies for a reader who may not write to the ledger.
func (s *Speech) listen() ([]Text, error) {
	row, err := s.restorer.ledger.row(s.ctx, s.run)
	if err != nil {
		return nil, err
	}
	if s.vault, err = s.restorer.ledger.vault(row); err != nil || s.store.Listen(s.ctx, s.run) != nil {
		s.store = nil
	}
	return s.Fresh()
}
