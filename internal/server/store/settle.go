package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// To settle a set is to write its base anew with all its layers applied. That costs 16 bytes
// for every key of the set, so it is put off for as long as these limits allow.
const (
	// smallBaseMax is the size of ids up to which every change settles at once.
	smallBaseMax = 256 << 10
	// The layers may weigh one part in layersShare of the ids, and layersWeightMax at most,
	// since they are hashed at their first use and their ids are kept on the heap.
	layersShare     = 4
	layersWeightMax = 32 << 20
	// quietPeriod is how long a set must go without a change before it settles unasked.
	quietPeriod = 10 * time.Minute
)

func (s *Store) mustSettle(r *record) bool {
	return r.IDs.Size <= s.smallBaseMax || weightOf(r.Layers...) > min(r.IDs.Size/layersShare, layersWeightMax)
}

// settle returns a record of the same keys as r, with no layers. The stack is that of the
// draft's current version, to which r may have added layers.
func (d *draft) settle(ctx context.Context, r record, current stack) (record, error) {
	// Beside the new ids, the heap holds those of the layers, both apart and combined.
	release, err := d.reserveHeap(ctx, int64(r.baseCount())+3*countKeys(segmentsOf(r.Layers)))
	if err != nil {
		return record{}, err
	}
	defer release()
	for _, l := range r.Layers[len(current.layers):] {
		top, err := d.store.hashLayer(ctx, l)
		if err != nil {
			return record{}, err
		}
		current = current.with(top)
	}
	set, err := current.merge()
	if err != nil {
		return record{}, err
	}
	// The new ids came from the old file, and fresh checksums would hide any damage to it for good.
	if err := d.store.check(r.IDs); err != nil {
		return record{}, err
	}
	segments, err := d.carryOver(ctx, r.baseAndLayers())
	if err != nil {
		return record{}, err
	}
	return d.newRecord(r.Info, set, segments)
}

// Maintain does the Store's work in the background, until ctx ends.
func (s *Store) Maintain(ctx context.Context, logger *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
		}
		s.spare.refill()
		err := s.settleQuiet(ctx, time.Now().Add(-quietPeriod))
		if err != nil && ctx.Err() == nil {
			logger.Warn("cannot settle a set's changes for now", "error", err)
		}
	}
}

// settleQuiet settles the sets that have not changed since a time, where something is gained:
// merged ids leave the memory, or keys that were removed leave the disk.
func (s *Store) settleQuiet(ctx context.Context, since time.Time) error {
	due := func(v *Version) bool {
		removes := slices.ContainsFunc(v.Layers, func(l layer) bool { return len(l.Removed) > 0 })
		return (removes || v.merged.made.Load()) && v.Modified.Before(since) && v.Err() == nil
	}
	var failures []error
	for v := range s.versionsAfter("") {
		if !due(v) {
			continue
		}
		if err := s.settleVersion(ctx, v.Info); err != nil {
			failures = append(failures, fmt.Errorf("the set %q: %w", v.Name, err))
		}
	}
	return errors.Join(failures...)
}

// settleVersion settles a set if a version is still its current one. The tag stays, as the keys do.
func (s *Store) settleVersion(ctx context.Context, version Info) error {
	d, err := s.newDraft(version.Name, func(*Version) error { return nil })
	if err != nil {
		return err
	}
	defer d.end()
	return d.apply(ctx, func() error {
		if d.current == nil || d.current.Tag != version.Tag || d.current.isSettled() {
			return nil
		}
		return d.current.useStack(func(current stack) error {
			r, err := d.settle(ctx, d.current.record, current)
			if err != nil {
				return err
			}
			r.estimateKeyBytes()
			return d.transaction.commit(ctx, &r)
		})
	})
}
