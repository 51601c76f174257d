package approval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Editable says which arguments of a call an approver may change. The zero value allows none.
type Editable struct {
	All  bool
	Args []string
}

// MarshalJSON writes true, false or the list.
func (e Editable) MarshalJSON() ([]byte, error) {
	if len(e.Args) > 0 {
		return json.Marshal(e.Args)
	}
	return json.Marshal(e.All)
}

// UnmarshalJSON reads true, false or a list.
func (e *Editable) UnmarshalJSON(data []byte) error {
	*e = Editable{}
	if json.Unmarshal(data, &e.All) != nil && json.Unmarshal(data, &e.Args) != nil {
		return errors.New("editable is true, false, or a list of arguments")
	}
	return nil
}

// Any reports whether there is anything to edit.
func (e Editable) Any() bool { return e.All || len(e.Args) > 0 }

// Allows reports whether an argument may be changed, added or left out.
func (e Editable) Allows(arg string) bool { return e.All || slices.Contains(e.Args, arg) }

// And allows what both e and other do. A nil other has no say.
func (e Editable) And(other *Editable) Editable {
	switch {
	case other == nil || other.All:
		return e
	case e.All:
		return *other
	}
	return Editable{Args: slices.DeleteFunc(slices.Clone(e.Args), func(arg string) bool { return !other.Allows(arg) })}
}

// Check says why one set of arguments cannot be edited into another. It passes
// over what is held by reference, which a worker checks on the real values.
func (e Editable) Check(before, after json.RawMessage) error {
	if !e.Any() {
		return e.Refusal()
	}
	var was, now map[string]json.RawMessage
	if json.Unmarshal(before, &was) != nil || json.Unmarshal(after, &now) != nil {
		return nil
	}
	for _, arg := range slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now))) {
		if !e.Allows(arg) && !bytes.Equal(was[arg], now[arg]) && !byReference(was[arg]) && !byReference(now[arg]) {
			return e.Refusal()
		}
	}
	return nil
}

// Refusal is the error for a change that is not allowed. It names only what the graph does, since a key may be sensitive.
func (e Editable) Refusal() error {
	if !e.Any() {
		return fmt.Errorf(`%w: this call's arguments cannot be edited; approve or reject it as it is (its tool's "editable" says what may be changed)`, ErrNotAllowed)
	}
	return fmt.Errorf("%w: only %s can be edited; leave the other arguments as they are shown", ErrNotAllowed, strings.Join(e.Args, ", "))
}

func byReference(value json.RawMessage) bool {
	return slices.ContainsFunc(placeholder.All(string(value)), func(name string) bool { return placeholder.Kind(name) == placeholder.Large })
}
