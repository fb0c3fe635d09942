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
	// tailSize is how small a last segment must be to be rewritten with new keys,
	// which keeps many small changes from leaving many small files.
	tailSize = 256 << 10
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
		for rest := contents; ; {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) || !yield(rest[n:][:size]) {
				return
			}
			rest = rest[n:][size:]
		}
	}
}

// readSegment returns a segment's contents, in buffer if they fit.
func (s *Store) readSegment(segment segment, buffer []byte) ([]byte, error) {
	contents, err := s.readWhole(segment.seal, buffer)
	if canMend(segment.seal, err) {
		if err = s.fetch(segment.seal); err == nil {
			return s.readWhole(segment.seal, buffer)
		}
	}
	return contents, err
}

func (s *Store) readWhole(want seal, buffer []byte) ([]byte, error) {
	file, err := openSealed(s.path(want.File), &want)
	if err != nil {
		return nil, err
	}
	defer file.close()
	contents := slices.Grow(buffer[:0], int(file.size))[:file.size]
	_, err = io.ReadFull(file, contents)
	return contents, err
}

// keysOf yields the keys of the segments, in a buffer that is then reused.
func (s *Store) keysOf(segments ...segment) iter.Seq2[[]byte, error] {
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
	draft    *draft
	segments []segment // complete

	file    *sealWriter
	keys    int64 // in file and pending
	pending []byte
}

func (w *segmentWriter) add(key []byte) error {
	w.pending = appendKey(w.pending, key)
	if w.keys++; len(w.pending) < 64<<10 {
		return nil
	}
	if err := w.flush(); err != nil || w.file.size < segmentSize {
		return err
	}
	return w.end()
}

// copy adds the keys of a segment's contents, less those in except.
func (w *segmentWriter) copy(contents []byte, except map[string]bool) error {
	for key := range keysIn(contents) {
		if except[string(key)] {
			continue
		}
		if err := w.add(key); err != nil {
			return err
		}
	}
	return nil
}

// keep takes a segment over as it is.
func (w *segmentWriter) keep(s segment) error {
	err := w.end()
	w.segments = append(w.segments, s)
	return err
}

func (w *segmentWriter) flush() (err error) {
	if w.file == nil {
		if w.file, err = w.draft.create("keys"); err != nil {
			return err
		}
	}
	_, err = w.file.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// end completes the segment under way, if there is one.
func (w *segmentWriter) end() error {
	if w.keys == 0 {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	seal, err := w.file.close()
	w.segments, w.file, w.keys = append(w.segments, segment{seal, w.keys}), nil, 0
	return err
}
