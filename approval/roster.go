package approval

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const maxRoster = 4 << 20

// Roster says who may start runs and decide, in which roles and with which SSH
// keys. It never changes once read. Its file is YAML:
//
//	alice@example.com: {roles: [finance], keys: ["ssh-ed25519 AAAA…"]}
//	billing:           {decides: false, keys: ["ssh-ed25519 AAAA…"]}
//	audit@example.com: {decides: false, reads: all}
type Roster struct {
	members map[string]Member // by folded name
	// firstEnd is the earliest Until.
	firstEnd time.Time
}

// Member is one name on a roster.
type Member struct {
	Name string
	// Person lists, one a line, every name that shares a key with this one,
	// directly or through others. Together they count once toward a quorum.
	Person string
	Roles  []string
	// Keys is empty for someone who only signs in through OpenID Connect.
	Keys []ssh.PublicKey
	// StartsOnly is "decides: false": the name may start runs, and decide nothing.
	StartsOnly bool
	// ReadsAll is "reads: all": the inbox shows them every run's personal data.
	ReadsAll bool
	// Until, if set, is the moment from which the name counts for nothing new: see [Roster.At].
	Until time.Time
}

// Is reports whether name is one of the member's, or of anyone who shares a key with them.
func (m Member) Is(name string) bool {
	return Vote{Decision: Decision{By: m.Name}, Person: m.Person}.knownAs(name)
}

// LoadRoster reads a roster file of at most 4 MiB.
func LoadRoster(path string) (*Roster, error) {
	data, err := textfile.Read(path, maxRoster)
	if err != nil {
		return nil, fmt.Errorf("cannot read the roster: %w", err)
	}
	return ParseRoster(path, data)
}

// Lookup finds a name, compared as by SameName. A nil Roster holds nobody.
func (r *Roster) Lookup(name string) (Member, bool) {
	if r == nil {
		return Member{}, false
	}
	m, ok := r.members[fold(name)]
	m.Roles, m.Keys = slices.Clone(m.Roles), slices.Clone(m.Keys)
	return m, ok
}

// At returns the roster without those whose time had ended by then.
func (r *Roster) At(now time.Time) *Roster {
	if r == nil || r.firstEnd.IsZero() || now.Before(r.firstEnd) {
		return r
	}
	members := maps.Clone(r.members)
	maps.DeleteFunc(members, func(_ string, m Member) bool { return !m.Until.IsZero() && !now.Before(m.Until) })
	return &Roster{members, r.firstEnd}
}

// People counts those who decide and hold a role, or any if role is empty. Names that share a key count once.
func (r *Roster) People(role string) int {
	if r == nil {
		return 0
	}
	people := map[string]bool{}
	for _, m := range r.members {
		if !m.StartsOnly && (role == "" || holds(m.Roles, role)) {
			people[m.Person] = true
		}
	}
	return len(people)
}

// identifyPeople sets each member's Person by following shared keys.
func (r *Roster) identifyPeople() {
	holders := map[string][]string{}
	for name, m := range r.members {
		for _, key := range m.Keys {
			id := string(key.Marshal())
			holders[id] = append(holders[id], name)
		}
	}
	for first := range r.members {
		if r.members[first].Person != "" {
			continue
		}
		found := map[string]bool{first: true}
		for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
			for _, key := range r.members[queue[0]].Keys {
				for _, name := range holders[string(key.Marshal())] {
					if !found[name] {
						found[name] = true
						queue = append(queue, name)
					}
				}
			}
		}
		person := strings.Join(slices.Sorted(maps.Keys(found)), nameSeparator)
		for name := range found {
			m := r.members[name]
			m.Person = person
			r.members[name] = m
		}
	}
}
