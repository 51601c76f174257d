package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// quantity matches the names of numbers that say how much, and so not where to.
var quantity = regexp.MustCompile(`(?i)(amount|total|price|cost|fee|cents|quantity|qty|limit|percent|days|hours|minutes|seconds)$|(^|[_-])count$`)

// CheckEdit compares two sets of arguments in which only the placeholders in unseen are left. Whoever keeps one
// of those must not choose where its value goes, and nothing tells a recipient from other text. So it stays
// where it is, and only quantities and the arguments that the tool lists may change around it.
func CheckEdit(may approval.Editable, before, after json.RawMessage, unseen []string, typed json.RawMessage) error {
	holds := func(text string, names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
	}
	kept := slices.DeleteFunc(slices.Clone(unseen), func(name string) bool { return !bytes.Contains(typed, []byte(name)) })
	if jsonv.Type(before) != "object" && !may.All {
		return may.Refusal()
	}
	var refusal error
	differences(nil, before, after, func(path []string, was, now json.RawMessage) {
		switch {
		case len(path) == 0:
		case !may.Allows(path[0]):
			refusal = may.Refusal()
		case refusal != nil:
		case holds(string(now)+strings.Join(path, " "), kept):
			refusal = fmt.Errorf("%w: the edit moves a masked value, or changes the text around one; leave that value as it is, or write the argument without it", approval.ErrNotAllowed)
		case len(kept) > 0 && may.All && (jsonv.Type(was) != "number" || jsonv.Type(now) != "number" || !quantity.MatchString(path[len(path)-1])):
			refusal = fmt.Errorf(`%w: the call keeps a value that you cannot see, so only a quantity such as "amount" can change beside it; `+
				`write the arguments without the masked value, reject the call, or list the argument in the tool's "editable"`, approval.ErrNotAllowed)
		}
	})
	// A guess at a hidden value counts as a change even when it is right, so that a refusal confirms none.
	var was, given record.Values
	if json.Unmarshal(before, &was) == nil && json.Unmarshal(typed, &given) == nil {
		for arg, value := range was {
			if !may.Allows(arg) && slices.ContainsFunc(unseen, func(name string) bool {
				return bytes.Count(value, []byte(name)) != bytes.Count(given[arg], []byte(name))
			}) {
				return may.Refusal()
			}
		}
	}
	return refusal
}

// differences visits the innermost places at which two values differ. A member that one of them lacks is nil there.
func differences(path []string, a, b json.RawMessage, visit func(path []string, was, now json.RawMessage)) {
	if bytes.Equal(a, b) {
		return
	}
	was, now := parts(a), parts(b)
	if was == nil || now == nil || jsonv.Type(a) != jsonv.Type(b) {
		visit(path, a, b)
		return
	}
	all := maps.Clone(was)
	maps.Copy(all, now)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		differences(append(slices.Clip(path), key), was[key], now[key], visit)
	}
}

// parts returns an object's members or an array's elements, and nil for any other value.
func parts(value json.RawMessage) (members record.Values) {
	var list []json.RawMessage
	if jsonv.Type(value) == "array" && json.Unmarshal(value, &list) == nil {
		members = record.Values{}
		for i, element := range list {
			members[strconv.Itoa(i)] = element
		}
	} else if json.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}
