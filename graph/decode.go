package graph

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

// fileDecoder fills a Definition from one file, following its JSON tags. Unlike
// encoding/json it minds case, keeps positions and carries on after a mistake.
type fileDecoder struct {
	file      string
	positions map[keyPath]yamljson.Position
	// misread holds the places that could not be read, and hasMisread their
	// parents. What else seems wrong in the one, or missing from the other, is an echo.
	misread, hasMisread map[keyPath]bool
	errs                Errors
}

func (d *fileDecoder) report(pos yamljson.Position, message string) {
	d.errs = append(d.errs, Error{File: d.file, Line: pos.Line, Column: pos.Column, Message: message})
}

func (d *fileDecoder) refuse(n *yamljson.Node, at keyPath, message string) {
	d.misread[at], d.hasMisread[at.parent()] = true, true
	if n.Kind != yamljson.Invalid {
		d.report(n.Position, at.say(message))
	}
}

func (d *fileDecoder) expected(want string, n *yamljson.Node, at keyPath) {
	got := map[yamljson.Kind]string{
		yamljson.Null: "nothing", yamljson.Boolean: "a boolean", yamljson.Number: "a number",
		yamljson.String: "text", yamljson.Array: "a list", yamljson.Object: "a mapping",
	}[n.Kind]
	d.refuse(n, at, "expected "+want+", got "+got)
}

// place reports a finding at its key, or at the nearest one above it that the file has.
func (d *fileDecoder) place(f finding) {
	if f.absent && d.hasMisread[f.at] {
		return
	}
	var pos yamljson.Position
	for at := f.at; ; at = at.parent() {
		if d.misread[at] {
			return
		}
		if pos.Line == 0 {
			pos = d.positions[at]
		}
		if at == "" {
			d.report(pos, f.at.say(f.message))
			return
		}
	}
}

func (d *fileDecoder) decode(n *yamljson.Node, v reflect.Value, at keyPath) {
	if n.Kind == yamljson.Invalid {
		d.refuse(n, at, "")
		return
	}
	if d.decodeSpecial(n, v.Addr().Interface(), at) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), at)
	case reflect.Struct, reflect.Map:
		switch {
		case n.Kind != yamljson.Object && n.Kind != yamljson.Null:
			d.expected("a mapping", n, at)
		case v.Kind() == reflect.Struct:
			d.decodeStruct(n, v, at)
		default:
			d.decodeMap(n, v, at)
		}
	case reflect.Slice:
		if n.Kind != yamljson.Array {
			d.expected("a list, as in [a, b]", n, at)
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
		for i, item := range n.Items {
			d.positions[at.index(i)] = item.Position
			d.decode(item, v.Index(i), at.index(i))
		}
	default:
		d.decodeScalar(n, v, at)
	}
}

// decodeSpecial handles the types whose file form is not their Go shape.
func (d *fileDecoder) decodeSpecial(n *yamljson.Node, target any, at keyPath) (done bool) {
	switch target := target.(type) {
	case *json.RawMessage:
		*target = n.JSON()
		if holdsInvalid(n) {
			d.misread[at] = true
		}
	case *Duration:
		if !isWritten(n) {
			d.expected("a duration such as 30s, 24h or 7d", n, at)
		} else if err := target.UnmarshalText([]byte(n.Text)); err != nil {
			d.refuse(n, at, err.Error())
		} else if *target == 0 {
			// In Go, zero means that none is set, which is not what a file that says 0s means.
			d.refuse(n, at, "must be more than zero; or leave the key out")
		}
	case *Approval:
		if n.Kind == yamljson.Object {
			return false
		}
		if n.Kind == yamljson.Array && len(n.Items) > 0 {
			d.decode(n, reflect.ValueOf(&target.Rules).Elem(), at)
		} else if target.Never = n.Text == "never"; !target.Never && n.Text != "always" {
			d.refuse(n, at, "expected never, always, a rule such as {when: args.amount > 50}, or a list of rules")
		}
	case *Editable:
		switch n.Kind {
		case yamljson.Boolean:
			d.decode(n, reflect.ValueOf(&target.All).Elem(), at)
		case yamljson.Array:
			d.decode(n, reflect.ValueOf(&target.Args).Elem(), at)
		default:
			d.expected("true, false or a list of arguments", n, at)
		}
	case *Routes:
		switch {
		case isWritten(n):
			*target = To(n.Text)
		case n.Kind == yamljson.Object:
			d.expected("a node's name or a list of routes", n, at)
		case n.Kind == yamljson.Array:
			return false
		}
	default:
		return false
	}
	return true
}

// isWritten reports whether n is a scalar that can stand for text.
func isWritten(n *yamljson.Node) bool {
	return n.Kind == yamljson.String || n.Kind == yamljson.Number || n.Kind == yamljson.Boolean
}

func holdsInvalid(n *yamljson.Node) bool {
	return n.Kind == yamljson.Invalid || slices.ContainsFunc(n.Items, holdsInvalid) ||
		slices.ContainsFunc(n.Fields, func(f yamljson.Field) bool { return holdsInvalid(f.Value) })
}

func (d *fileDecoder) decodeScalar(n *yamljson.Node, v reflect.Value, at keyPath) {
	switch v.Kind() {
	case reflect.Bool:
		if n.Kind != yamljson.Boolean {
			d.expected("true or false", n, at)
			return
		}
		v.SetBool(strings.EqualFold(n.Text, "true"))
	case reflect.Int:
		f, err := strconv.ParseFloat(n.Text, 64)
		const largest = 1<<31 - 1
		if n.Kind != yamljson.Number {
			d.expected("a whole number", n, at)
		} else if err != nil || !isWholeNumber(n.Text) || f > largest || f < -largest {
			d.refuse(n, at, "expected a whole number of at most "+strconv.Itoa(largest))
		} else {
			v.SetInt(int64(f))
		}
	case reflect.Float64:
		f, err := strconv.ParseFloat(n.Text, 64)
		if n.Kind != yamljson.Number {
			d.expected("a number", n, at)
		} else if err != nil {
			d.refuse(n, at, "the number is too large")
		} else {
			v.SetFloat(f)
		}
	default:
		if !isWritten(n) {
			d.expected("text", n, at)
			return
		}
		v.SetString(n.Text)
	}
}

func (d *fileDecoder) decodeMap(n *yamljson.Node, v reflect.Value, at keyPath) {
	v.Set(reflect.MakeMap(v.Type()))
	for _, f := range n.Fields {
		entry := reflect.New(v.Type().Elem()).Elem()
		d.positions[at.key(f.Key)] = f.Position
		d.decode(f.Value, entry, at.key(f.Key))
		v.SetMapIndex(reflect.ValueOf(f.Key), entry)
	}
}

func (d *fileDecoder) decodeStruct(n *yamljson.Node, v reflect.Value, at keyPath) {
	fields := fileKeys(v.Type())
	for _, f := range n.Fields {
		key := f.Key
		if at == "" && key == "$schema" {
			continue
		}
		if fields[key] == nil {
			known := sortedNames(fields)
			d.report(f.Position, at.say(unknownName("key", key, known)))
			// Reading on as if it were spelt right finds real mistakes in place of echoes.
			key = nearestName(key, known)
			if key == "" || slices.ContainsFunc(n.Fields, func(f yamljson.Field) bool { return f.Key == key }) {
				d.hasMisread[at] = true
				continue
			}
		}
		d.positions[at.key(key)] = f.Position
		switch {
		case key == "description" && f.Value.Kind == yamljson.Null:
		case slices.Contains([]string{"role", "when", "deny", "of", "per", "within"}, key) && f.Value.Text == "" && len(f.Value.Items) == 0 &&
			(f.Value.Kind == yamljson.String || f.Value.Kind == yamljson.Array):
			// A file made from a template with a value missing must not lose a restriction unnoticed.
			d.refuse(f.Value, at.key(key), "is empty; give it a value, or leave the key out")
		case key == "role" && f.Value.Kind == yamljson.Array:
			var roles []string
			if d.decode(f.Value, reflect.ValueOf(&roles).Elem(), at.key(key)); slices.Contains(roles, "") {
				d.refuse(f.Value, at.key(key), "holds an empty role")
			}
			v.FieldByIndex(fields[key]).SetString(approval.AnyOf(roles...))
		case key == "retry":
			d.decodeRetry(f.Value, v.FieldByIndex(fields[key]), at.key(key))
		default:
			d.decode(f.Value, v.FieldByIndex(fields[key]), at.key(key))
		}
	}
}

// decodeRetry tells a retry of 0 from none, which Go's zero stands for.
func (d *fileDecoder) decodeRetry(n *yamljson.Node, v reflect.Value, at keyPath) {
	if d.decode(n, v, at); v.Int() < 0 {
		d.refuse(n, at, "cannot be negative")
	} else if v.Int() == 0 {
		v.SetInt(NoRetry)
	}
}

// fileKeys maps the keys that a file may give a struct to its fields.
func fileKeys(t reflect.Type) map[string][]int {
	keys := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			keys[name] = f.Index
		}
	}
	return keys
}
