package tool

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var errTooLarge = errors.New("the answer is too large")

// readBody returns an answer's bytes, unpacked. net/http unpacks only what it asked for by itself.
func readBody(resp *http.Response) ([]byte, error) {
	packed := bufio.NewReader(resp.Body)
	var r io.Reader = packed
	_, err := packed.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err == nil {
		switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
		case "gzip", "x-gzip":
			r, err = gzip.NewReader(packed)
		case "deflate":
			r, err = zlib.NewReader(packed)
		}
	}
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(r, MaxResult+1))
	}
	if len(body) > MaxResult {
		return nil, errTooLarge
	}
	return body, catalog.WithoutAddress(err)
}

// fileName is the name that an answer gives itself, or "". Its URL is no source of one, as that may hold a variable's value.
func fileName(h http.Header) string {
	_, params, _ := mime.ParseMediaType(h.Get("Content-Disposition"))
	return baseName(params["filename"])
}

// baseName leaves no folder or control character in a name that came from outside.
func baseName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, path.Base(strings.ReplaceAll(name, `\`, "/")))
	if strings.Trim(name, "./") == "" {
		return ""
	}
	return name
}

// result is the value of a successful call's bytes: JSON or text if they are, and otherwise a file.
func (c Call) result(name, mediaType string, data []byte) json.RawMessage {
	if text, ok := file.Text(data, mediaType); ok && !c.File {
		return valueOf(text)
	}
	return fileOf(name, mediaType, data)
}

func fileOf(name, mediaType string, data []byte) json.RawMessage {
	f := file.New(name, mediaType, data)
	if seen := f.Visible(); name == "" && seen != "" {
		f.Name += "." + path.Base(seen) // APIs that take uploads often go by the extension
	}
	return f.JSON()
}

// readable is bytes as a message may hold them.
func readable(data []byte, mediaType string) string {
	if text, ok := file.Text(data, mediaType); ok {
		return text
	}
	return "(" + file.Size(len(data)) + ", not text)"
}

// complaint is the value of what a failed call said. It ends up in messages, so it holds no file.
func complaint(text string) json.RawMessage {
	return file.Replace(valueOf(text), func(f file.File) string { return "(a file of " + file.Size(len(f.Data)) + ")" })
}

const (
	cutOff = "(cut off)"
	// maxExcerpt is well over what a message keeps, so that whatever is shown was masked with its surroundings.
	maxExcerpt = 16 << 10
)

// wholeWords drops the end of bytes that were cut, as half a secret could not be recognised and masked.
func wholeWords(data []byte) []byte { return data[:bytes.LastIndexAny(data, " \t\n\"<")+1] }

// Excerpt returns the start of what the tool said.
func (o Outcome) Excerpt() string {
	text := strings.TrimSpace(jsonv.Text(o.Value))
	if len(text) > maxExcerpt {
		return string(wholeWords([]byte(text[:maxExcerpt]))) + cutOff
	}
	return text
}
