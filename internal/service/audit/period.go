package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/attest"
)

// The files that a period's folder has beside its capsules.
const (
	ManifestFile   = "manifest"
	CheckpointFile = "checkpoint"
	manifestFormat = "paraph-period/1"
)

// A Period is the runs that were sealed from Since and before Until, as the places From up to To of the log.
// Seals join the log in about the order of their times, so that range may hold a few of just outside the period.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Graph is set if the runs of other graphs were left out.
	Graph    string    `json:"graph,omitempty"`
	Exported time.Time `json:"exported"`
	From     int64     `json:"from"`
	To       int64     `json:"to"`
}

// A Manifest says what a folder must hold.
type Manifest struct {
	Period
	// Checkpoint is the one that every proof in the folder leads to.
	Checkpoint string  `json:"checkpoint"`
	Runs       []Place `json:"runs"`
	// Before and After are the seals on either side of the range, where the log has any.
	Before *Neighbour `json:"before,omitempty"`
	After  *Neighbour `json:"after,omitempty"`
}

// A Place is a run's in the log.
type Place struct {
	Run   string `json:"run"`
	Index int64  `json:"index"`
}

// A Neighbour is a seal with its proof, and nothing else of its run.
type Neighbour struct {
	Seal  attest.Record `json:"seal"`
	Proof *attest.Proof `json:"proof"`
}

// Sign returns the manifest as a folder keeps it.
func (m Manifest) Sign(a *attest.Attestor) ([]byte, error) {
	return signStatement(a, manifestFormat, m)
}

// check holds the range to the period and to the log.
func (m Manifest) check(head attest.Checkpoint, keys []ed25519.PublicKey) error {
	if m.From < 0 || m.To < m.From || m.To > head.Size || m.Graph == "" && int64(len(m.Runs)) != m.To-m.From {
		return fmt.Errorf("it lists %d runs for the places from %d up to %d of a log of %d", len(m.Runs), m.From, m.To, head.Size)
	}
	next := m.From
	for _, p := range m.Runs {
		if p.Index < next || p.Index >= m.To {
			return errors.New("its runs are not in the order of its range")
		}
		next = p.Index + 1
	}
	holds := func(n *Neighbour, index int64) bool {
		if n == nil || n.Proof == nil || n.Proof.Index != index {
			return false
		}
		c, err := n.Proof.Check(n.Seal, keys...)
		return err == nil && c == head
	}
	if m.From > 0 && (!holds(m.Before, m.From-1) || !m.Before.Seal.At().Before(m.Since)) {
		return errors.New("it does not show that the seal before its range is from before the period")
	}
	if m.To < head.Size && (!holds(m.After, m.To) || m.Until.IsZero() || m.After.Seal.At().Before(m.Until)) {
		return errors.New("it does not show that the seal after its range is from after the period")
	}
	return nil
}
