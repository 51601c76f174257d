package file

import (
	"bytes"
	"errors"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// neverText matches the media types whose bytes are not text, however they read.
var neverText = regexp.MustCompile(`^((image|audio|video|font)/[^+]*|application/(pdf|zip|gzip))$`)

// alwaysText matches those whose bytes are, even if they are not UTF-8.
var alwaysText = regexp.MustCompile(`^text/|[/+](json|xml)$`)

// Text decodes data by its byte order mark, or else by the charset of mediaType, or else
// as UTF-8. It reports false for bytes that are not text, which must then stay as they are.
func Text(data []byte, mediaType string) (string, bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(charset(mediaType, data).NewDecoder()), data)
	// A PDF can be all ASCII, and UTF-16 that nothing declares is valid UTF-8 with NULs, which no detector would read.
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(data, []byte("%PDF-")) ||
		len(data) > 0 && Binary(mediaType) {
		return "", false
	}
	return string(text), true
}

// charset leaves UTF-8 as it is, since that decoder would replace the bytes that show data to be binary.
func charset(mediaType string, data []byte) encoding.Encoding {
	name := CharsetOf(mediaType, data)
	// Unmarked UTF-16 comes in both byte orders. The wrong one gives text that no detector reads, with every value still in it.
	if strings.EqualFold(name, "utf-16") && len(data) > 0 && data[0] == 0 {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if e, err := htmlindex.Get(name); err == nil && e != unicode.UTF8 && e != encoding.Replacement {
		return e
	}
	if !utf8.Valid(data) && alwaysText.MatchString(essence(mediaType)) {
		return charmap.Windows1252 // the web's default, and Excel's
	}
	return encoding.Nop
}

// Encoding finds the charset in which a request is to be written. It is nil for UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	// IANA's names come first: to a browser ISO-8859-1 means Windows-1252, which has letters that a server would misread.
	e, _ := ianaindex.IANA.Encoding(name)
	if e == nil {
		e, _ = htmlindex.Get(name)
	}
	switch {
	case name == "" || e == unicode.UTF8:
		return nil, nil
	case e == nil || e == encoding.Replacement:
		return nil, errors.New("the charset in Content-Type is not known: use one such as utf-8 or iso-8859-1")
	}
	return e, nil
}

var xmlDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*\bencoding=["']([\w.:-]+)`)

// CharsetOf names the charset that a media type gives, or else the XML declaration that opens data.
func CharsetOf(mediaType string, data []byte) string {
	_, params, _ := mime.ParseMediaType(mediaType)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if m := xmlDeclaration.FindSubmatch(data); m != nil && params["charset"] == "" && !bytes.Contains(m[1], []byte("16")) {
		return string(m[1])
	}
	return params["charset"]
}

// Binary reports whether a media type is that of a picture, a PDF or the like, which is never text.
func Binary(mediaType string) bool { return neverText.MatchString(essence(mediaType)) }
