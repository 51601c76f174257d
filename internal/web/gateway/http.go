package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	// RunHeader names the run that a client works in.
	RunHeader     = "Paraph-Run"
	sessionHeader = "Mcp-Session-Id"
	maxBody       = runs.MaxArgs + 64<<10
	pingEvery     = 15 * time.Second
)

// HTTP is the gateway on streamable HTTP. A session's ID names its run, so any worker can serve it, and a restart loses nothing.
type HTTP struct {
	client  *runs.Client
	logger  *slog.Logger
	handler http.Handler
	closed  context.Context
	close   context.CancelFunc

	mu       sync.Mutex
	sessions map[sessionKey]*session
	arriving map[*session]bool
}

// NewHTTP starts nothing.
func NewHTTP(client *runs.Client, logger *slog.Logger) *HTTP {
	h, server := &HTTP{client: client, logger: logger, sessions: map[sessionKey]*session{}, arriving: map[*session]bool{}}, newServer()
	h.closed, h.close = context.WithCancel(context.Background())
	// Every request has shown a token, which no page that rebinds its name has.
	h.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return h
}

// Close lets go of every client. Their runs stay open.
func (h *HTTP) Close() {
	h.close()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		s.drop()
	}
}

// message is as much of a JSON-RPC message as says what becomes of its result.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct{ RequestID json.RawMessage }
}

// Serve answers a request of a caller whose token has been checked.
func (h *HTTP) Serve(w http.ResponseWriter, r *http.Request, caller runs.Start) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("a message takes at most %d KiB", maxBody>>10))
		return
	}
	var m message
	_ = json.Unmarshal(body, &m) // the SDK says what is wrong
	if caller.ID = strings.TrimSpace(r.Header.Get(RunHeader)); caller.ID != "" {
		err = wire.CheckRunID(caller.ID)
	}
	gone, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	defer context.AfterFunc(h.closed, hangUp)()
	var s *session
	if err == nil {
		s, err = h.session(gone, caller, r.Header.Get(sessionHeader), m.Method == "initialize")
	}
	if err != nil {
		h.fail(w, err)
		return
	}
	defer h.use(s, r.Method == http.MethodGet || strings.HasPrefix(m.Method, "tools/"), string(m.ID), hangUp)()
	switch {
	case r.Method == http.MethodGet && s.key.id != "":
		stay(gone, w)
		return
	case r.Method == http.MethodDelete:
		if err := h.end(gone, s); err != nil {
			h.fail(w, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
		return
	case m.Method == cancelled:
		h.cancel(s, string(m.Params.RequestID))
	case m.Method == "initialize":
		w.Header().Set(sessionHeader, s.key.id)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.answer(gone, w, r, s.connection)
}

// answer counts results as delivered once they are written. A write that fails ends gone.
func (h *HTTP) answer(gone context.Context, w http.ResponseWriter, r *http.Request, c *connection) {
	var mu sync.Mutex
	var deliveries []func()
	v := visit{c, gone, func(delivered func()) {
		mu.Lock()
		defer mu.Unlock()
		deliveries = append(deliveries, delivered)
	}}
	h.handler.ServeHTTP(w, r.WithContext(context.WithValue(gone, visitKey{}, v)))
	mu.Lock()
	defer mu.Unlock()
	for _, delivered := range deliveries {
		if gone.Err() == nil {
			delivered()
		}
	}
}

// stay keeps a client's stream open, and sends nothing on it. While it lasts, the client is known to be there.
func stay(gone context.Context, w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for control := http.NewResponseController(w); ; {
		_ = control.SetWriteDeadline(time.Now().Add(pingEvery)) // not every writer has one
		if _, err := io.WriteString(w, ":\n\n"); err != nil || control.Flush() != nil {
			return
		}
		select {
		case <-gone.Done():
			return
		case <-time.After(pingEvery - time.Second):
		}
	}
}

var errNoSession = errors.New("that is no session's ID; initialize again")

func newSessionID(run string) string { return rand.Text() + "." + run }

func (h *HTTP) fail(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, errNoSession), errors.Is(err, catalog.ErrUnknownGraph):
		refuse(w, http.StatusNotFound, err)
	case errors.Is(err, wire.ErrBadStart), errors.Is(err, wire.ErrRunExists):
		refuse(w, http.StatusBadRequest, err)
	default:
		h.logger.Warn("the gateway could not answer", "error", err)
		refuse(w, http.StatusServiceUnavailable, errors.New("the gateway cannot answer now; the worker's log has the cause"))
	}
}

func refuse(w http.ResponseWriter, status int, why error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct { // the client may have gone
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, why.Error()})
}
