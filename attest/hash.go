package attest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// Domain prefixes keep bytes hashed or signed for one purpose from serving
// another. Each ends in NUL, which the text of a checkpoint cannot hold.
const (
	domainRecord    = "paraph/1/record\x00"
	domainContent   = "paraph/1/content\x00"
	domainSignature = "paraph/1/signature\x00"
	domainHead      = "paraph/1/head\x00"
	domainLeaf      = "paraph/1/leaf\x00"
)

// Hash returns the SHA-256, in hex, of the record without its Key and Sig.
func (r Record) Hash() string {
	b := append(make([]byte, 0, 512), domainRecord...)
	return hexSum(r.appendCanonical(b))
}

// Digest returns the SHA-256, in hex, of the salt and the data.
func (c Content) Digest() string {
	b := append(make([]byte, 0, 1024), domainContent...)
	b = binary.BigEndian.AppendUint64(b, uint64(len(c.Salt)))
	return hexSum(append(append(b, c.Salt...), c.Data...))
}

func hexSum(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

func isDigest(s string) bool {
	return len(s) == 2*sha256.Size && strings.Trim(s, "0123456789abcdef") == ""
}

// appendCanonical writes the RFC 8785 form directly, because every record is
// hashed on every check. A property test holds it equal to a general writer.
func (r Record) appendCanonical(b []byte) []byte {
	b = appendString(append(b, `{"content":`...), r.Content)
	b = appendString(append(b, `,"kind":`...), r.Kind)
	if len(r.Labels) > 0 {
		names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(r.Labels))
		slices.SortFunc(names, compareUTF16)
		b = append(b, `,"labels":{`...)
		for _, name := range names {
			b = append(appendString(b, name), ':')
			b = append(appendString(b, r.Labels[name]), ',')
		}
		b[len(b)-1] = '}'
	}
	if r.Prev != "" {
		b = appendString(append(b, `,"prev":`...), r.Prev)
	}
	b = appendString(append(b, `,"run":`...), r.Run)
	b = strconv.AppendInt(append(b, `,"seq":`...), r.Seq, 10)
	b = appendString(append(b, `,"time":`...), r.Time)
	return append(b, '}')
}

func appendString(b []byte, s string) []byte {
	// The only error is invalid UTF-8, which checkFields refuses.
	b, _ = jsontext.AppendQuote(b, s)
	return b
}

func compareUTF16(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}
