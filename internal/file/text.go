package file

import (
	"bytes"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// neverText matches the media types whose bytes are not text, however they read.
var neverText = regexp.MustCompile(`^((image|audio|video|font)/[^+]*|application/(pdf|zip|gzip))$`)

// Text decodes data by its byte order mark, or else by the charset of mediaType, or else
// as UTF-8. It reports false for bytes that are not text, which must then stay as they are.
func Text(data []byte, mediaType string) (string, bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(charset(mediaType, data).NewDecoder()), data)
	// A PDF can be all ASCII, and UTF-16 that nothing declares is valid UTF-8 with NULs, which no detector would read.
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(data, []byte("%PDF-")) ||
		len(data) > 0 && neverText.MatchString(essence(mediaType)) {
		return "", false
	}
	return string(text), true
}

// charset leaves UTF-8 as it is, since that decoder would replace the bytes that show data to be binary.
func charset(mediaType string, data []byte) encoding.Encoding {
	_, params, _ := mime.ParseMediaType(mediaType)
	// Unmarked UTF-16 comes in both byte orders. The wrong one gives text that no detector reads, with every value still in it.
	if strings.EqualFold(params["charset"], "utf-16") && len(data) > 0 && data[0] == 0 {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if e, err := htmlindex.Get(params["charset"]); err == nil && e != unicode.UTF8 && e != encoding.Replacement {
		return e
	}
	return encoding.Nop
}
