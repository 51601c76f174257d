package audit

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// A statement is the attestor's word on something that is in no run's chain. It is a chain of one signed record,
// which has its format in the place of a run's ID. No run's has a slash.
type statement struct {
	Record  attest.Record  `json:"record"`
	Content attest.Content `json:"content"`
}

func signStatement[T any](a *attest.Attestor, format string, said T) ([]byte, error) {
	r, content, err := a.Attest(nil, format, said)
	return jsonv.Encode(statement{r, content}), err
}

func openStatement[T any](data []byte, format string, keys []ed25519.PublicKey) (said T, err error) {
	var s statement
	if json.Unmarshal(data, &s) != nil || s.Record.Run != format || s.Record.Kind != attest.KindDecision {
		return said, fmt.Errorf("it is no %s statement", format)
	}
	if _, err := attest.OpenChain([]attest.Record{s.Record}, []attest.Content{s.Content}, keys...); err != nil {
		if bad, ok := errors.AsType[*attest.RecordError](err); ok {
			err = errors.New(bad.Reason)
		}
		return said, err
	}
	err = json.Unmarshal([]byte(s.Content.Data), &said)
	return said, err
}

const noticeFormat = "paraph-erasure/1"

// A Notice says that a run's masked values were destroyed on purpose. It does not say whose they were.
type Notice struct {
	Run string `json:"run"`
	// Seal is the hash of the run's seal.
	Seal   string    `json:"seal"`
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
}

// Sign returns the notice as a ledger keeps it.
func (n Notice) Sign(a *attest.Attestor) ([]byte, error) { return signStatement(a, noticeFormat, n) }

// notice reads a run's, if it has one.
func (l Ledger) notice(signed []byte, c *Checked) {
	if len(signed) == 0 {
		return
	}
	switch n, err := openStatement[Notice](signed, noticeFormat, l.Keys); {
	case err != nil:
		c.problem("the notice that its personal data was erased does not hold: %v", err)
	case c.seal == nil || n.Seal != c.seal.Hash():
		c.problem("the notice that its personal data was erased is another run's")
	default:
		c.Forgotten = &n
	}
}
