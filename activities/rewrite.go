package activities

import (
	"context"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/record"
)

// sent is Witness.Sent with the rewriting service, if there is one.
func (m *models) sent(ctx context.Context, r *run, said record.Said) (_ *record.Said, err error) {
	if said, _, err = m.prompter(r).withFiles(ctx, said); err != nil {
		return nil, err
	}
	if m.Rewriter == nil {
		return r.Sent(ctx, said, nil)
	}
	return r.Sent(ctx, said, func(texts []string) ([]string, error) {
		rewritten, err := m.Rewriter.Rewrite(ctx, slices.Clone(texts))
		if err == nil && len(rewritten) != len(texts) {
			err = fmt.Errorf("it gave %d texts for %d", len(rewritten), len(texts))
		}
		if err != nil {
			return texts, r.Tolerate(ctx, serviceError(err))
		}
		return rewritten, nil
	})
}
