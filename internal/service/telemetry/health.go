package telemetry

import (
	"context"
	"io"
	"net/http"

	"github.com/paraph-go/paraph/ledger"
)

// health names what is wrong and gives no cause, since the port asks for no credentials.
func (t *Telemetry) health(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if fault := t.fault(r.Context()); fault != "" {
		http.Error(w, fault, http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n") // the caller may have gone
}

func (t *Telemetry) fault(ctx context.Context) string {
	b := t.backends.Load()
	switch {
	case t.draining.Load():
		return "draining"
	case b == nil:
		return "starting"
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := b.Ledger.Setting(ctx, ledger.SettingOrigin); err != nil {
		return "the ledger does not answer"
	}
	if b.Temporal(ctx) != nil {
		return "Temporal does not answer"
	}
	return ""
}
