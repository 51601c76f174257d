package inbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// draft is a call's arguments as a form. Values go to the browser and back as
// text and are parsed only here, so every number keeps its digits.
type draft struct {
	action action
	Fields []field
	// Added is a JSON object of further arguments.
	Added string
	// CanAdd is set if the call may be given an argument that it lacks.
	CanAdd bool
}

type field struct {
	// ID is the field's place among the sorted names, which a request's ID fixes.
	ID, Name, Value string
	// JSON is set unless the value is a string that a text box can hold faithfully.
	JSON    bool
	Dropped bool
	// Fixed is set on an argument that may not be edited.
	Fixed bool
	// Hint tells the editor what to type.
	Hint string
	// OneLine is set if the value began short, and with no line break.
	OneLine bool
}

// Rows is how tall the field's box starts.
func (f field) Rows() int { return min(1+strings.Count(f.Value, "\n")+len(f.Value)/80, 16) }

var hints = map[string]string{"number": "number", "boolean": "true or false"}

func newDraft(a action, may approval.Editable) draft {
	d, members := draft{action: a}, jsonv.Members(a.args)
	d.CanAdd = may.All || slices.ContainsFunc(may.Args, func(name string) bool { return members[name] == nil })
	for i, name := range slices.Sorted(maps.Keys(members)) {
		text, ok := jsonv.AsString(members[name])
		f := field{ID: strconv.Itoa(i), Name: name, Value: text, JSON: !ok || escape.Block(text) != text || text != strings.TrimSpace(text), Hint: "text", Fixed: !may.Allows(name)}
		if f.JSON {
			f.Value, f.Hint = escape.JSON(members[name]), cmp.Or(hints[jsonv.Type(members[name])], "JSON")
		}
		f.OneLine = len(f.Value) <= 80 && !strings.Contains(f.Value, "\n")
		d.Fields = append(d.Fields, f)
	}
	return d
}

// fill takes what was typed. A field that was not posted keeps its value.
func (d *draft) fill(r *http.Request) {
	for i := range d.Fields {
		f := &d.Fields[i]
		if r.PostForm.Has("arg-" + f.ID) {
			// A line break at the end of a box does not show. Text that needs one is edited as JSON.
			f.Value = strings.Trim(posted(r, "arg-"+f.ID), "\n")
		}
		f.Dropped = r.PostForm.Has("drop-" + f.ID)
	}
	d.Added = posted(r, "added")
}

// args returns all of the edited call's arguments.
func (d draft) args() (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if strings.TrimSpace(d.Added) != "" {
		added, err := typedJSON("Further arguments", d.Added)
		if members = jsonv.Members(added); members == nil {
			return nil, cmp.Or(err, mistake(`Further arguments must be a JSON object, such as {"note": "by phone"}.`))
		}
	}
	for _, f := range d.Fields {
		if f.Dropped {
			continue
		}
		if _, twice := members[f.Name]; twice {
			return nil, mistake(fmt.Sprintf("%q is given twice. Change it in its own field.", f.Name))
		}
		members[f.Name] = jsonv.Encode(f.Value)
		if f.JSON {
			var err error
			if members[f.Name], err = typedJSON(strconv.Quote(f.Name), f.Value); err != nil {
				return nil, err
			}
		}
	}
	args := jsonv.Encode(members)
	if was, _ := jsonv.Canonical(d.action.args); bytes.Equal(args, was) {
		return nil, mistake("Nothing was changed. To approve the call as it is, go back to the request.")
	}
	for name, before := range jsonv.Members(d.action.args) {
		if len(before) > longArgument && bytes.Equal(before, members[name]) {
			members[name] = jsonv.Encode(approval.Unchanged)
		}
	}
	return jsonv.Encode(members), nil
}

// longArgument is the most bytes of an unchanged argument that are sent back, since a signal is small.
const longArgument = 1 << 10

// typedJSON refuses a key that is given twice, since the typist may not mean the one that would count.
func typedJSON(what, text string) (json.RawMessage, error) {
	value, err := jsonv.Canonical([]byte(text))
	switch {
	case err != nil:
		return nil, mistake(what + " must be JSON: a number such as 12.5, true or false, text in double quotes, a list or an object.")
	case !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)):
		return nil, mistake(what + " has a key twice. Leave one out.")
	}
	return value, nil
}
