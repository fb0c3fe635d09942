package cluster

import (
	"maps"
	"slices"
)

// Changes gathers the names of the entries of one kind that change. So whoever follows very
// many entries does work only for those that have changed.
type Changes struct {
	mirror *mirror
	// The mirror's mutex guards names.
	names map[string]bool
}

// Follow begins to gather changes. At first every entry of the kind counts as changed.
func (c *Cluster) Follow(kind string) *Changes {
	m := &c.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	changes := &Changes{mirror: m, names: map[string]bool{}}
	for name := range m.entries[kind] {
		changes.names[name] = true
	}
	m.followers[kind] = append(m.followers[kind], changes)
	return changes
}

// Take returns the names of the entries that have been written or removed since the last call, sorted.
func (c *Changes) Take() []string {
	c.mirror.mu.Lock()
	names := c.names
	c.names = map[string]bool{}
	c.mirror.mu.Unlock()
	return slices.Sorted(maps.Keys(names))
}
