package home

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// read parses an environment that holds only the given NAME=value pairs.
func readSettings(t *testing.T, pairs ...string) (Settings, error) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "PARAPH_") || strings.HasPrefix(name, "AILU_") {
			t.Setenv(name, "")
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return SettingsFromEnv()
}

func TestAccepted(t *testing.T) {
	for _, c := range []struct {
		env  []string
		want Settings
	}{
		{nil, Settings{}},
		{[]string{"PARAPH_SECRETS_POLICY= Block\r", "PARAPH_APPROVERS=None"}, Settings{BlockSecrets: true, TrustNames: true}},
		{[]string{"AILU_SECRETS_POLICY=block", "PARAPH_SECRETS_POLICY=block"}, Settings{BlockSecrets: true}},
		{
			[]string{"AILU_PII_REDACTOR_URL=https://pii.example/v1", "AILU_PII_REDACTOR_TOKEN=t", "AILU_PII_REDACTOR_FAIL_CLOSED=0"},
			Settings{RedactorURL: "https://pii.example/v1", RedactorToken: "t", FailOpen: true},
		},
		{[]string{"PARAPH_LEDGER=postgresql://db/paraph"}, Settings{Ledger: "postgresql://db/paraph"}},
		{[]string{"PARAPH_INBOX_URL=http://inbox.example/"}, Settings{InboxURL: "http://inbox.example"}},
		{[]string{"PARAPH_INBOX_LISTEN=[::1]:0"}, Settings{InboxListen: "[::1]:0"}},
		{[]string{"PARAPH_TEMPORAL_UI_URL=https://ui.example/"}, Settings{TemporalUI: "https://ui.example"}},
		{
			[]string{"PARAPH_OIDC_ISSUER=http://localhost:5556/dex", "PARAPH_OIDC_CLIENT_ID=inbox"},
			Settings{OIDCIssuer: "http://localhost:5556/dex", OIDCClientID: "inbox"},
		},
		{
			// An issuer compares byte for byte, so it keeps its last slash.
			[]string{
				"PARAPH_OIDC_ISSUER=https://id.example/", "PARAPH_OIDC_CLIENT_ID=inbox", "PARAPH_OIDC_CLIENT_SECRET=s",
				"PARAPH_INBOX_LISTEN=:8080", "PARAPH_INBOX_URL=https://tools.example/paraph/",
			},
			Settings{
				OIDCIssuer: "https://id.example/", OIDCClientID: "inbox", OIDCClientSecret: "s",
				InboxListen: ":8080", InboxURL: "https://tools.example/paraph",
			},
		},
	} {
		c.want.Home, c.want.TaskQueue = ".paraph", "paraph"
		got, err := readSettings(t, c.env...)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", c.env, err, diff)
		}
	}
}

func TestRefused(t *testing.T) {
	const issuer, id = "PARAPH_OIDC_ISSUER=https://id.example", "PARAPH_OIDC_CLIENT_ID=inbox"
	for _, c := range []struct {
		want string
		env  []string
	}{
		{"PARAPH_SECRETS_POLICY must be mask or block", []string{"PARAPH_SECRETS_POLICY=hunter2"}},
		{"AILU_SECRETS_POLICY must be", []string{"AILU_SECRETS_POLICY=off"}},
		{"disagree", []string{"PARAPH_PII_REDACTOR_TOKEN=hunter2", "AILU_PII_REDACTOR_TOKEN=other"}},
		{"must be 1 or 0", []string{"PARAPH_PII_REDACTOR_FAIL_CLOSED=no"}},
		{"postgres:// URL", []string{"PARAPH_LEDGER=mysql://root:hunter2@db"}},
		{"PARAPH_NOTIFY_URL must be", []string{"PARAPH_NOTIFY_URL=hooks.example/hunter2"}},
		{"no user, query or fragment", []string{"PARAPH_INBOX_URL=https://me:hunter2@inbox.example"}},
		{"no user, query or fragment", []string{"PARAPH_INBOX_URL=https://inbox.example/?"}},
		{"the path of", []string{"PARAPH_INBOX_URL=https://inbox.example/a/../{b}"}},
		{"must be host:port", []string{"PARAPH_INBOX_LISTEN=8080"}},
		{"must be host:port", []string{"PARAPH_INBOX_LISTEN=localhost:70000"}},
		{"PARAPH_API_RATE must be a whole number", []string{"PARAPH_API_RATE=0"}},
		{"PARAPH_API_OPEN must be a whole number", []string{"PARAPH_API_OPEN=many"}},
		{"need PARAPH_OIDC_ISSUER", []string{"PARAPH_OIDC_CLIENT_SECRET=hunter2"}},
		{"needs PARAPH_OIDC_CLIENT_ID", []string{issuer}},
		{"PARAPH_OIDC_ISSUER must be an https://", []string{"PARAPH_OIDC_ISSUER=http://id.example", id}},
		{"needs PARAPH_INBOX_URL", []string{issuer, id, "PARAPH_INBOX_LISTEN=:8080"}},
		{"needs PARAPH_INBOX_LISTEN", []string{issuer, id, "PARAPH_INBOX_URL=https://inbox.example"}},
		{"PARAPH_INBOX_URL must be an https://", []string{issuer, id, "PARAPH_INBOX_LISTEN=:8080", "PARAPH_INBOX_URL=http://inbox.example"}},
	} {
		_, err := readSettings(t, c.env...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q and no value", c.env, err, c.want)
		}
	}
}
