package approval

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

const rosterExample = `alice@example.com: {roles: [finance], keys: ["ssh-ed25519 AAAA…"]}`

// ParseRoster reads a roster from the contents of a file. Errors start with name,
// line and column, and never repeat a key.
func ParseRoster(name string, data []byte) (*Roster, error) {
	if len(data) > maxRoster {
		return nil, fmt.Errorf("%s: the roster is larger than the limit of %d bytes", name, maxRoster)
	}
	file := rosterFile(name)
	root, faults := yamljson.Parse(name, data)
	switch {
	case len(faults) > 0 && faults[0].Message != yamljson.Empty:
		return nil, file.errorf(faults[0].Position, "%s", faults[0].Message)
	case root == nil || root.Kind == yamljson.Object && len(root.Fields) == 0:
		return nil, file.errorf(yamljson.Position{Line: 1, Column: 1}, "the roster names nobody; add a line such as %s", rosterExample)
	case root.Kind != yamljson.Object:
		return nil, file.errorf(root.Position, "a roster maps names to their roles and keys, as in %s", rosterExample)
	}
	roster := &Roster{members: map[string]Member{}}
	for _, entry := range root.Fields {
		if err := escape.CheckName(entry.Key); err != nil {
			return nil, file.errorf(entry.Position, "the name %v", err)
		}
		m := Member{Name: strings.TrimSpace(entry.Key)}
		if other, ok := roster.Lookup(m.Name); ok {
			return nil, file.errorf(entry.Position, "%s is already listed, as %s; names ignore case, so join the two entries", m.Name, other.Name)
		}
		if err := file.member(entry.Value, &m); err != nil {
			return nil, err
		}
		if roster.members[fold(m.Name)] = m; !m.Until.IsZero() && (roster.firstEnd.IsZero() || m.Until.Before(roster.firstEnd)) {
			roster.firstEnd = m.Until
		}
	}
	roster.identifyPeople()
	return roster, nil
}

// rosterFile is the name that errors start with.
type rosterFile string

func (f rosterFile) errorf(at yamljson.Position, format string, args ...any) error {
	return fmt.Errorf("%s:%d:%d: %s", f, at.Line, at.Column, escape.Line(fmt.Sprintf(format, args...)))
}

func (f rosterFile) member(n *yamljson.Node, m *Member) error {
	if n.Kind != yamljson.Object && n.Kind != yamljson.Null {
		return f.errorf(n.Position, "%s needs roles and keys, as in %s", m.Name, rosterExample)
	}
	for _, field := range n.Fields {
		var err error
		switch v := field.Value; field.Key {
		case "roles":
			err = f.list(field, m.Name, m.addRole)
		case "keys":
			err = f.list(field, m.Name, m.addKey)
		case "decides":
			if m.StartsOnly = string(v.JSON()) == "false"; v.Kind != yamljson.Boolean {
				err = f.errorf(v.Position, "decides must be true or false for %s", m.Name)
			}
		case "reads":
			if m.ReadsAll = v.Text == "all"; !m.ReadsAll {
				err = f.errorf(v.Position, `reads must be "all" for %s; leave it out for only their own runs and requests`, m.Name)
			}
		case "until":
			if day, notDay := time.Parse(time.DateOnly, v.Text); notDay == nil {
				m.Until = day.AddDate(0, 0, 1)
			} else if m.Until, err = time.Parse(time.RFC3339, v.Text); err != nil {
				err = f.errorf(v.Position, "until must be a date such as 2027-03-31, or a time such as 2027-03-31T17:00:00+01:00, for %s", m.Name)
			}
		default:
			err = f.errorf(field.Position, `unknown key %.20q for %s; use "roles", "keys", "decides", "reads" or "until"`, field.Key, m.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f rosterFile) list(field yamljson.Field, name string, add func(string) error) error {
	list := field.Value
	if list.Kind != yamljson.Array && list.Kind != yamljson.Null {
		return f.errorf(list.Position, "the %s of %s must be a list; put them in [brackets]", field.Key, name)
	}
	for _, item := range list.Items {
		if err := add(strings.TrimSpace(item.Text)); err != nil {
			return f.errorf(item.Position, "%s: %v", name, err)
		}
	}
	return nil
}

func (m *Member) addRole(role string) error {
	if err := escape.CheckName(role); err != nil {
		return fmt.Errorf("the role %w", err)
	}
	m.Roles = append(m.Roles, role)
	return nil
}

const minRSABits = 2048

func (m *Member) addKey(line string) error {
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
