package catalog

import (
	"sync"
	"time"

	"github.com/paraph-go/paraph/approval"
)

type rosterCache struct {
	mu     sync.Mutex
	stamp  stamp
	roster *approval.Roster
}

// RosterFile is the roster's file: the one that is set, else the one remembered,
// so that a shell which lacks the setting does not lift the roster.
func (c *Catalog) RosterFile() (string, error) {
	if c.Approvers != "" || c.Memory == nil {
		return c.Approvers, nil
	}
	return c.Memory.roster()
}

// RosterIn is RosterFile for a worker that serves a home without hosting it, and has no other use for its Memory.
func RosterIn(home, set string) (string, error) {
	return (&Catalog{Approvers: set, Memory: MemoryOf(home)}).RosterFile()
}

// Roster returns the roster as it is now, or nil if there is none.
func (c *Catalog) Roster() (*approval.Roster, error) {
	path, err := c.RosterFile()
	if path == "" || err != nil {
		return nil, err
	}
	r := &c.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stamp.path != path || !fresh([]stamp{r.stamp}) {
		stamp := stampOf(path)
		roster, err := approval.LoadRoster(path)
		if err != nil {
			return nil, err
		}
		r.stamp, r.roster = stamp, roster
	}
	return r.roster.At(time.Now()), nil
}
