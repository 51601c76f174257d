package yamljson

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// Aliases may grow a document by this factor, and by this many bytes more.
	expansionFactor = 4
	expansionSlack  = 1 << 20

	quoteTemplate = `a value that starts with {{ needs quotes, as in "{{ name }}"`
	quoteBang     = `YAML reads a leading ! as a tag; put the value in quotes`
)

var (
	plainNumber = regexp.MustCompile(`^-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?$`)
	bareTag     = regexp.MustCompile(`!\s`)
)

func parseYAML(text string) (*Node, []Fault) {
	documents, err := decodeYAML(text)
	switch {
	case err != nil:
		return nil, []Fault{syntaxFault(text, err)}
	case len(documents) == 0:
		return nil, []Fault{{Position{1, 1}, Empty}}
	case len(documents) > 1:
		return nil, []Fault{{positionOf(documents[1]), "a second YAML document starts here; keep one to a file"}}
	}
	r := yamlReader{limit: expansionFactor*len(text) + expansionSlack, anchors: map[*yaml.Node]*Node{}, bangs: map[Position]bool{}}
	c := newCursor(text)
	for _, match := range bareTag.FindAllStringIndex(text, -1) {
		r.bangs[c.at(match[0])] = true
	}
	root := r.read(documents[0], 0)
	if r.gaveUp {
		return nil, r.faults
	}
	return root, r.faults
}

// decodeYAML returns the documents that are not empty.
func decodeYAML(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(documents) < 2; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := doc.Content[0]; root.Tag != "!!null" || root.Value != "" {
			documents = append(documents, root)
		}
	}
	return documents, nil
}

func positionOf(y *yaml.Node) Position { return Position{y.Line, y.Column} }

type yamlReader struct {
	limit int
	// anchors holds nil for an anchor that is still being read.
	anchors map[*yaml.Node]*Node
	// bangs marks each lone "!". The parser drops one in silence, which would turn `! done` into `done`.
	bangs  map[Position]bool
	faults []Fault
	gaveUp bool
}

func (r *yamlReader) refuse(at Position, message string) *Node {
	r.faults = append(r.faults, Fault{at, message})
	return &Node{Position: at}
}

func (r *yamlReader) giveUp(f Fault) *Node {
	if !r.gaveUp {
		r.faults, r.gaveUp = append(r.faults, f), true
	}
	return &Node{Position: f.Position}
}

func (r *yamlReader) read(y *yaml.Node, depth int) *Node {
	at := positionOf(y)
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if n, seen := r.anchors[y]; n != nil {
		return n
	} else if seen {
		return r.refuse(at, "this alias is inside its own anchor")
	}
	if r.gaveUp || depth > maxDepth {
		return r.giveUp(tooDeep(at))
	}
	if y.Anchor != "" {
		r.anchors[y] = nil
	}
	n := r.convert(y, depth)
	if n.size > r.limit {
		n = r.giveUp(Fault{at, "aliases expand to far more than the file holds; use fewer of them"})
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

func (r *yamlReader) convert(y *yaml.Node, depth int) *Node {
	n := &Node{Position: positionOf(y), size: 1}
	tagged := y.Style&yaml.TaggedStyle != 0
	switch y.Tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
	default:
		if tagged {
			return r.refuse(n.Position, quoteBang)
		}
	}
	switch {
	case r.bangs[n.Position]:
		return r.refuse(n.Position, quoteBang)
	case y.Kind == yaml.MappingNode:
		return r.object(n, y.Content, depth)
	case y.Kind == yaml.SequenceNode:
		n.Kind = Array
		for _, element := range y.Content {
			item := r.read(element, depth+1)
			n.Items, n.size = append(n.Items, item), min(n.size+item.size, r.limit+1)
		}
	default:
		n.Kind, n.Text, n.size = String, y.Value, 1+len(y.Value)
		if y.Style == 0 || tagged && y.Tag != "!!str" {
			n.Kind = plainKind(y.Value)
		}
	}
	return n
}

func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Boolean
	}
	if plainNumber.MatchString(text) {
		return Number
	}
	return String
}

func (r *yamlReader) object(n *Node, content []*yaml.Node, depth int) *Node {
	n.Kind = Object
	keys := keySet{}
	var merged []*Node
	for i := 0; i < len(content); i += 2 {
		key := content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch key.Kind {
		case yaml.MappingNode:
			return r.refuse(n.Position, quoteTemplate)
		case yaml.SequenceNode:
			return r.refuse(positionOf(content[i]), "a key must be text; put it in quotes")
		}
		f := Field{Position: positionOf(content[i]), Key: key.Value, Value: r.read(content[i+1], depth+1)}
		n.size = min(n.size+len(f.Key)+f.Value.size, r.limit+1)
		if key.Tag == "!!merge" {
			merged = append(merged, r.mergeSources(f)...)
		} else {
			r.faults = append(r.faults, keys.add(n, f)...)
		}
	}
	if n.size > r.limit {
		return n
	}
	// The object's own keys win, then those of the earlier source.
	for _, source := range merged {
		for _, f := range source.Fields {
			keys.add(n, f)
		}
	}
	return n
}

func (r *yamlReader) mergeSources(f Field) []*Node {
	sources := []*Node{f.Value}
	if f.Value.Kind == Array {
		sources = f.Value.Items
	}
	for _, source := range sources {
		if source.Kind != Object && source.Kind != Invalid {
			r.refuse(f.Position, "<< merges a mapping, or a list of mappings")
			return nil
		}
	}
	return sources
}
