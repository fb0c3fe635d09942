// Package bittable is the table of Kurtz and Manber's section 2, as published:
// N plain bits, of which bit j is set if a candidate hashes to j.
package bittable

import (
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// MaxCells keeps a table's bytes countable in 32 bits.
const MaxCells = 1<<34 - 8

// A Table is one side's candidates under one function. It holds their cells and
// not the bits, since N follows a size that the peer has only declared.
type Table struct {
	size       uint64
	candidates ids.View
	cells      []uint64
}

// Build hashes the candidates.
func Build(candidates ids.View, f Function) *Table {
	t := &Table{f.Cells, candidates, make([]uint64, candidates.Len())}
	weights := f.weights()
	parallel.Spans(len(t.cells), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			t.cells[i] = f.cell(candidates.At(i), &weights)
		}
	})
	return t
}

// Bytes is the length of a table of so many cells.
func Bytes(cells uint64) int { return int((cells + 7) / 8) }

// Write sends the bits, a window at a time.
func (t *Table) Write(w *wire.Writer) {
	size := Bytes(t.size)
	window := make([]byte, min(size, max(8*len(t.cells), 1<<20)))
	for start := 0; start < size && w.Err() == nil; start += len(window) {
		clear(window)
		for _, cell := range t.cells {
			if at := cell/8 - uint64(start); at < uint64(len(window)) {
				window[at] |= 1 << (cell % 8)
			}
		}
		w.Bytes(window[:min(len(window), size-start)])
	}
}

// Eliminate returns the candidates whose cell is set in the other side's bits.
// Both used one function, so every common element survives.
func (t *Table) Eliminate(theirs []byte) ids.View {
	passed := ids.NewBitmap(len(t.cells))
	for i, cell := range t.cells {
		passed[i/64] |= uint64(theirs[cell/8]>>(cell%8)&1) << (i % 64)
	}
	return t.candidates.Marked(passed)
}

// Size returns N.
func (t *Table) Size() uint64 { return t.size }
