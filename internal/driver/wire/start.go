package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Limits on a run's input, in bytes.
const (
	MaxInput = 8 << 20
	// PartSize is the most sealed input that one payload carries.
	PartSize = 1 << 20
)

// Start is the input of a run's workflow. None of it is trusted.
type Start struct {
	Graph     string `json:"graph"`
	StartedBy string `json:"startedBy"`
	// Input is for runs started by hand. Temporal stores it as typed.
	Input record.Values `json:"input,omitempty"`
	// Sealed is an Envelope, sealed to the workers' key. If it is too large, it
	// comes in Parts signals instead.
	Sealed []byte `json:"sealed,omitempty"`
	Parts  int    `json:"parts,omitempty"`
	// Signed is the starter's signature over the run, graph, name and sealed input.
	Signed string `json:"signed,omitempty"`
	// Issuer is as in sign.Start.
	Issuer string `json:"issuer,omitempty"`
	// Carried is set by continue-as-new only.
	Carried *Carried `json:"carried,omitempty"`
}

// Envelope is a sealed input. It names its run, so that nobody can copy it into
// a run of their own and have that run's tools reveal it.
type Envelope struct {
	Run   string        `json:"run"`
	Graph string        `json:"graph"`
	Input record.Values `json:"input,omitempty"`
	// Retries, in place of Input, names the failed run to go on from.
	Retries string `json:"retries,omitempty"`
	// Digest stands in for Input when a client only asks whether a run had that input.
	Digest string `json:"digest,omitempty"`
	// Execution, in such a question, is the one that the client has just started.
	// Signed is its signature of a start with no graph, and Digest for the input.
	Execution string `json:"execution,omitempty"`
	Signed    string `json:"signed,omitempty"`
}

// Visit is a message from an outside agent's gateway, sealed to the workers' key. Its call is not masked, and has no ID.
type Visit struct {
	record.Visit
	Run string `json:"run"`
	// By is the run's starter. Signed, if the start was signed, is a proof of a start with VisitInput for its input. Being sealed, it cannot be copied.
	By     string `json:"by"`
	Signed string `json:"signed,omitempty"`
	// Input is the schema of the call's tool, if its arguments hold placeholders, which may have to be spelled to fit it.
	Input json.RawMessage `json:"input,omitempty"`
}

// VisitInput is no digest, so the proof in a Visit starts no run, and that of a start opens no Visit.
const VisitInput = "serve"

// RetrySetting names the ledger's setting that holds the run which went on from a failed one.
func RetrySetting(failed string) string { return "retried/" + failed }

// Unseal opens an Envelope.
func Unseal(sealed []byte, keys *mask.Keys) (e Envelope, err error) {
	if plain, err := keys.Unseal(sealed); err != nil || json.Unmarshal(plain, &e) != nil {
		return e, errors.New("the sealed input is damaged, or meant for another worker's key")
	}
	return e, nil
}

// Owner names an execution as the ledger knows it. Temporal supplies both parts.
func Owner(namespaceID, execution string) string { return namespaceID + "/" + execution }

// InputDigest identifies a graph's input, whose values are in stored form.
func InputDigest(graph string, input record.Values) string {
	return Digest(jsonv.Encode(Envelope{Graph: graph, Input: input}))
}

// Digest is SHA-256 in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Carried is what one execution of a run hands to the next.
type Carried struct {
	// State is what the run's last record, a handover, commits to.
	State json.RawMessage `json:"state,omitempty"`
	// Parked takes the place of a State that is too large for one payload.
	Parked Parked `json:"parked,omitzero"`
	Head   Head   `json:"head"`
	// Signals arrived after the handover.
	Signals [][]byte `json:"signals,omitempty"`
	Visits  [][]byte `json:"visits,omitempty"`
}

// Parked names a state that waits in the run's vault, cut into parts of PartSize.
type Parked struct {
	Digest string `json:"digest"`
	Parts  int    `json:"parts"`
}

// Note is the name under which the vault holds a part.
func (p Parked) Note(part int) string { return "state/" + p.Digest + "/" + strconv.Itoa(part) }

var runIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}$`)

// CheckRunID refuses an ID that would not be safe in a request's ID, a URL or a command.
func CheckRunID(id string) error {
	if !runIDPattern.MatchString(id) {
		return fmt.Errorf("%w: a run's ID is 1 to 128 letters, digits and . _ : @ -, and starts with a letter or digit", ErrBadStart)
	}
	return nil
}
