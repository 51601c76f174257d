package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/service/runs"
)

type holderKey struct{}

// tokenOf returns the token that the gate let in.
func tokenOf(ctx context.Context) runs.Token { return ctx.Value(holderKey{}).(*holder).Token }

// ServeHTTP is the gate. It reads no cookie and no host name, so a page in a browser gains nothing by reaching it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.URL.Path == documentPath {
		s.routes.ServeHTTP(w, r)
	} else if err := s.admit(w, r); err != nil {
		if r.ContentLength != 0 {
			w.Header().Set("Connection", "close") // or the answer would wait for a body that nobody reads
		}
		s.explain(r.Context(), err).write(w)
	}
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) (err error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	switch {
	case s.open.Err() != nil:
		return errClosing
	case len(words) != 2 || !strings.EqualFold(words[0], "Bearer"):
		return errNoToken
	case !strings.HasPrefix(words[1], runs.TokenPrefix):
		return errBadToken
	}
	h := &holder{hash: runs.HashToken(words[1])}
	if h.Token, err = s.tokens.find(h.hash, time.Now()); err != nil {
		return err
	}
	c, err := s.limits.claim(h.Name)
	if err != nil {
		return err
	}
	defer c.release()
	ctx, end := context.WithCancelCause(context.WithValue(r.Context(), holderKey{}, h))
	defer end(nil)
	h.end, r = end, r.WithContext(ctx)
	if err := readBody(r, c); err != nil {
		return err
	}
	// A body may be slow in coming.
	if r.ContentLength > 0 && s.tokens.ended(h, time.Now().Add(-staleAfter)) {
		return errBadToken
	}
	defer s.tokens.watch(h)()
	defer context.AfterFunc(s.open, func() { end(errClosing) })()

	out := &outlet{ResponseWriter: w, ended: func() bool { return s.tokens.ended(h, time.Now().Add(-staleAfter)) }}
	out.extend()
	s.routes.ServeHTTP(out, r)
	if p, ok := errors.AsType[*problem](context.Cause(ctx)); ok && !out.begun {
		p.write(out)
	}
	out.extend()
	return nil
}

// readBody takes in a whole body, within the limits, so that no handler waits for one.
func readBody(r *http.Request, c *claim) error {
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	body, err := io.ReadAll(io.TeeReader(r.Body, c))
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	} else if err != nil {
		return problemf(http.StatusBadRequest, "invalid", "the body did not arrive whole and in time")
	}
	if body = bytes.TrimPrefix(body, []byte("\uFEFF")); !utf8.Valid(body) {
		return problemf(http.StatusBadRequest, "invalid", "the body must be JSON in UTF-8, and not compressed")
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		r.Header.Set("Content-Type", "application/json") // whatever curl or fetch took it for
	}
	return nil
}

const (
	// staleAfter is the age of the read that a write may rest on.
	staleAfter = 10 * time.Millisecond
	// writeWait bounds each write, in place of the listener's bound on a whole answer.
	writeWait = time.Minute
)

// An outlet lets an answer take any time, and lets nothing out once its token has ended.
type outlet struct {
	http.ResponseWriter
	ended      func() bool
	begun, cut bool
}

func (o *outlet) Unwrap() http.ResponseWriter { return o.ResponseWriter }

func (o *outlet) extend() {
	_ = http.NewResponseController(o.ResponseWriter).SetWriteDeadline(time.Now().Add(writeWait)) // a write will say so
}

func (o *outlet) WriteHeader(status int) {
	if o.begun {
		return
	}
	o.extend()
	if o.begun, o.cut = true, o.ended(); o.cut {
		o.Header().Del("Content-Length")
		o.Header().Del("Content-Disposition")
		errBadToken.write(o.ResponseWriter)
		return
	}
	(&problem{Status: status}).advise(o.Header())
	o.ResponseWriter.WriteHeader(status)
}

func (o *outlet) Write(p []byte) (int, error) {
	if o.WriteHeader(http.StatusOK); o.cut || o.ended() {
		o.cut = true
		return len(p), nil // the handler learns of it from its context
	}
	o.extend()
	return o.ResponseWriter.Write(p)
}

func (o *outlet) Flush() {
	o.WriteHeader(http.StatusOK)
	o.extend()
	_ = http.NewResponseController(o.ResponseWriter).Flush() // a failure ends the request's context
}
