package input

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/intersect"
)

// Records is a source that has been read once.
type Records struct {
	Set      *intersect.Set
	Count    int64 // with repeats
	KeyBytes int64 // of them all, and a terminator each
	Warnings []string

	source *Source
	format keys.Lines
}

// DistinctBytes is KeyBytes without the repeats, taking them to be of average length.
func (r *Records) DistinctBytes() int64 {
	return int64(float64(r.KeyBytes) * float64(r.Set.Len()) / float64(max(r.Count, 1)))
}

// Load reads the source and prepares the set of its keys. Only with keep may
// the records be read again; for a pipe that takes a temporary copy.
func (s *Source) Load(ctx context.Context, format keys.Lines, keep bool) (*Records, error) {
	data, err := s.first(keep)
	if err != nil {
		return nil, s.blame(err)
	}
	var builder intersect.Builder
	builder.Grow(s.guessCount(format.End()))
	r := &Records{source: s, format: format}
	warnings, err := Scan(data, format, func(b *keys.Batch) { builder.Add(b.Keys...) }, func(b *keys.Batch) error {
		r.Count += int64(len(b.Keys))
		for _, key := range b.Keys {
			r.KeyBytes += int64(len(key)) + 1
		}
		return context.Cause(ctx)
	})
	if err == nil {
		err = s.checkUnchanged()
	}
	if err == nil {
		r.Set, err = builder.Set()
	}
	if err != nil {
		return nil, s.blame(err)
	}
	for _, warning := range warnings {
		r.Warnings = append(r.Warnings, s.Name+": "+warning)
	}
	return r, nil
}

// guessCount samples a large file, so that its ids are gathered without a copy.
// It errs high: memory that is never touched costs nothing.
func (s *Source) guessCount(end byte) int {
	const samples, sampleSize = 64, 2048
	if !s.inPlace() || s.content.Size() < 8*samples*sampleSize {
		return 0
	}
	sample, lines := make([]byte, sampleSize), 0
	for i := range int64(samples) {
		n, _ := s.content.ReadAt(sample, i*(s.content.Size()/samples)) // the real read reports errors
		for line := range bytes.SplitSeq(sample[:n], []byte{end}) {
			if len(line) > 0 {
				lines++
			}
		}
	}
	return int(min(1.04*float64(lines)*float64(s.content.Size())/(samples*sampleSize), intersect.MaxLen))
}

// Each calls visit for every record in order, with its key's index in the Set.
func (r *Records) Each(visit func(record []byte, index int) error) error {
	locate := func(b *keys.Batch) { b.Indexes = r.Set.Indexes(b.Indexes[:0], b.Keys...) }
	return r.reread(locate, func(b *keys.Batch) error {
		for i, index := range b.Indexes {
			if index < 0 {
				return r.source.blame(ErrChanged)
			}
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
		err := r.reread(func(*keys.Batch) {}, func(b *keys.Batch) error {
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

// reread returns drain's errors as they are, and blames the source for the rest.
func (r *Records) reread(work func(*keys.Batch), drain func(*keys.Batch) error) error {
	var count int64
	var drained error
	err := r.source.checkUnchanged()
	if err == nil {
		_, err = Scan(r.source.reader(), r.format, work, func(b *keys.Batch) error {
			count += int64(len(b.Keys))
			drained = drain(b)
			return drained
		})
	}
	if drained != nil {
		return drained
	}
	if err == nil {
		err = r.source.checkUnchanged()
	}
	if err == nil && count != r.Count {
		err = ErrChanged
	}
	if err != nil {
		return r.source.blame(err)
	}
	return nil
}
