package tool

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// payload is a body or a query, filled in and not yet encoded.
type payload struct {
	// value is decoded JSON in which whatever an expression gave is still a json.RawMessage.
	value any
	// pieces is set if value is text, so that an encoding can escape the values in it and not the template's own.
	pieces []piece
}

func (c Call) payload(raw json.RawMessage) (p payload, err error) {
	template, err := jsonv.Decode(raw)
	if err != nil {
		return p, err
	}
	if p.value, err = c.fill(template); err != nil {
		return p, err
	}
	text, ok := template.(string)
	if value, kept := p.value.(json.RawMessage); !ok || kept && jsonv.Type(value) != "string" {
		return p, nil
	}
	p.pieces, err = c.pieces(text)
	if len(p.pieces) == 1 && p.pieces[0].whole() {
		// The author made one argument or variable the whole document, so there is nothing for it to break out of.
		p.pieces = []piece{{text: p.pieces[0].text}}
	}
	return p, err
}

// whole is false for an expression that may join markup to a value.
func (p piece) whole() bool {
	e, err := expr.Compile(p.src)
	return p.variable || err == nil && e.Path() != nil
}

// body encodes h's body, or else the arguments, as the Content-Type in header says, and completes that header.
func (c Call) body(h graph.HTTP, header http.Header) (_ []byte, err error) {
	p := payload{value: c.args()}
	if len(h.Body) > 0 {
		if p, err = c.payload(h.Body); err != nil {
			return nil, err
		}
	}
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type")) // a faulty parameter still leaves the type
	isJSON := kind == "application/json" || strings.HasSuffix(kind, "+json")
	isForm, isMultipart := kind == "application/x-www-form-urlencoded", strings.HasPrefix(kind, "multipart/")
	// An argument may label a file, but not choose how the values in a template are escaped.
	chosen := computedType(h)
	if f, ok := c.soleFile(h, p); ok && (chosen || !isJSON && !isForm && !isMultipart) {
		return f.Data, nil
	} else if chosen {
		return jsonv.Encode(p.value), nil
	} else if file.Binary(kind) {
		return nil, fmt.Errorf("a body of type %s must be exactly one file, which the tool's reveal must allow", kind)
	}
	set, err := charsetNamed(file.CharsetOf(header.Get("Content-Type"), []byte(join(p.pieces[:min(len(p.pieces), 1)]))))
	if err != nil {
		return nil, err
	}
	var text string
	switch {
	case isForm:
		fields, err := p.fields(false)
		if err == nil {
			text, err = encodeForm(fields, set)
		}
		return []byte(text), err
	case isMultipart:
		// A repeat has the same bytes, which a server may compare. No value can hold a hash of itself.
		boundary := fmt.Sprintf("%x", sha256.Sum224(jsonv.Encode(p.value)))
		body, err := p.multipart(boundary, set)
		all := map[string]string{}
		maps.Copy(all, params)
		all["boundary"] = boundary
		header.Set("Content-Type", mime.FormatMediaType(kind, all))
		return body, err
	case strings.HasSuffix(kind, "/xml") || strings.HasSuffix(kind, "+xml") || kind == "text/html":
		text, err = p.xml(set)
	case len(p.pieces) == 1 && p.pieces[0].value == nil && jsonLines.MatchString(kind):
		text = p.pieces[0].text // a whole document, which one JSON value could not be
	case p.pieces != nil && kind != "" && !strings.Contains(kind, "json"): // in any dialect of JSON, text needs its quotes
		text = join(p.pieces)
	default:
		text = string(jsonv.Encode(p.value))
	}
	if err == nil {
		text, err = set.encode(text)
	}
	return []byte(text), err
}

var jsonLines = regexp.MustCompile(`ndjson|jsonl|json-seq`)

func computedType(h graph.HTTP) bool {
	for name, template := range h.Headers {
		if strings.EqualFold(name, "Content-Type") {
			return strings.Contains(template, "{{")
		}
	}
	return false
}

// soleFile finds a body that is exactly one file or, with no body, the one spare argument that is.
func (c Call) soleFile(h graph.HTTP, p payload) (file.File, bool) {
	if len(h.Body) > 0 {
		return file.Parse(jsonv.Encode(p.value))
	}
	// Only the URL's are set aside, as a header may well read the file's name or type.
	if args, _ := decoded(c.spare(graph.HTTP{URL: h.URL})).(map[string]any); len(args) == 1 {
		return file.From(slices.Collect(maps.Values(args))[0])
	}
	return file.File{}, false
}

// decoded opens what an expression gave.
func decoded(v any) any {
	if raw, ok := v.(json.RawMessage); ok {
		v, _ = jsonv.Decode(raw) // stored form
	}
	return v
}
