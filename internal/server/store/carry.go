package store

import (
	"bytes"
	"context"
)

// carryOver returns segments of the keys that some layers add, less those that a later one of
// them removes.
func (d *draft) carryOver(ctx context.Context, layers []layer) ([]segment, error) {
	removed, err := d.store.removalsIn(layers)
	if err != nil {
		return nil, err
	}
	w := &segmentWriter{draft: d}
	for position, l := range layers {
		if err := w.carryOver(ctx, l.Added, removed, position); err != nil {
			return nil, err
		}
	}
	return w.finish()
}

// carryOver takes on segments of the layer at a position, less the keys that are removed later.
// It rewrites only the segments that lose a key, and small ones.
func (w *segmentWriter) carryOver(ctx context.Context, segments []segment, removed removals, position int) error {
	var contents []byte
	for _, s := range segments {
		var err error
		small := s.Size < smallSegmentMax
		if small || len(removed) > 0 {
			if contents, err = w.draft.store.readSegment(s, contents); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if small || removed.mayHit(contents) {
			err = w.copy(contents, removed, position)
		} else {
			err = w.keep(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copy adds the keys of a segment's contents, less those that are removed later.
func (w *segmentWriter) copy(contents []byte, removed removals, position int) error {
	for key := range keysIn(contents) {
		if removed.undoes(key, position) {
			continue
		}
		if err := w.add(key); err != nil {
			return err
		}
	}
	return nil
}

// searchKeysMax is up to how many keys it is faster to search a segment's bytes for each than
// to visit all of the segment's own keys.
const searchKeysMax = 8

// mayHit reports whether a segment's contents have one of the keys. It may wrongly say that
// they do, which only costs a copy.
func (r removals) mayHit(contents []byte) bool {
	if len(r) <= searchKeysMax {
		for key := range r {
			if bytes.Contains(contents, appendKey(nil, []byte(key))) {
				return true
			}
		}
		return false
	}
	for key := range keysIn(contents) {
		if _, found := r[string(key)]; found {
			return true
		}
	}
	return false
}
