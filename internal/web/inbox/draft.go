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

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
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
}

// Rows is how tall the field's box starts.
func (f field) Rows() int { return min(1+strings.Count(f.Value, "\n")+len(f.Value)/80, 16) }

var hints = map[string]string{"number": "number", "boolean": "true or false"}

func newDraft(a action, may approval.Editable) draft {
	d, members := draft{action: a}, jsonv.Members(a.args)
	d.CanAdd = may.All || slices.ContainsFunc(may.Args, func(name string) bool { return members[name] == nil })
	for i, name := range slices.Sorted(maps.Keys(members)) {
		text, ok := jsonv.AsString(members[name])
		f := field{ID: strconv.Itoa(i), Name: name, Value: text, JSON: !ok || escape.Block(text) != text, Hint: "text", Fixed: !may.Allows(name)}
		if f.JSON {
			f.Value, f.Hint = escape.JSON(members[name]), cmp.Or(hints[jsonv.Type(members[name])], "JSON")
		}
		d.Fields = append(d.Fields, f)
	}
	return d
}

// fill takes what was typed. A field that was not posted keeps its value.
func (d *draft) fill(r *http.Request) {
	for i := range d.Fields {
		f := &d.Fields[i]
		if r.PostForm.Has("arg-" + f.ID) {
			f.Value = posted(r, "arg-"+f.ID)
		}
		f.Dropped = r.PostForm.Has("drop-" + f.ID)
	}
	d.Added = posted(r, "added")
}

// args returns all of the edited call's arguments.
func (d draft) args() (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if strings.TrimSpace(d.Added) != "" {
		if json.Unmarshal([]byte(d.Added), &members) != nil || members == nil {
			return nil, mistake(`Further arguments must be a JSON object, such as {"note": "by phone"}.`)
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
			members[f.Name] = json.RawMessage(f.Value)
		}
	}
	before := jsonv.Members(d.action.args)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value, err := jsonv.Canonical(members[name])
		if err != nil {
			return nil, mistake(fmt.Sprintf("%q must be JSON: a number such as 12.5, true or false, text in double quotes, a list or an object.", name))
		}
		members[name] = value
		if err := checkMasked(name, before[name], value); err != nil {
			return nil, err
		}
	}
	args := jsonv.Encode(members)
	if was, _ := jsonv.Canonical(d.action.args); bytes.Equal(args, was) {
		return nil, mistake("Nothing was changed. To approve the call as it is, go back to the request.")
	}
	return args, nil
}

// checkMasked lets a placeholder through only in an argument that is as it was.
// Moved into a mail's body, or left in a URL with a new host, it would hand the
// editor a value that they may not see.
func checkMasked(name string, was, now json.RawMessage) error {
	kept, _ := jsonv.Canonical(was)
	if found := placeholder.All(name + " " + string(now)); len(found) > 0 && !bytes.Equal(kept, now) {
		return mistake(fmt.Sprintf("%q was changed, and holds the masked value %s. Leave such an argument as it is, or write it without that value.", name, found[0]))
	}
	return nil
}
