package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/records"
)

// hashFiles returns every file with its key, or the first failure: a file that
// cannot be read is neither present nor absent.
func (s *Source) hashFiles(ctx context.Context, format records.Format) ([]file, error) {
	files, err := s.list(ctx, format)
	if err != nil {
		return nil, err
	}
	var cache *hashCache
	if format.Options().Cache && format.Files != keys.ByPath {
		cache, err = openCache(s.Name)
		if err != nil {
			return nil, err
		}
		cache.recall(s, format.Rules, files)
	}
	if s.Progress != nil && format.Files != keys.ByPath {
		s.measure(files)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	parallel.Each(len(files), func(hasher *keys.FileHasher, i int) {
		if ctx.Err() != nil || files[i].key != nil {
			return
		}
		if err := s.hashFile(ctx, hasher, &format, &files[i]); err != nil {
			fail(s.blameFile(files[i].path, err))
		}
	})
	err = context.Cause(ctx)
	if cache != nil {
		// What was read before a failure need not be read again.
		mayRemain := func(path string) bool { return err != nil || format.Excludes(path) }
		err = cmp.Or(err, cache.save(files, mayRemain))
	}
	return files, err
}

// measure adds the files' sizes to the progress. Reading them reports any error.
func (s *Source) measure(files []file) {
	for _, f := range files {
		if f.target != "" || f.key != nil {
			continue
		}
		if info, err := os.Stat(s.onDisk(f.path)); err == nil {
			s.Progress.Total.Add(info.Size())
		}
	}
}

func (s *Source) hashFile(ctx context.Context, hasher *keys.FileHasher, format *records.Format, f *file) (err error) {
	rules := format.Rules
	if rules.Files == keys.ByPath || f.target != "" {
		f.key, err = hasher.Key(rules, f.path, strings.NewReader(f.target))
		return err
	}
	var settled *stamp
	if format.Options().Cache {
		settled = settledStamp(s.onDisk(f.path))
	}
	content, err := os.Open(s.onDisk(f.path))
	if err != nil {
		return err
	}
	defer content.Close()
	before, err := content.Stat()
	if err != nil {
		return err
	}
	if f.key, err = hasher.Key(rules, f.path, watched{ctx, content, s.Progress}); err != nil {
		return err
	}
	after, err := content.Stat()
	if err == nil && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		err = errors.New("the file changed while it was being read")
	}
	if err == nil && settled != nil {
		f.hashed = &cacheEntry{Stamp: *settled, Sum: keys.SumOf(f.key)}
	}
	return err
}

// A directoryReader is the records.Reader of files that have been hashed.
type directoryReader struct {
	files []file
	end   byte
}

func (*directoryReader) Header() records.Header { return records.Header{} }

func (*directoryReader) Split(*records.Batch) error { return nil }

func (*directoryReader) Cells(_ *records.Batch, _ []byte, row []records.Cell) ([]records.Cell, error) {
	return row, nil
}

func (r *directoryReader) Fill(b *records.Batch) error {
	const filesInBatch = 4096
	if len(r.files) == 0 {
		return io.EOF
	}
	count := min(filesInBatch, len(r.files))
	for _, f := range r.files[:count] {
		b.Add(append([]byte(records.PrintedPath(f.path)), r.end), f.key)
	}
	r.files = r.files[count:]
	return nil
}
