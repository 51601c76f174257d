package activities

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

const (
	// streamAfter is how long a call takes before it is worth streaming.
	streamAfter = 10 * time.Millisecond
	// piecesLinger lets readers in other processes see a call's last pieces before they are deleted.
	piecesLinger = 250 * time.Millisecond
)

// streamed returns a provider that passes its text to the run's readers as it arrives, if they may have it before it is whole.
func (m *models) streamed(r *run, cmd record.ModelCall, talk conversation, p model.Provider) model.Provider {
	store, ok := m.Store.(ledger.Streamer)
	if !ok || cmd.Hide || talk.tainted || len(talk.Schema) > 0 || r.masking.Analyzer != nil || m.Rewriter != nil {
		return p
	}
	return &stream{provider: p, store: store, run: r, call: cmd.Call, log: m.Logger, grown: make(chan struct{}, 1), ended: make(chan struct{})}
}

// stream is one attempt at a model call. The provider never waits for the ledger, and a fault here costs only the streaming.
type stream struct {
	provider model.Provider
	store    ledger.Streamer
	run      *run
	call     int
	log      *slog.Logger

	mu           sync.Mutex
	text         strings.Builder
	grown, ended chan struct{}
	// last is the place of the last piece.
	last int64
}

func (s *stream) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	relayed := make(chan struct{})
	begin := time.AfterFunc(streamAfter, func() {
		defer close(relayed)
		if err := s.relay(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("a model's text could not be streamed, and will come whole", "run", s.run.row.ID, "error", err.Error())
		}
	})
	defer func() {
		if close(s.ended); !begin.Stop() {
			<-relayed // it has the run's boundary
		}
		if s.last > 0 {
			// If this is lost, the seal deletes them.
			time.AfterFunc(piecesLinger, func() { _ = s.store.Unsay(context.WithoutCancel(ctx), s.run.row.ID, s.call, s.last) })
		}
	}()
	req.OnText = s.add
	return s.provider.Complete(ctx, req)
}

func (s *stream) add(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text.WriteString(text)
	select {
	case s.grown <- struct{}{}:
	default:
	}
}

// answer is the text so far, without the model's reasoning.
func (s *stream) answer() string {
	s.mu.Lock()
	all := s.text.String()
	s.mu.Unlock()
	if text, thinking := record.AfterThought(all); !thinking && strings.TrimSpace(text) != "" {
		return text
	}
	return ""
}

// pause reports whether the call is still under way after d.
func (s *stream) pause(d time.Duration) bool {
	select {
	case <-s.ended:
		return false
	case <-time.After(d):
		return true
	}
}

func (s *stream) awaitListener(ctx context.Context) (bool, error) {
	for began := time.Now(); ; {
		listened, err := s.store.Listened(ctx, s.run.row.ID)
		if listened || err != nil || !s.pause(min(streamAfter+time.Since(began)/4, time.Second)) {
			return listened, err
		}
	}
}

func (s *stream) relay(ctx context.Context) error {
	if listened, err := s.awaitListener(ctx); !listened || err != nil {
		return err
	}
	piece := mask.Piece{Attempt: rand.Text()}
	say := func() error {
		place, err := s.store.Say(ctx, s.run.row.ID, s.call, s.run.vault.LockPiece(s.call, piece))
		s.last, piece.N = max(s.last, place), piece.N+1
		return err
	}
	sluice, err := s.run.Sluice(ctx)
	if err == nil {
		err = say()
	}
	for open := true; open && err == nil; {
		select {
		case <-s.grown:
		case <-s.ended:
			open = false
		}
		began := time.Now()
		piece.Text, err = sluice.Release(ctx, s.answer())
		took := time.Since(began)
		if err == nil && piece.Text != "" {
			err = say()
		}
		// Chunks gather meanwhile, which bounds the writes of a quick model, and the scanning of a long paragraph.
		s.pause(max(4*time.Millisecond, 2*took))
	}
	return err
}
