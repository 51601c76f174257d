package tool

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// content is an MCP result with its pictures, sounds and blobs made files. Its
// values are as decoded, except that each file is a json.RawMessage.
type content struct {
	// parts has one value for each block. That of a text is a string.
	parts      []any
	structured any
	files      []attachment
	// documents are the embedded resources that are text.
	documents []file.File
}

// attachment is a file with the base64 that it came as.
type attachment struct {
	encoded string
	value   json.RawMessage
}

// minQuoted is the length of the shortest base64 that does not turn up in a text by chance.
const minQuoted = 16

func readContent(blocks, structured json.RawMessage) *content {
	c := new(content)
	list, ok := decoded(blocks).([]any)
	if !ok && jsonv.Type(blocks) != "null" {
		list = []any{decoded(blocks)}
	}
	for _, block := range list {
		c.parts = append(c.parts, c.part(block))
	}
	c.structured = c.withFiles(decoded(structured))
	for i, part := range c.parts {
		// A text may be the whole result again as JSON, or quote a file.
		text, ok := part.(string)
		if !ok || len(c.files) == 0 {
			continue
		}
		if was, v := valueOf(text), c.withFiles(decoded(valueOf(text))); string(jsonv.Encode(v)) != string(was) {
			c.parts[i] = v
		}
	}
	return c
}

func (c *content) part(v any) any {
	block, _ := v.(map[string]any)
	if f, ok := c.file(block); ok {
		return f
	}
	if text, ok := block["text"].(string); ok && block["type"] == "text" {
		return text
	}
	if resource, ok := block["resource"].(map[string]any); ok {
		text, _ := resource["text"].(string)
		mediaType, _ := resource["mimeType"].(string)
		c.documents = append(c.documents, file.New(nameOf(resource), mediaType, []byte(text)))
		delete(resource, "_meta")
		return resource
	}
	// These are for the client.
	delete(block, "_meta")
	delete(block, "annotations")
	delete(block, "icons")
	return v
}

var dataURL = regexp.MustCompile(`^data:[^,]{0,200};base64,`)

// file reads an image, audio or blob block.
func (c *content) file(block map[string]any) (any, bool) {
	encoded, ok := block["data"].(string)
	if resource, _ := block["resource"].(map[string]any); block["type"] == "resource" {
		block = resource
		encoded, ok = resource["blob"].(string)
	} else if block["type"] != "image" && block["type"] != "audio" || block["mimeType"] == nil {
		ok = false
	}
	if !ok {
		return nil, false
	}
	encoded = strings.TrimPrefix(encoded, dataURL.FindString(encoded))
	if known, ok := c.known(encoded); ok {
		return known, true
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(encoded))
	if err != nil {
		return "(a file that was left out, as its base64 is damaged)", true
	}
	mediaType, _ := block["mimeType"].(string)
	f := attachment{encoded, fileOf(nameOf(block), mediaType, data)}
	c.files = append(c.files, f)
	return f.value, true
}

func (c *content) known(encoded string) (json.RawMessage, bool) {
	for _, f := range c.files {
		if f.encoded == encoded {
			return f.value, true
		}
	}
	return nil, false
}

// withFiles replaces, in place, the blocks that are files and any repeat of a file's base64.
func (c *content) withFiles(v any) any {
	switch v := v.(type) {
	case string:
		if f, ok := c.known(strings.TrimPrefix(v, dataURL.FindString(v))); ok && v != "" {
			return f
		}
		for _, f := range c.files {
			if len(f.encoded) >= minQuoted {
				v = strings.ReplaceAll(v, f.encoded, "(the file's bytes)")
			}
		}
		return v
	case []any:
		for i, item := range v {
			v[i] = c.withFiles(item)
		}
	case map[string]any:
		if f, ok := c.file(v); ok {
			return f
		}
		for key, member := range v {
			v[key] = c.withFiles(member)
		}
	}
	return v
}

func isFile(v any) bool {
	_, ok := v.(json.RawMessage)
	return ok
}

// nameOf is the last part of a resource's URI, or "".
func nameOf(resource map[string]any) string {
	uri, _ := resource["uri"].(string)
	u, err := url.Parse(uri)
	if err != nil {
		return ""
	}
	return baseName(cmp.Or(u.Path, u.Host))
}
