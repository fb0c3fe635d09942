package store

import (
	"context"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect"
)

// A layer is a change to a set that has not yet settled into its base, which is the record's
// own ids and segments. It first removes keys from what lies below it, and then adds keys.
type layer struct {
	// Name identifies the layer. No two layers have the same.
	Name    string    `json:"name"`
	Removed []segment `json:"removed,omitempty"`
	Added   []segment `json:"added,omitempty"`
}

// segmentsOf returns all the files of some layers.
func segmentsOf(layers []layer) (all []segment) {
	for _, l := range layers {
		all = append(all, l.Removed...)
		all = append(all, l.Added...)
	}
	return all
}

// weightOf returns the bytes that the layers' keys take on the disk, and their ids in memory.
func weightOf(layers ...layer) (weight int64) {
	for _, s := range segmentsOf(layers) {
		weight += s.Size + ids.Size*s.Keys
	}
	return weight
}

// removals has each key that some layers remove, with the position of the last one that does.
type removals map[string]int

func (s *Store) removalsIn(layers []layer) (removals, error) {
	found := removals{}
	for position, l := range layers {
		for key, err := range s.keysOf(l.Removed) {
			if err != nil {
				return nil, err
			}
			found[string(key)] = position
		}
	}
	return found, nil
}

// undoes reports whether a key that the layer at a position adds is removed by a later one.
func (r removals) undoes(key []byte, position int) bool { return r[string(key)] > position }

// layerIDs are the ids that a layer puts in and takes out. None is among both.
type layerIDs struct{ added, removed *intersect.Set }

// hashLayer reads a layer's keys. Its ids are not stored, which saves a small change two files.
func (s *Store) hashLayer(ctx context.Context, l layer) (layerIDs, error) {
	added, err := s.buildSet(ctx, l.Added)
	if err != nil {
		return layerIDs{}, err
	}
	removed, err := s.buildSet(ctx, l.Removed)
	if err != nil {
		return layerIDs{}, err
	}
	if removed.Len() > 0 {
		removed, err = removed.Change(removed, added)
	}
	return layerIDs{added: added, removed: removed}, err
}

// loadLayers returns the ids of some layers, and leaves just those in a mapping for the next call.
func (s *Store) loadLayers(m *mapping, layers []layer) ([]layerIDs, error) {
	var loaded []layerIDs
	byName := map[string]layerIDs{}
	for _, l := range layers {
		found, known := m.layers[l.Name]
		if !known {
			var err error
			if found, err = s.hashLayer(context.Background(), l); err != nil {
				return nil, err
			}
		}
		loaded = append(loaded, found)
		byName[l.Name] = found
	}
	if len(layers) > 0 {
		m.layers = byName
	}
	return loaded, nil
}

// A stack is the ids of a version: those of its base, and of its layers from the oldest on.
type stack struct {
	base   *intersect.Set
	layers []layerIDs
	// intact fails if the base's file is no longer as it was checked.
	intact func() error
}

// indexes appends a number for each key to dst, which is negative if the version lacks the key.
func (s stack) indexes(dst []int, keys ...[]byte) []int {
	dst = s.base.Indexes(dst, keys...)
	results := dst[len(dst)-len(keys):]
	var inLayer []int
	override := func(changed *intersect.Set, result int) {
		if changed.Len() == 0 {
			return
		}
		inLayer = changed.Indexes(inLayer[:0], keys...)
		for i, index := range inLayer {
			if index >= 0 {
				results[i] = result
			}
		}
	}
	for _, l := range s.layers {
		override(l.removed, -1)
		override(l.added, 0)
	}
	return dst
}

// with returns the stack with one more layer on top.
func (s stack) with(top layerIDs) stack {
	s.layers = append(slices.Clip(s.layers), top)
	return s
}

// merge returns the ids of a stack that has layers as one set, on the heap. It combines
// the layers first, so that it copies the base only once.
func (s stack) merge() (_ *intersect.Set, err error) {
	all := s.layers[0]
	for _, l := range s.layers[1:] {
		if all.added, err = all.added.Change(l.added, l.removed); err != nil {
			return nil, err
		}
		if all.removed, err = all.removed.Change(l.removed, l.added); err != nil {
			return nil, err
		}
	}
	merged, err := s.base.Change(all.added, all.removed)
	if err != nil {
		return nil, err
	}
	return merged, s.intact()
}
