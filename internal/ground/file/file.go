// Package file is the value of a file channel: bytes with a name and a media type.
// It also decides which bytes are text.
package file

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"mime"
	"path"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// File is a file. Its JSON form is {"base64", "name", "type"}.
type File struct {
	Data []byte `json:"base64"`
	Name string `json:"name"`
	// Type is a media type, and may name a charset.
	Type string `json:"type"`
}

const unknownType = "application/octet-stream"

// extensions names the types that bytes do not show. Package mime would also read
// the machine's own tables, and two workers must agree.
var extensions = map[string]string{
	".csv": "text/csv", ".json": "application/json", ".md": "text/markdown", ".svg": "image/svg+xml", ".xml": "application/xml",
	".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// New returns a file. Without a type it takes one from its name or its bytes, and without a name it is "file".
func New(name, mediaType string, data []byte) File {
	if mediaType == "" || mediaType == unknownType {
		seen := essence(mimetype.Detect(data).String())
		if _, ok := Text(data, ""); ok && !strings.HasPrefix(seen, "text/") {
			seen = "text/plain" // words can start as a format does, as "BMW" does a bitmap
		}
		mediaType = cmp.Or(extensions[strings.ToLower(path.Ext(name))], seen)
	}
	if data == nil {
		data = []byte{} // nil would be written as null
	}
	return File{Data: data, Name: cmp.Or(name, "file"), Type: mediaType}
}

// JSON returns the file as a value, in stored form.
func (f File) JSON() json.RawMessage { return jsonv.Encode(f) }

// Parse reads a compact JSON value, and reports whether it is a file.
func Parse(raw json.RawMessage) (File, bool) {
	if jsonv.Type(raw) != "object" || !bytes.Contains(raw, []byte(`"base64"`)) {
		return File{}, false
	}
	v, _ := jsonv.Decode(raw) // nil is no file
	return From(v)
}

// From is Parse for a decoded value. A file has base64, a name or a type or both, and no other key.
func From(v any) (File, bool) {
	object, _ := v.(map[string]any)
	encoded, ok := object["base64"].(string)
	name, named := object["name"].(string)
	mediaType, typed := object["type"].(string)
	if shaped := len(object) == 2 && (named || typed) || len(object) == 3 && named && typed; !ok || !shaped {
		return File{}, false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	return File{Data: data, Name: name, Type: mediaType}, err == nil
}

// In reports whether a compact JSON value is a file, or holds one.
func In(raw json.RawMessage) (found bool) {
	Replace(raw, func(File) string { found = true; return "" })
	return found
}

// Replace puts a text in the place of each file in a compact JSON value.
func Replace(raw json.RawMessage, with func(File) string) json.RawMessage {
	if !bytes.Contains(raw, []byte(`"base64":`)) {
		return raw
	}
	v, err := jsonv.Decode(raw)
	if err != nil {
		return raw
	}
	return jsonv.Encode(jsonv.Replace(v, func(part any) (any, bool) {
		if f, ok := From(part); ok {
			return with(f), true
		}
		return nil, false
	}))
}

// Visible returns the type that the bytes show, if they are a picture or a PDF that
// models and browsers read, and otherwise "". The stated type is anyone's claim.
func (f File) Visible() string {
	for seen := mimetype.Detect(f.Data); seen != nil; seen = seen.Parent() {
		switch seen.String() {
		case "application/pdf", "image/png", "image/jpeg", "image/gif", "image/webp":
			return seen.String()
		}
	}
	return ""
}

// Size words a number of bytes.
func Size(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d bytes", n)
	case n < 999_500:
		return fmt.Sprintf("%.0f KB", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}

// essence drops a media type's parameters.
func essence(mediaType string) string {
	kind, _, _ := mime.ParseMediaType(mediaType) // a faulty parameter still leaves the type
	return kind
}
