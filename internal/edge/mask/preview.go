package mask

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// Preview masks text as a run would, under a throwaway key, and stores nothing.
// spans holds one byte range of text for each placeholder in masked, in order.
// A nil scanner means the default detectors, and analyzer may be nil.
func Preview(ctx context.Context, scanner *redact.Scanner, analyzer redact.Analyzer, text string) (masked string, spans []redact.Span, err error) {
	if !utf8.ValidString(text) {
		return "", nil, fmt.Errorf("%w: it is not UTF-8 text; convert it first", ErrValue)
	}
	if scanner == nil {
		scanner = defaultScanner()
	}
	names := scratchNames{key: []byte(rand.Text()), texts: map[string]string{}}
	m := &masker{scanner: scanner, put: names.put}
	l := &leaf{text: text}
	m.leaf(l)
	if analyzer != nil {
		if err := m.analyze(ctx, analyzer, []*leaf{l}); err != nil {
			return "", nil, err
		}
	}
	shift := 0 // from an offset in the masked text to one in the input
	for _, s := range shapes(l.masked) {
		name := l.masked[s.start:s.end]
		start, size := s.start+shift, len(names.texts[name])
		spans = append(spans, redact.Span{Start: start, End: start + size, Kind: placeholder.Kind(name)})
		shift += size - len(name)
	}
	return l.masked, spans, nil
}

// scratchNames names values for the length of one preview.
type scratchNames struct {
	key   []byte
	texts map[string]string
}

func (n scratchNames) put(kind string, _ bool, value json.RawMessage) string {
	mac := hmac.New(sha256.New, n.key)
	mac.Write(value)
	digest, text := hex.EncodeToString(mac.Sum(nil)), jsonv.Text(value)
	for digits := 8; ; digits += 4 {
		name := placeholder.Name(kind, digest[:digits])
		if held, taken := n.texts[name]; !taken || held == text {
			n.texts[name] = text
			return name
		}
	}
}
