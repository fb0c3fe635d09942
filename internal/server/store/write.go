package store

import (
	"context"
	"errors"
	"os"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

// ErrTooManyKeys means that a set would pass the store's limit.
var ErrTooManyKeys = errors.New("too many keys")

// A Condition may veto a write. It sees the version that the write would
// replace, or nil. It may be asked several times, and no other write follows the last time.
type Condition func(current *Version) error

// A Feed calls add with each key of a write, and stops if that fails.
type Feed func(add func(key []byte) error) error

// FeedOf returns the Feed of a list.
func FeedOf(keys [][]byte) Feed {
	return func(add func([]byte) error) (err error) {
		for i := 0; i < len(keys) && err == nil; i++ {
			err = add(keys[i])
		}
		return err
	}
}

// stage writes the keys to the disk as they arrive. So a slow upload holds no
// memory and no lock, and the ids can be gathered at their exact number.
func (d *draft) stage(feed Feed) ([]segment, error) {
	w, left := &segmentWriter{draft: d}, d.store.keysMax
	err := feed(func(key []byte) error {
		if left--; left < 0 {
			return ErrTooManyKeys
		}
		return w.add(key)
	})
	if err == nil {
		err = w.end()
	}
	return w.segments, err
}

// Put creates or replaces a set. Of info it takes the name, the key's rules and
// columns, and Public. It asks the condition only after the feed has run.
func (s *Store) Put(ctx context.Context, info Info, feed Feed, condition Condition) (Info, error) {
	d, err := s.begin(info.Name)
	if err != nil {
		return Info{}, err
	}
	defer d.end()
	segments, err := d.stage(feed)
	if err != nil {
		return Info{}, err
	}
	r, err := d.prepare(ctx, info, segments)
	if err != nil {
		return Info{}, err
	}
	err = d.attempt(ctx, condition, func() error { return d.commit(ctx, &r) })
	return r.Info, err
}

func (d *draft) prepare(ctx context.Context, info Info, segments []segment) (record, error) {
	n := countKeys(segments)
	if err := d.store.heap.Acquire(ctx, n); err != nil {
		return record{}, err
	}
	defer d.store.heap.Release(n)
	set, err := d.store.setOf(ctx, segments)
	if err != nil {
		return record{}, err
	}
	return d.prepared(info, set, segments)
}

func (s *Store) setOf(ctx context.Context, segments []segment) (*intersect.Set, error) {
	var builder intersect.Builder
	builder.Grow(int(countKeys(segments)))
	hash := parallel.NewBatcher(func(b *parallel.Batch) { builder.Add(b.Elements...) }, func(*parallel.Batch) error { return context.Cause(ctx) })
	if err := hash.Feed(s.keysOf(segments...)); err != nil {
		return nil, err
	}
	return builder.Set()
}

// Delete removes a set, even one that cannot be read.
func (s *Store) Delete(ctx context.Context, name string, condition Condition) error {
	d, err := s.begin(name)
	if err != nil {
		return err
	}
	defer d.end()
	return d.attempt(ctx, existing(condition), func() error {
		if s.shared != nil {
			return d.publish(ctx, nil)
		}
		if err := os.Remove(s.path(recordFile(name))); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		err := syncDir(s.dir)
		s.uninstall(name)
		return d.retire(err)
	})
}

func existing(condition Condition) Condition {
	return func(current *Version) error {
		if current == nil {
			return ErrNotFound
		}
		return condition(current)
	}
}
