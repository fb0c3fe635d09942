package records

import (
	"bytes"
	"io"

	"github.com/setmeet/setmeet/internal/failure"
)

// MaxSize is the length of the longest record in bytes, less its line end.
const MaxSize = 64 << 20

const (
	// batchSize is about how much of the input a batch holds.
	batchSize = 128 << 10
	// largeSize is the most that is copied into a batch. A longer record is lent to it.
	largeSize = 1 << 20
)

// A stream is an input of records that end in a line end or in NUL.
type stream struct {
	lineEnds
	source io.Reader

	buffer []byte
	unread []byte // the part of buffer that no batch has taken yet
	begun  bool   // a batch has taken some
	ended  bool   // the source has no more
}

// peek returns the whole lines among the next size bytes, and whether they are all
// that is left. The input's last line is given an end if it has none.
func (s *stream) peek(size int) (lines []byte, last bool, err error) {
	// One byte more shows whether the input ends here, however its reads fall.
	if err := s.read(size + 1); err != nil {
		return nil, false, err
	}
	if s.ended && len(s.unread) <= size+1 {
		return s.unread, true, nil
	}
	lines = s.unread[:size]
	// A CR at the very end may be the start of a CRLF.
	if next := s.unread[size]; s.returnsEnd && s.endsLine(next) {
		if before := bytes.TrimRight(lines, "\r"); len(before) > 0 {
			lines = before
		}
	}
	end := len(lines)
	for end > 0 && !s.endsLine(lines[end-1]) {
		end--
	}
	return lines[:end], false, nil
}

// read makes size bytes unread, unless the input ends first. It is not io.ReadFull,
// which would make a cut-off stream's ErrUnexpectedEOF look like its own.
func (s *stream) read(size int) error {
	if s.ended || len(s.unread) >= size {
		return nil
	}
	if len(s.buffer) < size {
		s.buffer = make([]byte, size)
	}
	filled := copy(s.buffer, s.unread)
	for filled < size && !s.ended {
		n, err := s.source.Read(s.buffer[filled:size])
		if err != nil && err != io.EOF {
			return err
		}
		filled += n
		s.ended = err != nil && filled < size
	}
	s.unread = s.buffer[:filled]
	if s.ended && filled > 0 {
		return s.endLastRecord()
	}
	return nil
}

func (s *stream) endLastRecord() error {
	if s.terminator == 0 && !s.begun && bytes.IndexByte(s.unread, 0) < 0 && bytes.IndexByte(s.unread, '\n') >= 0 {
		return failure.New(failure.LineEnds, "it ends in a line feed and the input has no NUL, so all its lines would be one record").
			Advise("leave out {zero}").AtLine(1)
	}
	if !s.endsLine(s.unread[len(s.unread)-1]) {
		s.unread = append(s.unread, s.terminator)
	}
	return nil
}

func (s *stream) skip(size int) {
	s.unread = s.unread[size:]
	s.begun = true
}

// A cutter returns the length of the whole records that the lines begin with. It
// stops at the first end of a record after batchSize, so that the short records that
// follow a long one do not all come in one batch.
type cutter func(lines []byte) int

// fill is Reader.Fill, for the records that cut finds.
func (s *stream) fill(b *Batch, cut cutter) error {
	// Doubling keeps the search for a long record's end linear.
	for size := batchSize; ; size = min(2*size, MaxSize+1) {
		lines, last, err := s.peek(size)
		if err != nil {
			return err
		}
		length := cut(lines)
		switch {
		case length > MaxSize+1:
			return errLongLine()
		case length > 0:
		case last && len(lines) == 0:
			return io.EOF
		case last:
			return errOpenQuote().AtLine(1)
		case size <= MaxSize:
			continue
		case len(lines) > 0:
			return failure.New(failure.LongRecord, "a quote is not closed, or the row is longer than the limit of %d MiB", MaxSize>>20).
				Advise("if quotes are only text here, pass {quote} none").AtLine(1)
		default:
			return errLongLine()
		}
		s.skip(length)
		s.give(b, lines[:length])
		return nil
	}
}

// give makes text, which has just been skipped, the batch's.
func (s *stream) give(b *Batch, text []byte) {
	switch {
	case len(text) > largeSize:
		b.Text = text
	case len(s.unread) < len(text) && len(s.buffer) <= largeSize+1:
		// The two trade buffers, so that only the little that is unread is copied.
		s.unread = append(b.Text, s.unread...)
		s.buffer = s.unread[:cap(s.unread)]
		b.Text = text
	default:
		b.Text = append(b.Text, text...)
	}
}

func errLongLine() error {
	return failure.New(failure.LongRecord, "it is longer than the limit of %d MiB", MaxSize>>20).AtLine(1)
}

// cutLines is the cutter for records of one line each.
func (s *stream) cutLines(lines []byte) int {
	if len(lines) <= batchSize {
		return len(lines)
	}
	c := newCursor(dialect{lineEnds: s.lineEnds}, lines)
	c.seek(batchSize - 1)
	c.skipLine()
	return c.at
}
