package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Request is one question put to people.
type Request struct {
	ID          string          `json:"id"`
	Run         string          `json:"run"`
	Node        string          `json:"node"`
	Kind        Kind            `json:"kind"`
	RequestedBy string          `json:"requestedBy"`
	StartedBy   string          `json:"startedBy"`
	Subject     string          `json:"subject"`
	Tool        string          `json:"tool"`
	Args        json.RawMessage `json:"args"`
	Role        string          `json:"role"`
	Quorum      int             `json:"quorum"`
	Approvals   []Vote          `json:"approvals"`
	Refused     []Refusal       `json:"refused"`
	OpenedAt    time.Time       `json:"openedAt"`
	ExpiresAt   *time.Time      `json:"expiresAt"`

	// Call numbers the request among the calls and requests of its run.
	Call int `json:"call"`
	// Escalate belongs to Role and Quorum, and Also is what further rules need beside those.
	Escalate Escalation `json:"escalate,omitzero"`
	Also     []Need     `json:"also,omitempty"`
	// Reasons lists the rules that hold and say why. Said is what an agent wrote beside its call.
	Reasons []Reason `json:"reasons,omitempty"`
	Said    string   `json:"said,omitempty"`
	// Binding is a keyed digest of where the call leads, and Destination its origin or its program's name.
	Binding     string `json:"binding,omitempty"`
	Destination string `json:"destination,omitempty"`
	// Editable is what an approver may change. It is nil on a request of the first release, and if there is no call to edit.
	Editable *Editable `json:"editable,omitempty"`
	// Schema is a JSON Schema that the answer to a question must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Earlier lists who started the runs that this one goes on from. They are held to the same as StartedBy.
	Earlier []string `json:"earlier,omitempty"`
	// Replaces is the request whose arguments an approver edited into this one.
	Replaces string `json:"replaces,omitempty"`
	// FirstAsked is set if that one escalates, and is when the call was first asked for.
	FirstAsked time.Time `json:"firstAsked,omitzero"`
}

// Starters lists StartedBy and Earlier.
func (r Request) Starters() []string { return append([]string{r.StartedBy}, r.Earlier...) }

// Since is the time that escalations count from.
func (r Request) Since() time.Time {
	if r.FirstAsked.IsZero() {
		return r.OpenedAt
	}
	return r.FirstAsked
}

// Identify derives the ID that fits this request and nothing else: its run, its
// number, and 128 bits of a digest of what is asked and of the run's nonce.
func (r Request) Identify(nonce string) string {
	asked := jsonv.Encode(struct {
		Run     string          `json:"run"`
		Call    int             `json:"call"`
		Nonce   string          `json:"nonce"`
		Kind    Kind            `json:"kind"`
		Node    string          `json:"node"`
		Subject string          `json:"subject"`
		Tool    string          `json:"tool"`
		Args    json.RawMessage `json:"args"`
		Binding string          `json:"binding"`
		To      string          `json:"destination,omitempty"`
	}{r.Run, r.Call, nonce, r.Kind, r.Node, r.Subject, r.Tool, r.Args, r.Binding, r.Destination})
	sum := sha256.Sum256(append([]byte("paraph-request/1\n"), asked...))
	return fmt.Sprintf("%s.%d.%s", r.Run, r.Call, hex.EncodeToString(sum[:16]))
}

// RunOf returns the run that a request's ID names, and false if id is not such an ID.
func RunOf(id string) (string, bool) {
	m := idPattern.FindStringSubmatch(id)
	if m == nil {
		return "", false
	}
	return m[1], true
}

var idPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._:@-]{0,127})\.[0-9]{1,9}\.[0-9a-f]{32}$`)
