package runs

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Start says what to run.
type Start struct {
	// ID defaults to a random one, and As to the OS user.
	Graph, ID, As string
	// Input holds JSON values in any spelling.
	Input record.Values
	// Key, if set, signs who started the run.
	Key ssh.Signer
	// Issuer is as in sign.Start, and makes Key the attestor's.
	Issuer string

	// retries is set by Retry.
	retries string
}

// Prepared is a start that has been checked and sealed, and not yet sent.
type Prepared struct {
	Run   string
	Start wire.Start
	// Parts follow the start as signals, in order.
	Parts [][]byte
	// digest identifies the graph and the input.
	digest string
}

// Prepare checks a start against the graph that a worker described, and seals its input.
func (s Start) Prepare(d wire.Description) (*Prepared, error) {
	p := &Prepared{Run: s.ID, Start: wire.Start{Graph: d.Source, StartedBy: strings.TrimSpace(s.As), Issuer: s.Issuer}}
	if s.ID == "" {
		p.Run = NewID(d.Name)
	}
	if s.As == "" {
		p.Start.StartedBy = OSUser()
	}
	if err := wire.CheckRunID(p.Run); err != nil {
		return nil, err
	}
	if err := sign.CheckName(p.Start.StartedBy); err != nil {
		return nil, fmt.Errorf("%w: who starts it: %w", wire.ErrBadStart, err)
	}
	if s.retries != "" {
		d.Channels = nil // it takes none
	}
	input, err := checkInput(d, s.Input)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrBadStart, err)
	}
	p.digest = wire.InputDigest(d.Name, input)
	sealed, err := seal(d.PublicKey, wire.Envelope{Run: p.Run, Graph: d.Source, Input: input, Retries: s.retries})
	if err != nil {
		return nil, err
	}
	if s.Key != nil {
		statement := sign.Start{Run: p.Run, Graph: d.Source, By: p.Start.StartedBy, Input: wire.Digest(sealed), Issuer: s.Issuer}
		if p.Start.Signed, err = sign.ProveStart(statement, s.Key); err != nil {
			return nil, err
		}
	}
	if len(sealed) <= wire.PartSize {
		p.Start.Sealed = sealed
		return p, nil
	}
	p.Parts = slices.Collect(slices.Chunk(sealed, wire.PartSize))
	p.Start.Parts = len(p.Parts)
	return p, nil
}

// seal pads e with spaces, so that its size in history does not give away the length of a short value.
func seal[T wire.Envelope | wire.Visit](workers []byte, e T) ([]byte, error) {
	const block = 512
	var plain bytes.Buffer
	// With escapes, markup would take up to six times the bytes that its limit was checked for.
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return nil, err
	}
	return mask.Seal(workers, append(plain.Bytes(), strings.Repeat(" ", block-plain.Len()%block)...))
}

// checkInput returns the input in its stored form.
func checkInput(d wire.Description, given record.Values) (record.Values, error) {
	input, size := record.Values{}, 0
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, err := jsonv.Canonical(given[name])
		if err != nil {
			return nil, fmt.Errorf("the value of channel %q is not JSON", name)
		}
		if size += len(name) + len(value); size > wire.MaxInput {
			return nil, fmt.Errorf("the input is larger than the limit of %d MiB; let a tool fetch large data", wire.MaxInput>>20)
		}
		input[name] = value
	}
	def := graph.Definition{Name: d.Name, Channels: d.Channels}
	return input, def.CheckInput(input)
}

// NewID starts with the graph's name where an ID can hold it.
func NewID(graph string) string {
	random := strings.ToLower(rand.Text()[:12])
	if id := graph + "-" + random; wire.CheckRunID(id) == nil {
		return id
	}
	return "run-" + random
}

// OSUser names whoever runs this process. It falls back on the user's number, since a container may have no name for it.
func OSUser() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return fmt.Sprintf("uid-%d", os.Getuid())
}

// Channels turns a Go map or struct into a run's input.
func Channels(v any) (record.Values, error) {
	raw, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("%w: the input cannot be JSON: %w", wire.ErrBadStart, err)
	}
	var input record.Values
	if json.Unmarshal(raw, &input) != nil {
		return nil, fmt.Errorf("%w: the input is a %T; use a map or struct whose keys are channels", wire.ErrBadStart, v)
	}
	return input, nil
}
