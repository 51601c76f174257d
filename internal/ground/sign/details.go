package sign

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// A decision's details are the parts that may be sensitive: its reason, arguments, result and value.

func hasDetails(d approval.Decision) bool {
	return d.Reason != "" || len(d.Args)+len(d.Result)+len(d.Value) > 0
}

// canonical checks a decision's values, and puts them in their stored form.
func canonical(d approval.Decision) (_ approval.Decision, err error) {
	if len(d.Args) > 0 {
		if d.Args, err = jsonv.Canonical(d.Args); err != nil || jsonv.Type(d.Args) != "object" {
			return d, malformed(`"args" must be a JSON object that holds all of the call's arguments`)
		}
	}
	if len(d.Result) > 0 {
		if d.Result, err = jsonv.Canonical(d.Result); err != nil {
			return d, malformed(`"result" must be JSON; put text in double quotes`)
		}
	}
	if len(d.Value) > 0 {
		if d.Value, err = jsonv.Canonical(d.Value); err != nil {
			return d, malformed(`"value" must be JSON; put text in double quotes`)
		}
	}
	return d, nil
}

// withoutNulls takes null, as someone may type it, for absent.
func withoutNulls(d approval.Decision) approval.Decision {
	for _, value := range []*json.RawMessage{&d.Args, &d.Result, &d.Value} {
		if jsonv.Type(*value) == "null" {
			*value = nil
		}
	}
	return d
}

// details is their encoded form.
type details struct {
	Request string          `json:"request"`
	Salt    string          `json:"salt"`
	Reason  string          `json:"reason,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}

const minSalt = 16

// withDetails gives a decision its encoded details.
func withDetails(d approval.Decision, raw []byte) (approval.Decision, error) {
	switch given, err := strict[details]("the details", raw, "request, salt, reason, args, result, value"); {
	case err != nil:
		return d, err
	case given.Request != d.Request:
		return d, malformed("the details belong to another request")
	case len(given.Salt) < minSalt:
		return d, malformed(`the details need a random "salt" of at least %d characters`, minSalt)
	default:
		d.Reason, d.Args, d.Result, d.Value = given.Reason, given.Args, given.Result, given.Value
		return canonical(withoutNulls(d))
	}
}

func digest(details []byte) string {
	sum := sha256.Sum256(details)
	return hex.EncodeToString(sum[:])
}
