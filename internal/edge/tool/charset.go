package tool

import (
	"fmt"

	"golang.org/x/text/encoding"

	"github.com/paraph-go/paraph/internal/ground/file"
)

// charset is the character set of a request. Its encoding is nil for UTF-8.
type charset struct {
	name     string
	encoding encoding.Encoding
}

var asUTF8 charset

func charsetNamed(name string) (charset, error) {
	e, err := file.Encoding(name)
	if e == nil {
		return asUTF8, err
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
