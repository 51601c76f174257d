package yamljson

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// quotedCharacter is the part of encoding/json's messages that repeats the input.
var quotedCharacter = regexp.MustCompile(`^invalid character '.+?' `)

func parseJSON(text string) (*Node, []Fault) {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		offset := max(int(syntax.Offset)-1, 0)
		return nil, []Fault{{newCursor(text).at(offset), "not valid JSON: " + jsonCause(text[:offset], text[offset:], syntax)}}
	}
	r := jsonReader{decoder: json.NewDecoder(strings.NewReader(text)), cursor: newCursor(text)}
	r.decoder.UseNumber()
	root := r.read(0)
	return root, r.faults
}

// jsonCause names the usual slips, given the text on each side of a syntax error.
func jsonCause(before, from string, err error) string {
	switch {
	case !quotedCharacter.MatchString(err.Error()):
	case strings.HasPrefix(from, "```"):
		return removeFence
	case from[0] == '/' || from[0] == '#':
		return "JSON has no comments; remove this one, or use YAML"
	case (from[0] == '}' || from[0] == ']') && strings.HasSuffix(strings.TrimSpace(before), ","):
		return "remove the comma before this bracket"
	case strings.HasPrefix(from, "NaN") || strings.HasPrefix(from, "Infinity"):
		return "JSON has no NaN or Infinity; use null or a number"
	}
	return quotedCharacter.ReplaceAllString(err.Error(), "unexpected character ")
}

// jsonReader walks text that is known to be valid JSON.
type jsonReader struct {
	decoder *json.Decoder
	cursor  *cursor
	faults  []Fault
}

func (r *jsonReader) next() (json.Token, Position) {
	rest := strings.TrimLeft(r.cursor.text[r.decoder.InputOffset():], " \t\r\n,:")
	token, _ := r.decoder.Token() // the text is valid
	return token, r.cursor.at(len(r.cursor.text) - len(rest))
}

// read returns nil once it has given up.
func (r *jsonReader) read(depth int) *Node {
	token, at := r.next()
	switch t := token.(type) {
	case string:
		return &Node{Position: at, Kind: String, Text: t}
	case json.Number:
		return &Node{Position: at, Kind: Number, Text: string(t)}
	case bool:
		return &Node{Position: at, Kind: Boolean, Text: strconv.FormatBool(t)}
	case nil:
		return &Node{Position: at, Kind: Null}
	}
	if depth == maxDepth {
		r.faults = append(r.faults, tooDeep(at))
		return nil
	}
	n, keys := &Node{Position: at, Kind: Array}, keySet{}
	if token == json.Delim('{') {
		n.Kind = Object
	}
	for r.decoder.More() {
		var f Field
		if n.Kind == Object {
			token, f.Position = r.next()
			f.Key, _ = token.(string)
		}
		if f.Value = r.read(depth + 1); f.Value == nil {
			return nil
		}
		if n.Kind == Array {
			n.Items = append(n.Items, f.Value)
		} else {
			r.faults = append(r.faults, keys.add(n, f)...)
		}
	}
	r.next() // the closing bracket
	return n
}
