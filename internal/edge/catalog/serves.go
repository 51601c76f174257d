package catalog

// Serves returns nil if name is the name of a graph that can run: not its source, and not its file.
func (c *Catalog) Serves(name string) error {
	g, err := c.Graph(name)
	if err == nil && g.Name != name {
		return ErrUnknownGraph
	}
	return err
}
