package store

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// Patch adds keys to a set and removes others; no key may be among both. What really changes
// becomes a layer on top of the set, so a patch costs about its own size. One that changes
// nothing makes no new version.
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
		return d.current.useStack(func(old stack) (err error) {
			info, err = d.patch(ctx, old, staged, remove)
			return err
		})
	})
	return info, err
}

// patch makes and commits the version that follows old. It may be called again with a later one.
func (d *draft) patch(ctx context.Context, old stack, staged []segment, remove [][]byte) (_ Info, err error) {
	top := layer{Name: rand.Text()}
	if top.Added, err = d.writeAbsent(ctx, old, staged); err != nil {
		return Info{}, err
	}
	if top.Removed, err = d.writePresent(old, remove); err != nil {
		return Info{}, err
	}
	if err := old.intact(); err != nil {
		return Info{}, err
	}
	if weightOf(top) == 0 {
		return d.current.Info, nil
	}
	r := d.current.with(top)
	if int64(r.Count) > d.store.keysMax && r.Count > d.current.Count { // A set beyond the limit may still shrink.
		return Info{}, ErrTooManyKeys
	}

	if d.store.mustSettle(&r) {
		r, err = d.settle(ctx, r, old)
	} else {
		r.Layers, err = d.combineTop(ctx, r.Layers)
	}
	if err != nil {
		return Info{}, err
	}
	err = d.commit(ctx, &r)
	return r.Info, err
}

// writeAbsent writes each staged key that old lacks, once.
func (d *draft) writeAbsent(ctx context.Context, old stack, staged []segment) ([]segment, error) {
	release, err := d.reserveHeap(ctx, countKeys(staged))
	if err != nil {
		return nil, err
	}
	defer release()
	distinct, err := d.store.buildSet(ctx, staged)
	if err != nil {
		return nil, err
	}

	// A batch's Indexes get its keys' places in old, and after them their places in distinct.
	locate := func(b *parallel.Batch) {
		b.Indexes = old.indexes(b.Indexes[:0], b.Elements...)
		b.Indexes = distinct.Indexes(b.Indexes, b.Elements...)
	}
	w := &segmentWriter{draft: d}
	written := ids.NewBitmap(distinct.Len())
	write := func(b *parallel.Batch) error {
		inOld := b.Indexes[:len(b.Elements)]
		inDistinct := b.Indexes[len(b.Elements):]
		for i, key := range b.Elements {
			if inOld[i] < 0 && written.Mark(inDistinct[i]) {
				if err := w.add(key); err != nil {
					return err
				}
			}
		}
		return context.Cause(ctx)
	}
	if err := parallel.NewBatcher(locate, write).Feed(d.store.keysOf(staged)); err != nil {
		return nil, err
	}
	return w.finish()
}

// writePresent writes each of the keys that old has, once.
func (d *draft) writePresent(old stack, keys [][]byte) ([]segment, error) {
	w := &segmentWriter{draft: d}
	written := map[string]bool{}
	for i, index := range old.indexes(nil, keys...) {
		if index < 0 || written[string(keys[i])] {
			continue
		}
		written[string(keys[i])] = true
		if err := w.add(keys[i]); err != nil {
			return nil, err
		}
	}
	return w.finish()
}

// smallLayerMax is the weight up to which a layer is rewritten with the next change. It
// keeps many small changes from leaving many small files.
const smallLayerMax = 16 << 10

// combineTop makes one of the last layers, so that each layer weighs more than twice the next.
// A set then has few layers, and a key is rewritten only a few times before it settles.
func (d *draft) combineTop(ctx context.Context, layers []layer) ([]layer, error) {
	first := len(layers) - 1
	for first > 0 && weightOf(layers[first-1]) <= max(2*weightOf(layers[first:]...), smallLayerMax) {
		first--
	}
	top := layers[first:]
	if len(top) == 1 {
		return layers, nil
	}
	added, err := d.carryOver(ctx, top)
	if err != nil {
		return nil, err
	}
	w := &segmentWriter{draft: d}
	for position, l := range top {
		if err := w.carryOver(ctx, l.Removed, nil, position); err != nil {
			return nil, err
		}
	}
	removed, err := w.finish()
	combined := layer{Name: rand.Text(), Removed: removed, Added: added}
	return append(slices.Clip(layers[:first]), combined), err
}
