package home

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

var events = []string{wire.RequestOpened, wire.RequestEscalated, wire.RequestClosed, wire.RunEnded, wire.RunFailed}

// list reads words that commas or spaces divide.
func (e *env) list(name string) []string {
	return strings.FieldsFunc(e.text(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (e *env) events(name string) string {
	var chosen []string
	for _, event := range e.list(name) {
		if chosen = append(chosen, strings.ToLower(event)); !slices.Contains(events, strings.ToLower(event)) {
			e.errs = append(e.errs, fmt.Errorf("%s must list some of %s", name, strings.Join(events, ", ")))
			break
		}
	}
	slices.Sort(chosen)
	return strings.Join(slices.Compact(chosen), " ")
}

func (e *env) webhookSecrets(name string) string {
	secrets := e.list(name)
	if slices.ContainsFunc(secrets, func(secret string) bool {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		return err != nil || len(key) == 0
	}) {
		e.errs = append(e.errs, errors.New(name+" must be whsec_ and then base64, as Standard Webhooks has it; make one with: echo whsec_$(openssl rand -base64 32)"))
	}
	return strings.Join(secrets, " ")
}
