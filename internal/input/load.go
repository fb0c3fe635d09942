package input

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

var errTooMany = fmt.Errorf("it has more than the limit of %d keys, counting repeats", intersect.MaxLen)

// Records is a source that has been read once.
type Records struct {
	Set    *intersect.Set
	Header records.Header
	session.Tally
	Keyless int64 // Keyless is the number of rows whose key is empty.

	source *Source
	format records.Format
	files  []file // of a directory
	// converted stands for a table that is not text, once that has been read.
	converted *Converted

	unread  bool // only the header has been read
	batches []batch
	indexes []uint32 // of the keys in the Set, by their numbers
}

// A batch is what a second read must find again.
type batch struct {
	first int // the number of its first key
	sum   uint64
}

// DistinctBytes is about the size of the keys without their repeats.
func (r *Records) DistinctBytes() int64 { return r.BytesOf(r.Set.Len()) }

// Side returns the keys for a client's session.
func (r *Records) Side() session.Side {
	return session.Side{Set: r.Set, KeyRules: r.format.Descriptor(), Keys: r.Keys(), Tally: r.Tally}
}

// Load reads the source and prepares the set of its keys. Only with keep may
// the keys be read again; for a pipe that takes a temporary copy.
func (s *Source) Load(ctx context.Context, format records.Format, keep bool) (*Records, error) {
	format.KeysOnly = true
	return s.load(ctx, format, keep, false)
}

// LoadIndexed is Load for a caller of Each. It takes four more bytes a record.
func (s *Source) LoadIndexed(ctx context.Context, format records.Format) (*Records, error) {
	return s.load(ctx, format, true, true)
}

func (s *Source) load(ctx context.Context, format records.Format, keep, indexed bool) (_ *Records, err error) {
	r := &Records{source: s, format: format}
	var data io.Reader
	if s.IsDir() {
		if r.files, err = s.hashFiles(ctx, format); err != nil {
			return nil, err
		}
	} else if data, err = s.first(keep); err != nil {
		return nil, s.blame(err)
	}
	var builder intersect.Builder
	builder.Grow(s.guessCount(format.Options().End()))
	err = r.hashKeys(ctx, data, &builder, keep)
	switch {
	case err != nil:
	case indexed:
		r.Set, r.indexes, err = builder.SetInOrder()
	default:
		r.Set, err = builder.Set()
	}
	if err != nil {
		return nil, s.blame(err)
	}
	return r, nil
}

func (r *Records) hashKeys(ctx context.Context, data io.Reader, builder *intersect.Builder, keep bool) error {
	reader, err := r.open(ctx, data)
	if err != nil {
		return err
	}
	r.Header = reader.Header()
	hash := func(b *records.Batch) {
		b.First = builder.Add(b.Keys...)
		if keep {
			b.Sum = xxh3.Hash(b.Text)
		}
		// The keys are counted here, while they are in this core's cache.
		var tally session.Tally
		tally.Add(b.Keys...)
		b.Kept = tally
	}
	count := func(b *records.Batch) error {
		r.batches = append(r.batches, batch{b.First, b.Sum})
		r.Merge(b.Kept.(session.Tally))
		r.Keyless += int64(b.Keyless())
		if r.Count > intersect.MaxLen {
			return errTooMany
		}
		return context.Cause(ctx)
	}
	if err := records.Scan(reader, hash, count); err != nil {
		return err
	}
	return r.source.checkUnchanged()
}

// open returns a reader of the records. The context ends a conversion, which only the first read makes.
func (r *Records) open(ctx context.Context, data io.Reader) (records.Reader, error) {
	if r.source.IsDir() {
		return &directoryReader{files: r.files, end: r.format.Options().End()}, nil
	}
	if r.converted != nil {
		return r.converted.Open()
	}
	content, err := unpack(r.source.watch(data), r.source.Name)
	if err != nil {
		return nil, err
	}
	binary, content, err := Sniff(content, r.format)
	switch {
	case err != nil:
		return nil, err
	case binary == records.NotBinary:
		return Open(content, r.format)
	}
	r.converted, err = r.source.convert(ctx, content, binary, r.format)
	if err != nil {
		return nil, err
	}
	return r.converted.Open()
}

// guessCount samples a large file, so that its ids are gathered without a copy.
// It errs high: memory that is never touched costs nothing.
func (s *Source) guessCount(end byte) int {
	const samples, sampleSize = 64, 2048
	if !s.inPlace() || records.Packing(s.Name) != "" || s.content.Size() < 8*samples*sampleSize {
		return 0
	}
	sample := make([]byte, sampleSize)
	lines := 0
	for i := range int64(samples) {
		n, _ := s.content.ReadAt(sample, i*(s.content.Size()/samples)) // The real read reports errors.
		for line := range bytes.SplitSeq(sample[:n], []byte{end}) {
			if len(line) > 0 {
				lines++
			}
		}
	}
	return int(min(1.04*float64(lines)*float64(s.content.Size())/(samples*sampleSize), intersect.MaxLen))
}
