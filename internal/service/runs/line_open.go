package runs

import (
	"context"
	"strings"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Open puts the large values back into the run's text, which stays masked.
func (l *Line) Open(ctx context.Context, text string) (string, error) {
	q := wire.Text{Run: l.Run, Text: text}
	switch {
	case !strings.Contains(text, "["+placeholder.Large+"_"):
		return text, nil
	case l.c.ledger.CanRestore():
		return l.c.ledger.Open(ctx, q)
	}
	return ask[string](ctx, l.c, wire.OpenQuery, q)
}

// Open is as in wire.Directory.
func (l Ledger) Open(ctx context.Context, q wire.Text) (string, error) {
	r := l.Restorer(ctx, q.Run, mask.Evidence)
	text := r.Text(q.Text)
	return text, r.Err()
}

// Files opens the pictures and PDFs that go with a result. Without the ledger and its key there are none.
func (l *Line) Files(ctx context.Context, p Progress) (files []File, err error) {
	if !l.c.ledger.CanRestore() {
		return nil, nil
	}
	r := l.c.ledger.Restorer(ctx, l.Run, mask.Person)
	for _, name := range p.files {
		files = append(files, r.File(strings.Trim(name, "[]")))
	}
	return files, r.Err()
}
