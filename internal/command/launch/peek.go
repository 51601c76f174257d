package launch

import (
	"path/filepath"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/service/home"
)

// Peek returns the live host of an embedded home, if it has one. It starts nothing.
func Peek(s home.Settings) (home.Host, bool) { return home.PeekHost(filepath.Join(s.Home, hostDir)) }

// Remembered loads a graph that an embedded home was given earlier, without checking its bindings.
func Remembered(s home.Settings, name string) (*catalog.Graph, error) {
	c := newCatalog(s)
	c.Unbound = true
	return c.Graph(name)
}

// Servable reports what this process would lack to serve a graph that an embedded home was given earlier.
func Servable(s home.Settings, source string) error {
	_, err := newCatalog(s).Graph(source)
	return err
}

// Roster returns the roster that is set, else the one that an embedded home remembers, else nil.
func Roster(s home.Settings) (*approval.Roster, error) { return newCatalog(s).Roster() }

func newCatalog(s home.Settings) *catalog.Catalog {
	return &catalog.Catalog{Approvers: s.Approvers, Memory: catalog.MemoryOf(s.Home)}
}
