package store

import (
	"encoding/binary"
	"io"
	"iter"
	"slices"
)

const (
	// segmentSize bounds what the removal of a key rewrites.
	segmentSize = 2 << 20
	// smallSegmentMax is the size below which a segment is rewritten with its neighbours,
	// which keeps many small changes from leaving many small files.
	smallSegmentMax = 256 << 10
	// pendingMax is how many bytes of keys are gathered for one write to a file.
	pendingMax = 64 << 10
)

// A segment is a file of keys, each after its length as a varint. Keys are in
// the order they came, and may repeat.
type segment struct {
	seal
	Keys int64 `json:"keys"`
}

func countKeys(segments []segment) (n int64) {
	for _, s := range segments {
		n += s.Keys
	}
	return n
}

func appendKey(dst, key []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

// keysIn yields the keys of a segment's contents, as far as they are whole.
func keysIn(contents []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rest := contents
		for {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) {
				return
			}
			rest = rest[n:]
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// readSegment returns a segment's contents, in buffer if they fit.
func (s *Store) readSegment(segment segment, buffer []byte) ([]byte, error) {
	contents, err := s.readWhole(segment.seal, buffer)
	if !s.canMend(segment.seal, err) {
		return contents, err
	}
	if err := s.backend.fetch(segment.seal); err != nil {
		return nil, err
	}
	return s.readWhole(segment.seal, buffer)
}

func (s *Store) readWhole(want seal, buffer []byte) ([]byte, error) {
	file, err := s.openFile(want)
	if err != nil {
		return nil, err
	}
	defer file.close()
	contents := slices.Grow(buffer[:0], int(file.size))[:file.size]
	_, err = io.ReadFull(file, contents)
	return contents, err
}

// keysOf yields the keys of the segments, in a buffer that is then reused.
func (s *Store) keysOf(segments []segment) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var contents []byte
		var err error
		for _, segment := range segments {
			if contents, err = s.readSegment(segment, contents); err != nil {
				yield(nil, err)
				return
			}
			for key := range keysIn(contents) {
				if !yield(key, nil) {
					return
				}
			}
		}
	}
}

// A segmentWriter writes keys to as many segments as they take.
type segmentWriter struct {
	draft *draft
	// segments are those that are complete.
	segments []segment

	// file is the segment under way, or nil if nothing has been written to it yet.
	file *sealWriter
	// pending has the keys that have yet to be written to file, and keys counts those in both.
	pending []byte
	keys    int64
}

func (w *segmentWriter) add(key []byte) error {
	w.pending = appendKey(w.pending, key)
	w.keys++
	if len(w.pending) < pendingMax {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	if w.file.size < segmentSize {
		return nil
	}
	return w.endSegment()
}

// keep takes a segment over as it is.
func (w *segmentWriter) keep(s segment) error {
	err := w.endSegment()
	w.segments = append(w.segments, s)
	return err
}

func (w *segmentWriter) flush() (err error) {
	if w.file == nil {
		if w.file, err = w.draft.files.create("keys", firstFormat); err != nil {
			return err
		}
	}
	_, err = w.file.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// endSegment completes the segment under way, if there is one.
func (w *segmentWriter) endSegment() error {
	if w.keys == 0 {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	written, err := w.draft.files.complete(w.file)
	w.segments = append(w.segments, segment{seal: written, Keys: w.keys})
	w.file = nil
	w.keys = 0
	return err
}

// finish returns all the segments.
func (w *segmentWriter) finish() ([]segment, error) {
	err := w.endSegment()
	return w.segments, err
}
