package launch

import (
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

// checkGraphs reports the faults of the roster and of every graph, and writes nothing.
func checkGraphs(c *catalog.Catalog, graphs []catalog.Origin) error {
	if _, err := c.Roster(); err != nil {
		return exit.Usage(err)
	}
	var errs []error
	files := map[string]string{}
	for _, origin := range graphs {
		g, err := c.Load(origin)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if other, taken := files[g.Name]; taken {
			errs = append(errs, fmt.Errorf("%s and %s are both named %s; give each graph its own name", other, origin.File, g.Name))
		}
		files[g.Name] = origin.File
	}
	return exit.Usage(errors.Join(errs...))
}

// addGraphs serves graphs that have been checked, and returns the names to start them by.
func addGraphs(c *catalog.Catalog, graphs []catalog.Origin) ([]string, error) {
	sources := make([]string, len(graphs))
	for i, origin := range graphs {
		g, err := c.AddFile(origin)
		if err != nil {
			return nil, exit.Usage(err)
		}
		sources[i] = g.Source
	}
	return sources, nil
}
