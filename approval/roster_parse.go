package approval

import (
	"bytes"
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/term"
	"github.com/paraph-go/paraph/internal/textfile"
)

const rosterExample = `alice@example.com: {roles: [finance], keys: ["ssh-ed25519 AAAA…"]}`

// ParseRoster reads a roster from the contents of a file. Errors start with name,
// line and column, and never repeat a key.
func ParseRoster(name string, data []byte) (*Roster, error) {
	if len(data) > maxRoster {
		return nil, fmt.Errorf("%s: the roster is larger than the limit of %d bytes", name, maxRoster)
	}
	data, err := textfile.Decode(data)
	if err != nil || !utf8.Valid(data) {
		return nil, fmt.Errorf("%s: the roster is not text; save it as UTF-8", name)
	}
	p := rosterParser{file: name, anchors: map[string]ast.Node{}}
	// The parser miscounts lines that end in CRLF.
	file, err := parser.ParseBytes(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), 0)
	if err != nil {
		// The parser's own text quotes the file, where a private key may have been pasted.
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			return nil, p.errorf(syntax.GetToken(), "%s", syntax.GetMessage())
		}
		return nil, fmt.Errorf("%s: the roster is not valid YAML", name)
	}
	roster := &Roster{members: map[string]Member{}}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if len(roster.members) > 0 {
			return nil, p.errorf(doc.Body.GetToken(), `a roster is one YAML document; remove the "---" above`)
		}
		if err := p.people(doc.Body, roster); err != nil {
			return nil, err
		}
	}
	if len(roster.members) == 0 {
		return nil, p.errorf(nil, "the roster names nobody; add a line such as %s", rosterExample)
	}
	roster.identifyPeople()
	return roster, nil
}

type rosterParser struct {
	file    string
	anchors map[string]ast.Node
}

func (p rosterParser) errorf(at *token.Token, format string, args ...any) error {
	line, column := 1, 1
	if at != nil && at.Position != nil {
		line, column = at.Position.Line, at.Position.Column
	}
	return fmt.Errorf("%s:%d:%d: %s", p.file, line, column, term.Line(fmt.Sprintf(format, args...)))
}

// resolve follows anchors and aliases. An unknown alias stays, and fits no shape.
func (p rosterParser) resolve(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		p.anchors[n.Name.GetToken().Value] = n.Value
		return n.Value
	case *ast.AliasNode:
		if target, ok := p.anchors[n.Value.GetToken().Value]; ok {
			return target
		}
	}
	return n
}

// text returns a scalar as it was written, and "" for anything else.
func (p rosterParser) text(n ast.Node) string {
	switch n := p.resolve(n).(type) {
	case *ast.StringNode:
		return n.Value
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.MergeKeyNode:
		return n.GetToken().Value
	}
	return ""
}

func (p rosterParser) people(n ast.Node, roster *Roster) error {
	mapping, ok := n.(*ast.MappingNode)
	if !ok {
		return p.errorf(n.GetToken(), "a roster maps names to their roles and keys, as in %s", rosterExample)
	}
	for _, entry := range mapping.Values {
		at, name := entry.Key.GetToken(), p.text(entry.Key)
		if err := term.CheckName(name); err != nil {
			return p.errorf(at, "the name %v", err)
		}
		m := Member{Name: strings.TrimSpace(name)}
		if other, ok := roster.Lookup(name); ok {
			return p.errorf(at, "%s is already listed, as %s; names ignore case, so join the two entries", m.Name, other.Name)
		}
		if err := p.member(p.resolve(entry.Value), &m); err != nil {
			return err
		}
		roster.members[fold(name)] = m
	}
	return nil
}

func (p rosterParser) member(n ast.Node, m *Member) error {
	if n.Type() == ast.NullType {
		return nil
	}
	mapping, ok := n.(*ast.MappingNode)
	if !ok {
		return p.errorf(n.GetToken(), "%s needs roles and keys, as in %s", m.Name, rosterExample)
	}
	for _, entry := range mapping.Values {
		field := p.text(entry.Key)
		add, ok := map[string]func(string) error{"roles": m.addRole, "keys": m.addKey}[field]
		if !ok {
			return p.errorf(entry.Key.GetToken(), `unknown key %.20q for %s; use "roles" or "keys"`, field, m.Name)
		}
		switch list := p.resolve(entry.Value).(type) {
		case *ast.NullNode:
		case *ast.SequenceNode:
			for _, item := range list.Values {
				if err := add(p.text(item)); err != nil {
					return p.errorf(item.GetToken(), "%s: %v", m.Name, err)
				}
			}
		default:
			return p.errorf(list.GetToken(), "the %s of %s must be a list; put them in [brackets]", field, m.Name)
		}
	}
	return nil
}

func (m *Member) addRole(role string) error {
	if err := term.CheckName(role); err != nil {
		return fmt.Errorf("the role %w", err)
	}
	m.Roles = append(m.Roles, strings.TrimSpace(role))
	return nil
}

const minRSABits = 2048

func (m *Member) addKey(line string) error {
	line = strings.TrimSpace(line)
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case strings.Contains(line, "PRIVATE KEY"):
		return errors.New("this is a private key; list the line in its .pub file instead")
	case err != nil:
		return errors.New(`this is not an SSH public key; paste the line in a .pub file, such as "ssh-ed25519 AAAA…"`)
	case strings.ContainsAny(line, "\r\n"):
		return errors.New("this item has several lines; give each key an item of its own")
	case len(options) > 0:
		return errors.New("options before a key would not be enforced; remove them")
	}
	switch key.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256:
	case ssh.KeyAlgoRSA:
		if key.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey).N.BitLen() < minRSABits {
			return fmt.Errorf("an RSA key needs at least %d bits; make a new key with ssh-keygen -t ed25519", minRSABits)
		}
	default:
		return fmt.Errorf("the key type %s is not supported; use a plain Ed25519, ECDSA, RSA or FIDO key", key.Type())
	}
	m.Keys = append(m.Keys, key)
	return nil
}
