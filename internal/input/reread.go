package input

import (
	"errors"
	"iter"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/keys"
)

// Each calls visit in order for the records that are wanted, which it asks on every
// core. An index is that of the record's key in the Set, or -1 if it has no key.
// It hashes no key again.
func (r *Records) Each(wanted func(index int) bool, visit func(record []byte, index int) error) error {
	marks, keyless := ids.MarksOf(r.Set.Len(), wanted), wanted(-1)
	pick := func(b *keys.Batch, first int) {
		indexes := r.indexes[first:][:len(b.Keys)]
		picked, key := marks.Gather(indexes), 0
		b.Indexes = b.Indexes[:0]
		_ = b.Each(indexes, func(record []byte, index int) error {
			keep := keyless
			if index >= 0 {
				keep, key = picked.Has(key), key+1
			}
			if keep {
				b.Records[len(b.Indexes)], b.Indexes = record, append(b.Indexes, index)
			}
			return nil
		})
	}
	return r.reread(pick, func(b *keys.Batch) error {
		for i, index := range b.Indexes {
			if err := visit(b.Records[i], index); err != nil {
				return err
			}
		}
		return nil
	})
}

// Keys yields every record's key, for intersect.Options.Elements.
func (r *Records) Keys() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		stopped := errors.New("stopped")
		err := r.reread(func(*keys.Batch, int) {}, func(b *keys.Batch) error {
			for _, key := range b.Keys {
				if !yield(key, nil) {
					return stopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// reread passes on only batches that are as they were, and tells work the number of their
// first key. It returns drain's errors as they are, and blames the source for the rest.
func (r *Records) reread(work func(b *keys.Batch, first int), drain func(*keys.Batch) error) error {
	same := func(b *keys.Batch) bool { return b.Number < len(r.batches) && r.batches[b.Number].sum == b.Sum }
	due := len(r.batches)
	var drained error
	err := r.source.checkUnchanged()
	if err == nil {
		_, err = r.scan(r.source.reader(), func(b *keys.Batch) {
			if b.Sum = sumOf(b); same(b) {
				work(b, r.batches[b.Number].first)
			}
		}, func(b *keys.Batch) error {
			if !same(b) {
				return ErrChanged
			}
			drained, due = drain(b), due-1
			return drained
		})
	}
	if drained != nil {
		return drained
	}
	if err == nil {
		err = r.source.checkUnchanged()
	}
	if err == nil && due > 0 {
		err = ErrChanged
	}
	if err != nil {
		return r.source.blame(err)
	}
	return nil
}
