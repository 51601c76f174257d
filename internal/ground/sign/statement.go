package sign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// CheckName refuses a person's name that is empty, longer than 256 bytes, or holds
// control, bidirectional or zero-width characters. The error does not repeat it.
func CheckName(name string) error {
	if err := escape.CheckName(name); err != nil {
		return fmt.Errorf("the name %w", err)
	}
	return nil
}

// statement is what a key signs to decide.
type statement struct {
	Request string          `json:"request"`
	Answer  approval.Answer `json:"decision"`
	By      string          `json:"by"`
	Details string          `json:"details,omitempty"`
	Sealed  bool            `json:"sealed,omitempty"`
	Edit    string          `json:"edit,omitempty"`
	Issuer  string          `json:"issuer,omitempty"`
	Subject string          `json:"subject,omitempty"`
}

func parseStatement(raw []byte) (statement, error) {
	s, err := strict[statement]("the signed statement", raw, "request, decision, by, details, sealed, edit, issuer, subject")
	return s, cmp.Or(err, s.check())
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s statement) check() error {
	if _, ok := approval.RunOf(s.Request); !ok {
		return malformed(`"request" must be a request's whole ID, as "starter pending" lists it`)
	}
	if !s.Answer.Known() {
		return malformed(`"decision" must be "approve" or "reject" ("happened" or "not-happened" for an outcome, "answer" for a question)`)
	}
	if err := CheckName(s.By); err != nil {
		return malformed(`"by" must say who decides: %w`, err)
	}
	if (s.Details != "" || s.Sealed) && !digestPattern.MatchString(s.Details) {
		return malformed(`"details" in the signed statement must be their SHA-256, in lower-case hex`)
	}
	if s.vouched() {
		if err := cmp.Or(escape.CheckName(s.Issuer), escape.CheckName(s.Subject)); err != nil {
			return malformed("the sign-in's issuer or subject %w", err)
		}
	}
	return nil
}

// editMark is what a statement with details says of their arguments.
func editMark(args json.RawMessage) string {
	if len(args) > 0 {
		return "yes"
	}
	return "no"
}

func (s statement) vouched() bool { return s.Issuer != "" || s.Subject != "" }

func (s statement) namespace() string {
	if s.vouched() {
		return vouchNamespace
	}
	return decisionNamespace
}
