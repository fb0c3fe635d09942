package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

// Patch adds keys to a set and removes others; no key may be among both. It
// hashes only those keys: the ids are merged, and the segments that it leaves
// alone are shared with the version before. A patch that changes nothing makes
// no new version.
func (s *Store) Patch(ctx context.Context, name string, add Feed, remove [][]byte, condition Condition) (Info, error) {
	d, err := s.begin(name)
	if err != nil {
		return Info{}, err
	}
	defer d.end()
	staged, err := d.stage(add)
	if err != nil {
		return Info{}, err
	}
	var info Info
	err = d.attempt(ctx, existing(condition), func() error {
		return d.current.Use(func(old *intersect.Set, intact func() error) (err error) {
			info, err = d.patch(ctx, old, intact, staged, remove)
			return err
		})
	})
	return info, err
}

func (d *draft) patch(ctx context.Context, old *intersect.Set, intact func() error, staged []segment, remove [][]byte) (Info, error) {
	s := d.store
	weight := min(int64(old.Len())+2*countKeys(staged), s.keysMax)
	if err := s.heap.Acquire(ctx, weight); err != nil {
		return Info{}, err
	}
	defer s.heap.Release(weight)

	added, err := s.setOf(ctx, staged)
	if err != nil {
		return Info{}, err
	}
	removed, err := intersect.NewSet(slices.Values(remove))
	if err != nil {
		return Info{}, err
	}
	set, err := old.Change(added, removed)
	if err != nil {
		return Info{}, err
	}
	gone := map[string]bool{}
	for i, index := range old.Indexes(nil, remove...) {
		if index >= 0 {
			gone[string(remove[i])] = true
		}
	}
	switch {
	case len(gone) == 0 && set.Len() == old.Len():
		return d.current.Info, nil
	case int64(set.Len()) > s.keysMax && set.Len() > old.Len():
		return Info{}, ErrTooManyKeys
	}

	w := &segmentWriter{draft: d}
	if err := w.carryOver(ctx, d.current, gone); err != nil {
		return Info{}, err
	}
	if err := w.appendFresh(staged, old, added); err != nil {
		return Info{}, err
	}
	// Fresh checksums would hide any damage for good.
	if err := cmp.Or(s.check(d.current.IDs), intact()); err != nil {
		return Info{}, err
	}
	r, err := d.prepared(d.current.Info, set, w.segments)
	if err != nil {
		return Info{}, err
	}
	err = d.commit(ctx, &r)
	return r.Info, err
}

// carryOver takes on a version's keys, less those that are gone.
func (w *segmentWriter) carryOver(ctx context.Context, v *Version, gone map[string]bool) (err error) {
	var contents []byte
	for i, s := range v.Segments {
		tail := i == len(v.Segments)-1 && s.Size < tailSize
		if tail || len(gone) > 0 {
			contents, err = v.store.readSegment(s, contents)
		}
		switch err = cmp.Or(err, context.Cause(ctx)); {
		case err != nil:
		case tail || holdsAny(contents, gone):
			err = w.copy(contents, gone)
		default:
			err = w.keep(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsAny may err towards true, which only costs a copy.
func holdsAny(contents []byte, keys map[string]bool) bool {
	if len(keys) <= 8 { // searching the bytes is then faster than visiting each key
		for key := range keys {
			if bytes.Contains(contents, appendKey(nil, []byte(key))) {
				return true
			}
		}
		return false
	}
	for key := range keysIn(contents) {
		if keys[string(key)] {
			return true
		}
	}
	return false
}

// appendFresh ends the segments with each staged key that old lacks, once.
func (w *segmentWriter) appendFresh(staged []segment, old, added *intersect.Set) error {
	written := ids.NewBitmap(added.Len())
	locate := func(b *parallel.Batch) {
		b.Indexes = added.Indexes(old.Indexes(b.Indexes[:0], b.Elements...), b.Elements...)
	}
	err := parallel.NewBatcher(locate, func(b *parallel.Batch) error {
		inOld, inAdded := b.Indexes[:len(b.Elements)], b.Indexes[len(b.Elements):]
		for i, key := range b.Elements {
			if inOld[i] < 0 && written.Mark(inAdded[i]) {
				if err := w.add(key); err != nil {
					return err
				}
			}
		}
		return nil
	}).Feed(w.draft.store.keysOf(staged...))
	if err != nil {
		return err
	}
	return w.end()
}
