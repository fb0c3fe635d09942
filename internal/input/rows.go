package input

import (
	"context"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/records"
)

// OpenRows reads only the header of a file or a pipe, for a caller that makes its own set of what
// Records.Scan gives. A pipe is copied to its end, so its writer never waits for the other side.
func (s *Source) OpenRows(ctx context.Context, format records.Format) (*Records, error) {
	r := &Records{source: s, format: format, unread: true}
	data, err := s.first(true)
	if err != nil {
		return nil, s.blame(err)
	}
	reader, err := r.open(ctx, data)
	if err == nil && !s.inPlace() {
		_, err = io.Copy(io.Discard, watched{ctx, data, s.Progress})
	}
	if err != nil {
		return nil, s.blame(err)
	}
	r.Header = reader.Header()
	if s.Progress != nil && s.inPlace() {
		s.Progress.Total.Add(-s.content.Size()) // This pass ends here.
	}
	return r, nil
}

// GuessCount returns about how many records there are, erring high, or 0 if there is no telling.
func (r *Records) GuessCount() int { return r.source.guessCount(r.format.Options().End()) }

// scanFirst notes what later reads must find again.
func (r *Records) scanFirst(reader records.Reader, work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	sumAndWork := func(b *records.Batch) {
		b.Sum = xxh3.Hash(b.Text)
		work(reader, b)
	}
	err := records.Scan(reader, sumAndWork, func(b *records.Batch) error {
		r.batches = append(r.batches, batch{b.First, b.Sum})
		return drain(b)
	})
	if err != nil {
		return err
	}
	return r.source.checkUnchanged()
}
