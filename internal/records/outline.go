package records

import (
	"math"
	"slices"
)

// An Outline remembers where an input's records end, in two bytes each. A later read of the
// same bytes that needs no keys can then do without splitting. The zero value is empty.
type Outline struct{ batches []batchOutline }

// A batchOutline is empty if the batch has to be split again.
type batchOutline struct {
	lengths []uint16
	keyless []int
	lines   int
}

// Note adds the input's next batch, which a reader from [Format.Open] has split.
func (o *Outline) Note(b *Batch) {
	lengths := make([]uint16, len(b.Records))
	total := 0
	for i, record := range b.Records {
		lengths[i] = uint16(min(len(record), math.MaxUint16))
		total += int(lengths[i])
	}
	var outline batchOutline
	// The lengths fall short if a record is too long for them, or some text is in no record.
	if total == len(b.Text) {
		outline = batchOutline{lengths, slices.Clone(b.keyless), b.Lines}
	}
	o.batches = append(o.batches, outline)
}

// Follow returns a reader of the same records as r, which must read the input that was
// noted. Its batches may lack their Keys.
func (o *Outline) Follow(r Reader) Reader { return outlinedReader{r, o.batches} }

type outlinedReader struct {
	Reader
	batches []batchOutline
}

func (r outlinedReader) Split(b *Batch) error {
	if b.Number >= len(r.batches) || len(r.batches[b.Number].lengths) == 0 {
		return r.Reader.Split(b)
	}
	outline := r.batches[b.Number]
	records := slices.Grow(b.Records, len(outline.lengths))[:len(outline.lengths)]
	text := b.Text
	for i, length := range outline.lengths {
		// Splitting changes nothing in a text but the lone CR that ends a record.
		records[i] = withLineFeed(text[:length])
		text = text[length:]
	}
	b.Records = records
	b.keyless = append(b.keyless, outline.keyless...)
	b.Lines = outline.lines
	return nil
}
