package launch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Only the host's settings take effect, so it publishes them, and a guest that
// set something else is refused.
const (
	varTaskQueue   = "PARAPH_TASK_QUEUE"
	varApprovers   = "PARAPH_APPROVERS"
	varAttestorKey = "PARAPH_ATTESTOR_KEY"
	varDataKey     = "PARAPH_DATA_KEY"

	defaultTaskQueue = "paraph"
)

// policy holds the safety settings that are not at their defaults. URLs and
// tokens are digests, since they may hold credentials.
func policy(s home.Settings) map[string]string {
	p := map[string]string{}
	for name, on := range map[string]bool{
		"PARAPH_SECRETS_POLICY":           s.BlockSecrets,
		"PARAPH_PII_REDACTOR_FAIL_CLOSED": s.FailOpen,
	} {
		if on {
			p[name] = "changed"
		}
	}
	for name, value := range map[string]string{
		"PARAPH_PII_REDACTOR_URL":   s.RedactorURL,
		"PARAPH_PII_REDACTOR_TOKEN": s.RedactorToken,
		"PARAPH_PRESIDIO_URL":       s.PresidioURL,
		"PARAPH_NOTIFY_URL":         s.NotifyURL,
		"PARAPH_NOTIFY_ON":          s.NotifyOn,
		"PARAPH_NOTIFY_SECRET":      s.NotifySecret,
		"PARAPH_INBOX_LISTEN":       s.InboxListen,
		"PARAPH_OIDC_ISSUER":        s.OIDCIssuer,
		"PARAPH_OIDC_CLIENT_ID":     s.OIDCClientID,
		"PARAPH_OIDC_CLAIM":         s.OIDCClaim,
	} {
		if value != "" {
			sum := sha256.Sum256([]byte(value))
			p[name] = hex.EncodeToString(sum[:])
		}
	}
	return p
}

// published is what a host tells its guests.
func published(h *home.Home, served *catalog.Catalog) (map[string]string, error) {
	roster, err := served.RosterFile()
	p := policy(h.Settings)
	p[varTaskQueue] = h.TaskQueue
	p[varApprovers], p[varAttestorKey], p[varDataKey] = absolute(roster), absolute(h.AttestorPath()), absolute(h.DataKeyPath())
	return p, err
}

// accept refuses a host under which any of this process's settings would have no effect.
func (m *member) accept(info home.Host) error {
	mine, theirs := m.Settings, info.Settings
	differs := policy(mine)
	maps.DeleteFunc(differs, func(name, value string) bool { return theirs[name] == value })
	names := slices.Collect(maps.Keys(differs))
	if mine.TaskQueue != defaultTaskQueue && mine.TaskQueue != theirs[varTaskQueue] {
		names = append(names, varTaskQueue)
	}
	// A copy of the roster will not do: editing it would change nothing.
	if mine.Approvers != "" && !textfile.SameFile(mine.Approvers, theirs[varApprovers]) {
		names = append(names, varApprovers)
	}
	for name, path := range map[string]string{varAttestorKey: mine.AttestorKey, varDataKey: mine.DataKey} {
		if path != "" && !sameKey(path, theirs[name]) {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		return exit.Usagef("process %d hosts this home with another %s, and only the host's settings count: "+
			"stop it, give both the same settings, or set another PARAPH_HOME", info.PID, strings.Join(names, ", "))
	}
	return nil
}

// laxerThan reports whether this process lacks one of a host's safety settings.
// Another guest may have it, and should then be the one to take over.
func (m *member) laxerThan(info home.Host) bool {
	mine := policy(m.Settings)
	for name := range info.Settings {
		if _, has := mine[name]; !has && !slices.Contains([]string{varTaskQueue, varApprovers, varAttestorKey, varDataKey}, name) {
			return true
		}
	}
	return false
}

// homeAfter gives a guest its host's queue and keys, which the runs in flight depend on.
func (m *member) homeAfter(info home.Host) home.Options {
	o := m.home()
	o.TaskQueue = cmp.Or(info.Settings[varTaskQueue], o.TaskQueue)
	o.DataKey = cmp.Or(o.DataKey, info.Settings[varDataKey])
	o.AttestorKey = cmp.Or(o.AttestorKey, info.Settings[varAttestorKey])
	return o
}

// absolute leaves a name that is no file as it is: ssh-agent may know it.
func absolute(path string) string {
	abs, err := filepath.Abs(path)
	if _, missing := os.Stat(path); err != nil || missing != nil {
		return path
	}
	return abs
}

func sameKey(a, b string) bool {
	keyA, errA := os.ReadFile(a)
	keyB, errB := os.ReadFile(b)
	return a == b || errA == nil && errB == nil && bytes.Equal(keyA, keyB)
}
