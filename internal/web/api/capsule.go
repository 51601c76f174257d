package api

import (
	"context"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paraph-go/paraph/internal/service/runs"
)

var errNoCapsule = problemf(http.StatusConflict, "no_capsule", "the run has no records that verify")

// capsule never discloses the run's values, since that would include its noLog ones.
func (s *Server) capsule(ctx context.Context, in *OfRun) (*huma.StreamResponse, error) {
	run, err := s.ledger.SeenBy(ctx, tokenOf(ctx), in.ID)
	if err != nil {
		return nil, err
	}
	c, err := s.ledger.Export(ctx, run.ID, false)
	if run.Records == 0 || runs.Damaged(err) {
		return nil, errNoCapsule
	} else if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(call huma.Context) {
		_, w := humago.Unwrap(call)
		w.Header().Set("Content-Type", jsonType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": run.ID + ".capsule.json"}))
		if n, err := c.WriteTo(w); n == 0 && err != nil {
			w.Header().Del("Content-Disposition")
			s.explain(ctx, err).write(w)
		} else if err != nil || ctx.Err() != nil {
			panic(http.ErrAbortHandler) // so that no client keeps half a capsule as whole
		}
	}}, nil
}
