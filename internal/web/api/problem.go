package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

const problemType = "application/problem+json"

// problem is an error as RFC 9457 has it.
type problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   string `json:"code" doc:"A fixed word for the cause."`
	Detail string `json:"detail" doc:"The cause, and what to do about it."`
}

func problemf(status int, code, format string, args ...any) *problem {
	return &problem{status, http.StatusText(status), code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *problem {
	return problemf(http.StatusUnprocessableEntity, "invalid", format, args...)
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	p.advise(w.Header())
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller has gone
}

func (p *problem) advise(h http.Header) {
	switch p.Status {
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", `Bearer realm="paraph"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		h.Set("Retry-After", "1")
	}
}

var (
	errNoToken    = problemf(http.StatusUnauthorized, "unauthorized", `send the header "Authorization: Bearer TOKEN", with a token from "starter token NAME"`)
	errBadToken   = problemf(http.StatusUnauthorized, "unauthorized", "the token is unknown, revoked or expired")
	errOtherGraph = problemf(http.StatusForbidden, "not_allowed", "that graph is not one of this token's")
	errNoRoute    = problemf(http.StatusNotFound, "not_found", "there is no such route; /v1/openapi.json lists them")
	errNoRun      = problemf(http.StatusNotFound, "not_found", "this token has no such run or request; if you were starting a run, choose another ID")
	errNoGraph    = problemf(http.StatusNotFound, "unknown_graph", "no graph of that name is served; use the name inside the graph's file, and not the name of that file")
	errBadGraph   = problemf(http.StatusServiceUnavailable, "unavailable", "the graph cannot run now; the worker's log has the cause")
	errAbsent     = problemf(http.StatusServiceUnavailable, "unavailable", "no worker can serve this now, and it may or may not have been taken; repeat it, with the same run ID")
	errClosing    = problemf(http.StatusServiceUnavailable, "unavailable", "this worker is stopping; repeat the request")
	errBroken     = problemf(http.StatusInternalServerError, "internal", "the request failed; the worker's log has the cause")
)

// told are the errors whose own words are meant for whoever caused them.
var told = []struct {
	err    error
	status int
	code   string
}{
	{wire.ErrRunExists, http.StatusConflict, "run_exists"},
	{wire.ErrBadStart, http.StatusUnprocessableEntity, "invalid"},
	{approval.ErrNotFound, http.StatusNotFound, "not_found"},
	{approval.ErrMalformed, http.StatusUnprocessableEntity, "invalid"},
	{approval.ErrNotAllowed, http.StatusForbidden, "not_allowed"},
	{approval.ErrSelfApproval, http.StatusForbidden, "self_approval"},
	{approval.ErrAlreadyResolved, http.StatusConflict, "already_resolved"},
	{approval.ErrAlreadyApproved, http.StatusConflict, "already_approved"},
	{approval.ErrExpired, http.StatusConflict, "expired"},
}

// explain words an error for a token's holder. What may name the worker's files, addresses or other graphs goes to the log.
func (s *Server) explain(ctx context.Context, err error) *problem {
	if ctx.Err() != nil {
		if p, ok := errors.AsType[*problem](context.Cause(ctx)); ok {
			return p
		}
		return errAbsent // to nobody
	}
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	for _, t := range told {
		if errors.Is(err, t.err) {
			return problemf(t.status, t.code, "%s", mask.Scrub(err.Error()))
		}
	}
	p := errBroken
	switch {
	case errors.Is(err, wire.ErrUnknownRun), errors.Is(err, ledger.ErrNotFound):
		return errNoRun
	case errors.Is(err, catalog.ErrUnknownGraph):
		return errNoGraph
	case errors.Is(err, catalog.ErrBadGraph):
		p = errBadGraph
	case runs.Absent(err), errors.As(err, new(*runs.Refused)):
		p = errAbsent
	}
	s.Logger.Error("the API could not answer", "error", mask.Scrub(err.Error()))
	return p
}

// reword gives huma's own errors the form of the rest, and leaves out the values that they quote.
func reword(_ huma.Context, _ string, v any) (any, error) {
	e, ok := v.(*huma.ErrorModel)
	if !ok {
		return v, nil
	}
	var causes []string
	for _, d := range e.Errors[:min(len(e.Errors), 5)] {
		if d != nil {
			causes = append(causes, fmt.Sprintf("%.100s: %.200s", d.Location, d.Message))
		}
	}
	if len(causes) == 0 {
		causes = []string{e.Detail}
	}
	return problemf(e.Status, "invalid", "%s", mask.Scrub(strings.Join(causes, "; "))), nil
}
