package tool

import (
	"errors"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// charset is the character set of a request. Its encoding is nil for UTF-8.
type charset struct {
	name     string
	encoding encoding.Encoding
}

var asUTF8 charset

func charsetNamed(name string) (charset, error) {
	// IANA's names come first: to a browser ISO-8859-1 means Windows-1252, which has letters that a server would misread.
	e, _ := ianaindex.IANA.Encoding(name)
	if e == nil {
		e, _ = htmlindex.Get(name)
	}
	switch {
	case name == "" || e == unicode.UTF8:
		return asUTF8, nil
	case e == nil || e == encoding.Replacement:
		return asUTF8, errors.New("the charset in Content-Type is not known: use one such as utf-8 or iso-8859-1")
	}
	return charset{name, e}, nil
}

func (s charset) encode(text string) (string, error) {
	if s.encoding == nil {
		return text, nil
	}
	text, err := s.encoding.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("it holds a character that %s does not have", s.name)
	}
	return text, nil
}
