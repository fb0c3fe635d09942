package store

import (
	"context"
	"errors"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

// ErrTooManyKeys means that a set would pass the store's limit.
var ErrTooManyKeys = errors.New("too many keys")

// A Condition may veto a write. It sees the version that the write would replace, or nil if
// there is none. It may be asked several times, and no other write comes after the last time.
type Condition func(current *Version) error

// requireSet returns a Condition that also refuses a set that does not exist.
func requireSet(condition Condition) Condition {
	return func(current *Version) error {
		if current == nil {
			return ErrNotFound
		}
		return condition(current)
	}
}

// A Feed calls add with each key of a write, and stops if that fails.
type Feed func(add func(key []byte) error) error

// FeedOf returns the Feed of a list of keys.
func FeedOf(keys [][]byte) Feed {
	return func(add func([]byte) error) error {
		for _, key := range keys {
			if err := add(key); err != nil {
				return err
			}
		}
		return nil
	}
}

// Put creates or replaces a set. From info it takes the name, the key's rules and columns,
// Public and ShareKeys. It asks the condition only after the feed has run.
func (s *Store) Put(ctx context.Context, info Info, feed Feed, condition Condition) (Info, error) {
	d, err := s.newDraft(info.Name, condition)
	if err != nil {
		return Info{}, err
	}
	defer d.end()
	if s.peek(info.Name) == nil {
		if _, err := d.files.create(markExtension, firstFormat); err != nil {
			return Info{}, err
		}
	}
	segments, err := d.stage(feed)
	if err != nil {
		return Info{}, err
	}
	r, err := d.prepare(ctx, info, segments)
	if err != nil {
		return Info{}, err
	}
	err = d.apply(ctx, func() error { return d.commit(ctx, &r) })
	return r.Info, err
}

// Delete removes a set, even one that cannot be read.
func (s *Store) Delete(ctx context.Context, name string, condition Condition) error {
	d, err := s.newDraft(name, requireSet(condition))
	if err != nil {
		return err
	}
	defer d.end()
	return d.apply(ctx, func() error { return d.transaction.commit(ctx, nil) })
}

// stage writes the keys to the disk as they arrive. So a slow upload holds no memory and no
// lock, and the number of its ids is known before room is made for them.
func (d *draft) stage(feed Feed) ([]segment, error) {
	w := &segmentWriter{draft: d}
	room := d.store.keysMax
	err := feed(func(key []byte) error {
		if room <= 0 {
			return ErrTooManyKeys
		}
		room--
		return w.add(key)
	})
	if err != nil {
		return nil, err
	}
	return w.finish()
}

// prepare hashes staged keys, once there is memory for their ids, and returns their record.
func (d *draft) prepare(ctx context.Context, info Info, segments []segment) (record, error) {
	release, err := d.reserveHeap(ctx, countKeys(segments))
	if err != nil {
		return record{}, err
	}
	defer release()
	set, err := d.store.buildSet(ctx, segments)
	if err != nil {
		return record{}, err
	}
	return d.newRecord(info, set, segments)
}

// buildSet hashes the keys of the segments on every core.
func (s *Store) buildSet(ctx context.Context, segments []segment) (*intersect.Set, error) {
	var builder intersect.Builder
	builder.Grow(int(countKeys(segments)))
	hash := func(b *parallel.Batch) { builder.Add(b.Elements...) }
	stopIfCancelled := func(*parallel.Batch) error { return context.Cause(ctx) }
	if err := parallel.NewBatcher(hash, stopIfCancelled).Feed(s.keysOf(segments)); err != nil {
		return nil, err
	}
	return builder.Set()
}
