package file

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Spelling is how a file of text turns that text into bytes.
type Spelling struct {
	Charset string `json:"charset,omitempty"`
	BOM     bool   `json:"bom,omitempty"`
}

// marked are the spellings that a byte order mark names.
var marked = []Spelling{{"utf-8", true}, {"utf-16le", true}, {"utf-16be", true}}

// Text returns the file's text, if it is text that Spelling.Bytes turns back into exactly its bytes.
func (f File) Text() (text string, s Spelling, ok bool) {
	mediaType := New(f.Name, f.Type, f.Data).Type
	if text, ok = Text(f.Data, mediaType); !ok {
		return "", s, false
	}
	s.Charset = "utf-8"
	if name, err := htmlindex.Name(charset(mediaType, f.Data)); err == nil {
		s.Charset = name
	}
	for _, m := range marked {
		if bytes.HasPrefix(f.Data, m.Bytes("")) {
			s = m
		}
	}
	return text, s, bytes.Equal(s.Bytes(text), f.Data)
}

// Bytes spells text. A character that the charset lacks becomes its substitute.
func (s Spelling) Bytes(text string) []byte {
	if s.BOM {
		text = "\uFEFF" + text
	}
	e, err := htmlindex.Get(s.Charset)
	if err != nil {
		return []byte(text)
	}
	data, _ := encoding.ReplaceUnsupported(e.NewEncoder()).Bytes([]byte(text)) // nothing is left to refuse
	return data
}
