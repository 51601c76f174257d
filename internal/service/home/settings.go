package home

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// Settings is the environment, parsed. Its zero safety settings are the defaults.
type Settings struct {
	Home      string
	TaskQueue string
	// Ledger is a postgres:// URL, or empty for SQLite in the home.
	Ledger string
	// AttestorKey and DataKey are empty for the files in the home.
	AttestorKey, DataKey string
	// Approvers is the roster's file. TrustNames is set instead by NoRoster.
	Approvers  string
	TrustNames bool
	NotifyURL  string
	// NotifyOn lists events, and NotifySecret the keys that sign them, with spaces between.
	NotifyOn, NotifySecret string
	// InboxURL is where people reach the approvers' page, for links.
	InboxURL string
	// InboxListen is the page's host:port, or empty for a free loopback port.
	InboxListen string
	// APIRate and APIOpen bound a token's requests a second, and at once. Zero means the default.
	APIRate, APIOpen int
	// OIDCIssuer turns on sign-in. The secret is empty for a public client.
	OIDCIssuer, OIDCClientID, OIDCClientSecret string
	// OIDCClaim names the claim that the roster knows people by, in place of a verified email address.
	OIDCClaim string
	// TemporalUI is an outside cluster's web UI, for links.
	TemporalUI string

	BlockSecrets               bool
	RedactorURL, RedactorToken string
	PresidioURL                string
	FailOpen                   bool
}

// SettingsFromEnv reads the settings from the process's environment.
func SettingsFromEnv() (Settings, error) {
	var e env
	s := Settings{
		Home:             cmp.Or(e.text("PARAPH_HOME"), ".paraph"),
		TaskQueue:        cmp.Or(e.text("PARAPH_TASK_QUEUE"), "paraph"),
		Ledger:           e.text("PARAPH_LEDGER"),
		AttestorKey:      e.text("PARAPH_ATTESTOR_KEY"),
		DataKey:          e.text("PARAPH_DATA_KEY"),
		NotifyURL:        e.url("PARAPH_NOTIFY_URL"),
		NotifyOn:         e.events("PARAPH_NOTIFY_ON"),
		NotifySecret:     e.webhookSecrets("PARAPH_NOTIFY_SECRET"),
		InboxURL:         strings.TrimRight(e.base("PARAPH_INBOX_URL"), "/"),
		InboxListen:      e.address("PARAPH_INBOX_LISTEN"),
		APIRate:          e.count("PARAPH_API_RATE"),
		APIOpen:          e.count("PARAPH_API_OPEN"),
		OIDCIssuer:       e.base("PARAPH_OIDC_ISSUER"),
		OIDCClientID:     e.text("PARAPH_OIDC_CLIENT_ID"),
		OIDCClaim:        e.text("PARAPH_OIDC_CLAIM"),
		OIDCClientSecret: e.text("PARAPH_OIDC_CLIENT_SECRET"),
		TemporalUI:       strings.TrimRight(e.base("PARAPH_TEMPORAL_UI_URL"), "/"),
		BlockSecrets:     e.choice("PARAPH_SECRETS_POLICY", policies, false),
		RedactorURL:      e.url("PARAPH_PII_REDACTOR_URL"),
		RedactorToken:    e.text("PARAPH_PII_REDACTOR_TOKEN"),
		PresidioURL:      e.url("PARAPH_PRESIDIO_URL"),
		FailOpen:         !e.choice("PARAPH_PII_REDACTOR_FAIL_CLOSED", switches, true),
	}
	s.SetApprovers(e.text("PARAPH_APPROVERS"))
	if s.Ledger != "" && !strings.HasPrefix(s.Ledger, "postgres://") && !strings.HasPrefix(s.Ledger, "postgresql://") {
		e.errs = append(e.errs, errors.New("PARAPH_LEDGER must be a postgres:// URL; leave it unset for SQLite in the home"))
	}
	if len(e.errs) == 0 {
		return s, s.CheckInbox()
	}
	return s, errors.Join(e.errs...)
}

// NoRoster stands in place of a roster's file, and takes names on trust.
const NoRoster = "none"

// ErrNoRoster is why a worker does not start on a server that others can reach.
var ErrNoRoster = errors.New("on a cluster with no roster, anyone who can signal could approve under any name: " +
	"set PARAPH_APPROVERS to a roster's file, or PARAPH_APPROVERS=none to take names on trust")

// SetApprovers takes a roster's file, or NoRoster.
func (s *Settings) SetApprovers(value string) {
	s.Approvers, s.TrustNames = value, strings.EqualFold(value, NoRoster)
	if s.TrustNames {
		s.Approvers = ""
	}
}

// choices are the words that a setting takes, with the ones to suggest.
type choices struct {
	words map[string]bool
	hint  string
}

var (
	switches = choices{map[string]bool{"1": true, "true": true, "0": false, "false": false}, "1 or 0"}
	policies = choices{map[string]bool{"mask": false, "block": true}, "mask or block"}
)

// env collects errors, which name variables and never repeat their values.
type env struct{ errs []error }

// lookup returns a variable's value and the name that it was set under. Ailu's
// names are aliases, since ignoring a safety setting would be worse than a second name.
func (e *env) lookup(name string) (value, under string) {
	value = strings.TrimSpace(os.Getenv(name))
	if name != "PARAPH_SECRETS_POLICY" && !strings.HasPrefix(name, "PARAPH_PII_REDACTOR_") {
		return value, name
	}
	alias := "AILU_" + strings.TrimPrefix(name, "PARAPH_")
	switch other := strings.TrimSpace(os.Getenv(alias)); {
	case value == "" && other != "":
		return other, alias
	case other != "" && other != value:
		e.errs = append(e.errs, fmt.Errorf("%s and %s are one setting, and disagree; unset one", name, alias))
	}
	return value, name
}

func (e *env) text(name string) string {
	value, _ := e.lookup(name)
	return value
}

func (e *env) choice(name string, c choices, unset bool) bool {
	value, under := e.lookup(name)
	chosen, ok := c.words[strings.ToLower(value)]
	if !ok && value != "" {
		e.errs = append(e.errs, fmt.Errorf("%s must be %s", under, c.hint))
	}
	if !ok {
		return unset
	}
	return chosen
}

func (e *env) url(name string) string {
	value, under := e.lookup(name)
	if u, err := url.Parse(value); value != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		e.errs = append(e.errs, fmt.Errorf("%s must be an http:// or https:// URL", under))
	}
	return value
}
