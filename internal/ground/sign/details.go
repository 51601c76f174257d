package sign

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Details are the parts of a decision that may be sensitive.
type Details struct {
	Reason string          `json:"reason,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

func (d Details) empty() bool { return d.Reason == "" && len(d.Args) == 0 && len(d.Result) == 0 }

// canonical checks the values and puts them in their stored form.
func (d Details) canonical() (Details, error) {
	out := Details{Reason: d.Reason}
	var err error
	if len(d.Args) > 0 {
		if out.Args, err = jsonv.Canonical(d.Args); err != nil || jsonv.Type(out.Args) != "object" {
			return Details{}, malformed(`"args" must be a JSON object that holds all of the call's arguments`)
		}
	}
	if len(d.Result) > 0 {
		if out.Result, err = jsonv.Canonical(d.Result); err != nil {
			return Details{}, malformed(`"result" must be JSON; put text in double quotes`)
		}
	}
	return out, nil
}

func (d Details) encode(request string) []byte {
	return jsonv.Encode(struct {
		Request string `json:"request"`
		Salt    string `json:"salt"`
		Details
	}{request, rand.Text(), d})
}

const minSalt = 16

func decodeDetails(raw []byte, request string) (Details, error) {
	o := readObject("the details", raw, "request", "salt", "reason", "args", "result")
	d := o.details()
	if o.text("request") != request {
		o.fail("the details belong to another request")
	}
	if len(o.text("salt")) < minSalt {
		o.fail(`the details need a random "salt" of at least %d characters`, minSalt)
	}
	if o.err != nil {
		return Details{}, o.err
	}
	return d.canonical()
}

func (o *object) details() Details {
	return Details{Reason: o.text("reason"), Args: o.value("args"), Result: o.value("result")}
}

func digest(details []byte) string {
	sum := sha256.Sum256(details)
	return hex.EncodeToString(sum[:])
}
