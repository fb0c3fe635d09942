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
	d, err := s.newDraft(name, requireSet(condition))
	if err != nil {
		return Info{}, err
	}
	defer d.end()
	staged, err := d.stage(add)
	if err != nil {
		return Info{}, err
	}
	var info Info
	err = d.apply(ctx, func() error {
		return d.current.Use(func(old *intersect.Set, intact func() error) (err error) {
			info, err = d.patch(ctx, old, intact, staged, remove)
			return err
		})
	})
	return info, err
}

// patch makes and commits the version that follows old. It may be called again with a later one.
func (d *draft) patch(ctx context.Context, old *intersect.Set, intact func() error, staged []segment, remove [][]byte) (Info, error) {
	s := d.store
	// The heap holds the new set, and the added keys' own set beside it.
	weight := min(int64(old.Len())+2*countKeys(staged), s.keysMax)
	if err := s.heap.Acquire(ctx, weight); err != nil {
		return Info{}, err
	}
	defer s.heap.Release(weight)

	added, err := s.buildSet(ctx, staged)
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
	// These are the keys to remove that the set really has.
	gone := map[string]bool{}
	for i, index := range old.Indexes(nil, remove...) {
		if index >= 0 {
			gone[string(remove[i])] = true
		}
	}
	switch {
	case len(gone) == 0 && set.Len() == old.Len():
		return d.current.Info, nil
	case int64(set.Len()) > s.keysMax && set.Len() > old.Len(): // A set beyond the limit may still shrink.
		return Info{}, ErrTooManyKeys
	}

	w := &segmentWriter{draft: d}
	if err := w.carryOver(ctx, d.current, gone); err != nil {
		return Info{}, err
	}
	if err := w.appendNew(staged, old, added); err != nil {
		return Info{}, err
	}
	// The new ids came from the old file, and fresh checksums would hide any damage to it for good.
	if err := cmp.Or(s.check(d.current.IDs), intact()); err != nil {
		return Info{}, err
	}
	r, err := d.newRecord(d.current.Info, set, w.segments)
	if err != nil {
		return Info{}, err
	}
	err = d.commit(ctx, &r)
	return r.Info, err
}

// carryOver takes on a version's keys, less those that are gone. It rewrites only the
// segments that lose a key, and a small last one.
func (w *segmentWriter) carryOver(ctx context.Context, v *Version, gone map[string]bool) error {
	var contents []byte
	for i, s := range v.Segments {
		var err error
		smallTail := i == len(v.Segments)-1 && s.Size < tailSize
		if smallTail || len(gone) > 0 {
			if contents, err = v.store.readSegment(s, contents); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if smallTail || holdsAny(contents, gone) {
			err = w.copy(contents, gone)
		} else {
			err = w.keep(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// searchKeysMax is up to how many keys it is faster to search a segment's bytes for each than
// to visit all of the segment's own keys.
const searchKeysMax = 8

// holdsAny reports whether a segment's contents have one of the keys. It may wrongly say that
// they do, which only costs a copy.
func holdsAny(contents []byte, keys map[string]bool) bool {
	if len(keys) <= searchKeysMax {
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

// appendNew ends the segments with each staged key that old lacks, once.
func (w *segmentWriter) appendNew(staged []segment, old, added *intersect.Set) error {
	// A batch's Indexes get its keys' places in old, and after them their places in added.
	locate := func(b *parallel.Batch) {
		b.Indexes = old.Indexes(b.Indexes[:0], b.Elements...)
		b.Indexes = added.Indexes(b.Indexes, b.Elements...)
	}
	written := ids.NewBitmap(added.Len())
	write := func(b *parallel.Batch) error {
		inOld := b.Indexes[:len(b.Elements)]
		inAdded := b.Indexes[len(b.Elements):]
		for i, key := range b.Elements {
			if inOld[i] < 0 && written.Mark(inAdded[i]) {
				if err := w.add(key); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if err := parallel.NewBatcher(locate, write).Feed(w.draft.store.keysOf(staged)); err != nil {
		return err
	}
	return w.endSegment()
}
