package diff

import (
	"bufio"
	"container/heap"
	"errors"
	"io"
	"slices"
)

// runBufferSize is how much of each run is in memory while they are merged.
const runBufferSize = 32 << 10

// spillRun moves the entries from memory to the spill, in order.
func (s *sorter) spillRun() error {
	if s.spill == nil {
		spill, err := s.storage.NewSpill()
		if err != nil {
			return err
		}
		s.spill = spill
		s.runEnds = []int64{0}
	}
	s.sortSlots()
	out := bufio.NewWriterSize(s.spill, 256<<10)
	for _, slot := range s.slots {
		packed := s.packed[slot.at:]
		_, _ = out.Write(packed[:packedSize(packed)]) // Flush repeats any error.
	}
	s.runEnds = append(s.runEnds, s.runEnds[len(s.runEnds)-1]+int64(len(s.packed)))
	s.packed = s.packed[:0]
	s.slots = s.slots[:0]
	return out.Flush()
}

// A run reads one sorted part of a spill.
type run struct {
	source *bufio.Reader
	packed []byte
	first  entry
}

// advance reads the run's next entry, or returns io.EOF.
func (r *run) advance() error {
	lengths, err := r.source.Peek(lengthsSize)
	if err != nil {
		return err
	}
	size := packedSize(lengths)
	r.packed = slices.Grow(r.packed[:0], size)[:size]
	_, err = io.ReadFull(r.source, r.packed)
	r.first = unpackEntry(r.packed)
	return err
}

// runs is a heap, with the run whose first entry is least on top.
type runs []*run

func (h runs) Len() int           { return len(h) }
func (h runs) Less(i, j int) bool { return compareEntries(h[i].first, h[j].first) < 0 }
func (h runs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (s *sorter) merge(visit func(entry) error) error {
	if len(s.slots) > 0 {
		if err := s.spillRun(); err != nil {
			return err
		}
	}
	s.packed = nil
	s.slots = nil
	var open runs
	for i, end := range s.runEnds[1:] {
		start := s.runEnds[i]
		r := &run{source: bufio.NewReaderSize(io.NewSectionReader(s.spill, start, end-start), runBufferSize)}
		if err := r.advance(); err != nil {
			return err
		}
		heap.Push(&open, r)
	}
	for len(open) > 0 {
		if err := visit(open[0].first); err != nil {
			return err
		}
		err := open[0].advance()
		switch {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return nil
}
