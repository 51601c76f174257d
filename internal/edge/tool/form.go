package tool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
)

// field is one parameter of a form or a query.
type field struct {
	name, text string
	file       *file.File
}

// fields flattens an object as Stripe, Rails and PHP read one: a[b] for a member, a[] for a list of plain values, and
// a[0][b] for any other. With repeat, a list at the top repeats its bare name, as in OpenAPI's queries and RFC 7578.
func (p payload) fields(repeat bool) (fields []field, err error) {
	if p.pieces != nil {
		text, _ := escaped(p.pieces, func(_, value string) (string, error) { return url.QueryEscape(value), nil })
		return parseForm(strings.TrimSpace(text)), nil
	}
	object, ok := decoded(p.value).(map[string]any)
	if !ok {
		return nil, errors.New("it must be an object of fields")
	}
	names := slices.Sorted(maps.Keys(object))
	for _, name := range names {
		// A rule that reads args.a.b would not see an argument named a[b], which a server takes for the same.
		if strings.ContainsAny(name, "[]") && slices.ContainsFunc(names, func(other string) bool { return other != name && overlap(name, other) }) {
			return nil, errors.New("two of its names mean the same field, as a and a[b] do")
		}
		if fields, err = flatten(fields, name, object[name], repeat); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func flatten(fields []field, name string, v any, repeat bool) (_ []field, err error) {
	switch v := decoded(v).(type) {
	case nil:
	case map[string]any:
		if f, ok := file.From(v); ok {
			return append(fields, field{name: name, file: &f}), nil
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "" || strings.ContainsAny(key, "[]") {
				return nil, errors.New("a nested name is empty or holds [ or ], so it would mean another field")
			}
			if fields, err = flatten(fields, name+"["+key+"]", v[key], false); err != nil {
				return nil, err
			}
		}
	case []any:
		base, indexed := strings.TrimSuffix(name, "[]"), slices.ContainsFunc(v, nested)
		for i, item := range v {
			if indexed {
				name = fmt.Sprintf("%s[%d]", base, i)
			} else if !repeat {
				name = base + "[]"
			}
			if fields, err = flatten(fields, name, item, false); err != nil {
				return nil, err
			}
		}
	default:
		fields = append(fields, field{name: name, text: fmt.Sprint(v)})
	}
	return fields, nil
}

func nested(v any) bool {
	switch v := decoded(v).(type) {
	case map[string]any:
		_, isFile := file.From(v)
		return !isFile
	case []any:
		return true
	}
	return false
}

// overlap reports whether some server would take two names for one field, or one for a part of the other.
// ASP.NET ignores case, and PHP reads a dot or a space as an underscore.
func overlap(a, b string) bool {
	x, y := steps(a), steps(b)
	n := min(len(x), len(y))
	return slices.EqualFunc(x[:n], y[:n], strings.EqualFold)
}

var likePHP = strings.NewReplacer(".", "_", " ", "_")

func steps(name string) []string {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\x00")
	return strings.FieldsFunc(likePHP.Replace(name), func(r rune) bool { return r == '[' || r == ']' })
}

// parseForm keeps the order of the fields, and any that is badly escaped, unlike url.ParseQuery.
func parseForm(form string) (fields []field) {
	unescape := func(s string) string {
		plain, _ := url.QueryUnescape(s)
		return cmp.Or(plain, s)
	}
	for pair := range strings.SplitSeq(form, "&") {
		if name, text, _ := strings.Cut(pair, "="); name != "" {
			fields = append(fields, field{name: unescape(name), text: unescape(text)})
		}
	}
	return fields
}

// keepBrackets writes them as APIs document them. Servers read both forms alike.
var keepBrackets = strings.NewReplacer("%5B", "[", "%5D", "]")

func encodeForm(fields []field, set charset) (string, error) {
	pairs := make([]string, len(fields))
	for i, f := range fields {
		if f.file != nil {
			return "", errors.New("a file cannot be a field here: send it in a body whose Content-Type is multipart/form-data")
		}
		name, nameErr := set.encode(f.name)
		text, textErr := set.encode(f.text)
		if err := cmp.Or(nameErr, textErr); err != nil {
			return "", err
		}
		pairs[i] = keepBrackets.Replace(url.QueryEscape(name)) + "=" + url.QueryEscape(text)
	}
	return strings.Join(pairs, "&"), nil
}

func (p payload) multipart(boundary string, set charset) ([]byte, error) {
	if _, isFile := file.From(decoded(p.value)); isFile || p.pieces != nil {
		return nil, errors.New("multipart takes an object, whose members are its parts")
	}
	fields, err := p.fields(true)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	if err := w.SetBoundary(boundary); err != nil {
		return nil, err
	}
	// Files go last, as stores such as S3 read no field after one.
	for _, files := range []bool{false, true} {
		for _, f := range fields {
			if (f.file != nil) != files {
				continue
			}
			if err := f.writePart(w, set); err != nil {
				return nil, err
			}
		}
	}
	err = w.Close()
	return body.Bytes(), err
}

func (f field) writePart(w *multipart.Writer, set charset) error {
	if f.file == nil {
		text, err := set.encode(f.text)
		return cmp.Or(err, w.WriteField(f.name, text))
	}
	// Written afresh, the type can hold no header of its own.
	kind, params, _ := mime.ParseMediaType(f.file.Type)
	sent := file.New(baseName(f.file.Name), mime.FormatMediaType(kind, params), f.file.Data)
	part, err := w.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(f.name, sent.Name)},
		"Content-Type":        {sent.Type},
	})
	if err == nil {
		_, err = part.Write(sent.Data)
	}
	return err
}
