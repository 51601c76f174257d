package schema

import (
	"encoding/json"
	"math/big"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// uniqueItems stands in for the validator's own, whose hash leaves out signs
// and brackets, so that a list of such look-alikes takes it quadratic time.
type uniqueItems struct{ meter *meter }

func (u uniqueItems) Validate(ctx *jsonschema.ValidatorContext, v any) {
	items, _ := v.([]any)
	seen := make(map[string]int, len(items))
	for i, item := range items {
		u.meter.spend(1)
		key := string(jsonv.Encode(jsonv.Replace(item, oneSpelling)))
		if first, ok := seen[key]; ok {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[key] = i
	}
}

// oneSpelling writes 1.0 and 1e0 as 1.
func oneSpelling(v any) (any, bool) {
	number, ok := v.(json.Number)
	if !ok {
		return nil, false
	}
	n, _ := new(big.Rat).SetString(string(number)) // decode has bounded it
	return json.Number(decimal(n)), true
}
