package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/intersect"
)

var errTooMany = fmt.Errorf("it has more than the limit of %d keys, counting repeats", intersect.MaxLen)

// Records is a source that has been read once.
type Records struct {
	Set      *intersect.Set
	Count    int64  // of keys, with repeats
	Keyless  int64  // rows whose key is empty
	Header   []byte // of a table
	KeyBytes int64  // of them all, and a terminator each
	Warnings []string

	source *Source
	format keys.Format
	files  []file // of a directory

	batches []batch
	indexes []uint32 // of the keys in the Set, by their numbers
}

// A batch is what a second read must find again.
type batch struct {
	first int // the number of its first key
	sum   uint64
}

func sumOf(b *keys.Batch) uint64 { return xxh3.HashSeed(b.Text(), xxh3.Hash(b.Layout)) }

// DistinctBytes is KeyBytes without the repeats, taking them to be of average length.
func (r *Records) DistinctBytes() int64 {
	return int64(float64(r.KeyBytes) * float64(r.Set.Len()) / float64(max(r.Count, 1)))
}

// Load reads the source and prepares the set of its keys. Only with keep may
// the keys be read again; for a pipe that takes a temporary copy.
func (s *Source) Load(ctx context.Context, format keys.Format, keep bool) (*Records, error) {
	return s.load(ctx, format, keep, false)
}

// LoadIndexed is Load for a caller of Each. It takes four more bytes a record.
func (s *Source) LoadIndexed(ctx context.Context, format keys.Format) (*Records, error) {
	return s.load(ctx, format, true, true)
}

func (s *Source) load(ctx context.Context, format keys.Format, keep, indexed bool) (_ *Records, err error) {
	r := &Records{source: s, format: format}
	var data io.Reader
	if s.IsDir() {
		if r.files, err = s.hashFiles(ctx, format.Rules); err != nil {
			return nil, err
		}
	} else if data, err = s.first(keep); err != nil {
		return nil, s.blame(err)
	}
	var builder intersect.Builder
	builder.Grow(s.guessCount(format.End()))
	hash := func(b *keys.Batch) { b.First, b.Sum = builder.Add(b.Keys...), sumOf(b) }
	summary, err := r.scan(data, hash, func(b *keys.Batch) error {
		if r.batches = append(r.batches, batch{b.First, b.Sum}); r.Count+int64(len(b.Keys)) > intersect.MaxLen {
			return errTooMany
		}
		if r.Count == 0 && len(b.Keys) > 0 && bytes.ContainsAny(b.Keys[0], ",;\t") {
			r.Warnings = s.warnOfTable(format)
		}
		r.Count, r.Keyless = r.Count+int64(len(b.Keys)), r.Keyless+int64(len(b.Records)-len(b.Keys))
		for _, key := range b.Keys {
			r.KeyBytes += int64(len(key)) + 1
		}
		return context.Cause(ctx)
	})
	if err == nil {
		err = s.checkUnchanged()
	}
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
	r.Header = summary.Header
	for _, warning := range summary.Warnings {
		r.Warnings = append(r.Warnings, s.Name+": "+warning)
	}
	return r, nil
}

func (r *Records) scan(data io.Reader, work func(*keys.Batch), drain func(*keys.Batch) error) (keys.Summary, error) {
	if r.source.IsDir() {
		return keys.Summary{}, scanFiles(r.files, r.format.End(), work, drain)
	}
	data, err := decompress(r.source.watch(data), r.source.Name)
	if err != nil {
		return keys.Summary{}, err
	}
	return Scan(data, r.format, work, drain)
}

var tableName = regexp.MustCompile(`(?i)\.[ct]sv(\.gz|\.zst)?$`)

// warnOfTable is for a file that is named as a table, and not read as one.
func (s *Source) warnOfTable(format keys.Format) []string {
	if format.Key != nil || format.Raw || !tableName.MatchString(s.Name) {
		return nil
	}
	return []string{s.Name + ": its whole lines are the keys, any header too; to compare columns, pass " + format.Flag("key")}
}

// OddName returns a file's name that cannot be printed as one record, if there is one.
func (r *Records) OddName() string {
	for _, f := range r.files {
		if strings.IndexByte(f.path, r.format.End()) >= 0 {
			return f.path
		}
	}
	return ""
}

// guessCount samples a large file, so that its ids are gathered without a copy.
// It errs high: memory that is never touched costs nothing.
func (s *Source) guessCount(end byte) int {
	const samples, sampleSize = 64, 2048
	if !s.inPlace() || compression(s.Name) != "" || s.content.Size() < 8*samples*sampleSize {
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
