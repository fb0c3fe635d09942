//go:build (amd64 || (wasm && kernels)) && !purego

package records

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/keys"
)

const blockSize = 64 // bytes, which are the bits of a mark

// Each processor has a function markLineFeeds, which sets a bit for each LF in one or more
// blocks of text. It gives up unless the text is plain: ASCII without NUL or CR.

// splitPlain is Split for the commonest batch, whose text is plain and whose lines are all their
// own keys. One pass checks the text and finds its lines. If it reports false, it has added nothing.
func (r *lineReader) splitPlain(b *Batch) bool {
	f := &r.format
	if f.Files != 0 || f.Columns != 0 || f.options.Zero || b.isLarge() || !b.markPlain() {
		return false
	}
	count := 0
	for _, mark := range b.marks {
		count += bits.OnesCount64(mark)
	}
	lines := b.Text
	if f.Fold && !f.Raw {
		b.maker.Reset(f.Rules)
		lines = b.maker.FoldASCII(b.Text)
	}
	records := slices.Grow(b.Records, count)[:count]
	found := slices.Grow(b.Keys, count)[:count]
	if !cutAtMarks(records, found, b.Text, lines, b.marks, f.Raw) {
		return false
	}
	b.Records = records
	b.Keys = found
	b.Lines = count
	return true
}

// markPlain fills the batch's marks, and reports whether its text is plain.
func (b *Batch) markPlain() bool {
	whole := len(b.Text) / blockSize
	b.marks = slices.Grow(b.marks[:0], whole+1)[:whole+1]
	if whole > 0 && !markLineFeeds(&b.marks[0], &b.Text[0], whole) {
		return false
	}
	last := bytes.Repeat([]byte{' '}, blockSize)
	copy(last, b.Text[whole*blockSize:])
	return markLineFeeds(&b.marks[whole], &last[0], 1)
}

// cutAtMarks takes the records from text, and their keys from lines. Unless they are raw, it
// gives up at a line that may need trimming.
func cutAtMarks(records, found [][]byte, text, lines []byte, marks []uint64, raw bool) bool {
	n, start := 0, 0
	for block, mark := range marks {
		for ; mark != 0; mark &= mark - 1 {
			stop := block*blockSize + bits.TrailingZeros64(mark)
			key := lines[start:stop]
			if !keys.HasPlainEnds(key) && !raw {
				return false
			}
			records[n] = text[start : stop+1]
			found[n] = key
			start = stop + 1
			n++
		}
	}
	return true
}
