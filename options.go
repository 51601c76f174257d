package paraph

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"

	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

// Options says where runs are served and remembered. The zero value takes all of
// it from the environment. Where both name a roster, ledger or attestor, that is
// an error: neither silently wins.
type Options struct {
	// Home is the folder of the keys and the ledger. Default: PARAPH_HOME, or .paraph.
	Home string
	// TaskQueue is the queue that the workers poll. Default: PARAPH_TASK_QUEUE, or paraph.
	TaskQueue string
	// Namespace is the one that your Temporal client uses. Default: TEMPORAL_NAMESPACE, or default.
	Namespace string
	// Approvers is the roster's file, or [NoRoster]. Default: PARAPH_APPROVERS. Serving
	// needs one or the other, unless this process started the server with package embedded.
	Approvers string
	// Store replaces the built-in ledger. It stays yours to close.
	Store ledger.Store
	// Attestor signs the evidence in place of a key file. It must hold an Ed25519 key.
	Attestor crypto.Signer
	// Logger gets the worker's logs, which hold no sensitive value. Default: slog.Default().
	Logger *slog.Logger
}

// NoRoster is the [Options.Approvers] that takes the names of those who start and decide on trust.
// It does not lift a roster that the home remembers, or that a run started under.
const NoRoster = home.NoRoster

func (o Options) namespace() string {
	return cmp.Or(o.Namespace, os.Getenv("TEMPORAL_NAMESPACE"), client.DefaultNamespace)
}

// resolve joins the options with the environment.
func (o Options) resolve() (home.Options, error) {
	s, err := home.SettingsFromEnv()
	approvers := s.Approvers
	if s.TrustNames {
		approvers = NoRoster
	}
	err = errors.Join(err,
		clash(o.Approvers != "" && o.Approvers != approvers, "Options.Approvers", approvers, "PARAPH_APPROVERS"),
		clash(o.Store != nil, "Options.Store", s.Ledger, "PARAPH_LEDGER"),
		clash(o.Attestor != nil, "Options.Attestor", s.AttestorKey, "PARAPH_ATTESTOR_KEY"),
	)
	s.Home, s.TaskQueue = cmp.Or(o.Home, s.Home), cmp.Or(o.TaskQueue, s.TaskQueue)
	s.SetApprovers(cmp.Or(o.Approvers, approvers))
	return home.Options{Settings: s, Store: o.Store, Signer: o.Attestor}, err
}

// clash refuses a field that would override a variable which someone has set.
func clash(set bool, field, value, variable string) error {
	if !set || value == "" {
		return nil
	}
	return fmt.Errorf("%s and %s are both set, and only one can apply; remove the other", field, variable)
}
