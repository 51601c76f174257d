package replay

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// start checks the first event, and puts the other graph into it if there is one.
func (p *player) start(run string, data json.RawMessage) (json.RawMessage, error) {
	var started record.Started
	if err := json.Unmarshal(data, &started); err != nil {
		return data, err
	}
	if p.version = started.Machine; started.Run != run {
		return data, errors.New("it starts another run")
	}
	if p.other == nil {
		return data, nil
	}
	pinned, err := jsonv.Decode(started.Graph)
	if err != nil {
		return data, err
	}
	other, err := jsonv.Decode(jsonv.Encode(p.other))
	if err != nil {
		return data, err
	}
	started.Graph = jsonv.Encode(maskLike(other, pinned))
	return jsonv.Encode(started), nil
}

// maskLike gives value the placeholders that the pinned graph has in the same
// places, wherever the text around them is the same. The run's vault is not at
// hand, so a change within a masked stretch goes unnoticed.
func maskLike(value, pinned any) any {
	switch pinned := pinned.(type) {
	case map[string]any:
		if object, ok := value.(map[string]any); ok {
			for key, v := range object {
				object[key] = maskLike(v, pinned[key])
			}
		}
	case []any:
		if list, ok := value.([]any); ok {
			for i := range min(len(list), len(pinned)) {
				list[i] = maskLike(list[i], pinned[i])
			}
		}
	case string:
		if placeholder.In(pinned) && fits(jsonv.Text(jsonv.Encode(value)), pinned) {
			return pinned
		}
	}
	return value
}

// fits reports whether text is masked with each placeholder standing for anything.
func fits(text, masked string) bool {
	pattern := regexp.QuoteMeta(masked)
	for _, name := range placeholder.All(masked) {
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(name), ".*")
	}
	ok, err := regexp.MatchString("(?s)^"+pattern+"$", text)
	return ok && err == nil
}
