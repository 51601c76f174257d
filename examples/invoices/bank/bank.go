// Package bank is the invoices example's pretend payment API. It takes only forms, and
// its gateway times out on the first transfer, after the money has moved.
package bank

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// Transfer is one line of the bank's statement.
type Transfer struct {
	ID      string `json:"id"`
	Account string `json:"destination"`
	Cents   int    `json:"amount"`
	Invoice string `json:"invoice"`
}

// Bank serves POST /v1/transfers, and its statement to any GET.
type Bank struct {
	mu        sync.Mutex
	transfers []Transfer
}

// Statement lists the transfers that were made.
func (b *Bank) Statement() []Transfer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.transfers)
}

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		answer(w, b.Statement())
		return
	}
	t := Transfer{Account: r.PostFormValue("destination"), Invoice: r.PostFormValue("metadata[invoice]")}
	if t.Cents, _ = strconv.Atoi(r.PostFormValue("amount")); r.URL.Path != "/v1/transfers" || t.Cents < 1 || t.Account == "" {
		http.Error(w, "post a form with destination and amount to /v1/transfers", http.StatusBadRequest)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t.ID = fmt.Sprint("tr_", len(b.transfers)+1)
	if b.transfers = append(b.transfers, t); len(b.transfers) == 1 {
		http.Error(w, "upstream timed out", http.StatusGatewayTimeout)
		return
	}
	answer(w, t)
}

func answer[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}
