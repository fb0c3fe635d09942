package input

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/records"
)

// Each calls visit in order for the records that are wanted, which it asks on every
// core. An index is that of the record's key in the Set, or -1 if it has no key.
// It hashes no key again.
func (r *Records) Each(wanted func(index int) bool, visit func(record []byte, index int) error) error {
	marks := ids.MarksOf(r.Set.Len(), wanted)
	keylessWanted := wanted(-1)
	// pick moves the wanted records to the front of the batch.
	pick := func(_ records.Reader, b *records.Batch) {
		indexes := r.indexes[b.First:][:len(b.Keys)]
		picked := marks.Gather(indexes)
		b.Indexes = b.Indexes[:0]
		if b.Keyless() == 0 {
			// Going from mark to mark spares a branch that cannot be predicted.
			for i := range picked.All() {
				b.Records[len(b.Indexes)] = b.Records[i]
				b.Indexes = append(b.Indexes, int(indexes[i]))
			}
			return
		}
		key := 0
		b.Each(indexes, func(record []byte, index int) {
			keep := keylessWanted
			if index >= 0 {
				keep = picked.Has(key)
				key++
			}
			if keep {
				b.Records[len(b.Indexes)] = record
				b.Indexes = append(b.Indexes, index)
			}
		})
	}
	return r.Scan(pick, func(b *records.Batch) error {
		for i, index := range b.Indexes {
			if err := visit(b.Records[i], index); err != nil {
				return err
			}
		}
		return nil
	})
}

// CheckPaths refuses to print a wanted file whose name would be read back as two.
// It needs LoadIndexed, as Each does.
func (r *Records) CheckPaths(wanted func(index int) bool) error {
	if r.format.Options().Zero {
		return nil
	}
	for i, f := range r.files {
		if strings.ContainsAny(f.path, "\n\r") && wanted(int(r.indexes[i])) {
			return r.source.blameFile(f.path, failure.New(failure.LineEnds, "the name holds a line end, so it would be printed as two").
				Advise("pass {zero} to end each name with NUL"))
		}
	}
	return nil
}

// Keys yields every record's key, for intersect.Options.Elements.
func (r *Records) Keys() iter.Seq2[[]byte, error] { return records.KeysOf(r) }

// EachKey visits each wanted key once, in the order of their first records. It asks by the
// key's index in the Set, and needs LoadIndexed, as Each does.
func (r *Records) EachKey(wanted func(index int) bool, visit func(key []byte) error) error {
	visited := ids.NewBitmap(r.Set.Len())
	return r.Scan(func(records.Reader, *records.Batch) {}, func(b *records.Batch) error {
		for i, key := range b.Keys {
			index := int(r.indexes[b.First+i])
			if !wanted(index) || !visited.Mark(index) {
				continue
			}
			if err := visit(key); err != nil {
				return err
			}
		}
		return nil
	})
}

// Scan is records.Scan from the start. It passes on only batches that are as they were at first,
// with the number of their first key in First. It returns drain's errors as they are, and blames
// the source for the rest.
func (r *Records) Scan(work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	var drainErr error
	err := r.scanUnchanged(work, func(b *records.Batch) error {
		drainErr = drain(b)
		return drainErr
	})
	if err != nil && drainErr == nil {
		return r.source.blame(err)
	}
	return err
}

func (r *Records) scanUnchanged(work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	if err := r.source.checkUnchanged(); err != nil {
		return err
	}
	reader, err := r.open(context.Background(), r.source.reader())
	// The first read accepted the file's head, so it is no longer the same.
	if _, refused := errors.AsType[*failure.Error](err); refused {
		return ErrChanged
	}
	if err != nil {
		return err
	}
	if reader.Header().Layout != r.Header.Layout {
		return ErrChanged
	}
	if r.unread {
		r.unread = false
		return r.scanFirst(reader, work, drain)
	}
	same := func(b *records.Batch) bool { return b.Number < len(r.batches) && r.batches[b.Number].sum == b.Sum }
	workIfSame := func(b *records.Batch) {
		b.Sum = xxh3.Hash(b.Text)
		if same(b) {
			b.First = r.batches[b.Number].first
			work(reader, b)
		}
	}
	drained := 0
	err = records.Scan(reader, workIfSame, func(b *records.Batch) error {
		if !same(b) {
			return ErrChanged
		}
		drained++
		return drain(b)
	})
	if err != nil {
		return err
	}
	if drained < len(r.batches) {
		return ErrChanged
	}
	return r.source.checkUnchanged()
}
