package diff

import (
	"fmt"
	"iter"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

// loaded is what a Table keeps of its rows: 20 bytes for each, and 4 more if any repeat.
type loaded struct {
	// indexes are those of the rows' elements in the set. A batch's begin at its number in firsts.
	indexes []uint32
	firsts  []int
	// earlier says for each row of each batch how many equal ones come before it. It is nil if
	// no row repeats.
	earlier [][]uint32
}

// Load hashes the rows, and returns them as a side of a session. Count is about how many there are, or 0.
func (t *Table) Load(count int) (session.Side, error) {
	side, sizes, err := t.hash(count)
	if err != nil || side.Tally.Count == int64(side.Set.Len()) {
		return side, err
	}
	// Equal rows have become one element, and must be told apart by their numbers.
	seen := make([]uint32, side.Set.Len())
	for number, size := range sizes {
		earlier := make([]uint32, size)
		for i, index := range t.indexes[t.firsts[number]:][:size] {
			earlier[i] = seen[index]
			seen[index]++
		}
		t.earlier = append(t.earlier, earlier)
	}
	side, _, err = t.hash(int(side.Tally.Count))
	return side, err
}

// hash also returns how many rows each batch has.
func (t *Table) hash(count int) (side session.Side, sizes []int, err error) {
	side = session.Side{KeyRules: t.descriptor(), Keys: t.elementsAt(always), KeysAt: t.elementsAt}
	t.indexes = nil
	t.firsts = nil
	var builder intersect.Builder
	builder.Grow(count)
	work := func(reader records.Reader, b *records.Batch) {
		b.First = builder.Add(t.encode(reader, b, always)...)
	}
	err = t.input.Scan(work, func(b *records.Batch) error {
		t.firsts = append(t.firsts, b.First)
		sizes = append(sizes, len(b.Records))
		side.Tally.Add(b.Kept.(*encoder).elements...)
		if side.Tally.Count > intersect.MaxLen {
			return fmt.Errorf("%s has more than the limit of %d rows", t.name, intersect.MaxLen)
		}
		return nil
	})
	if err == nil {
		side.Set, t.indexes, err = builder.SetInOrder()
	}
	return side, sizes, err
}

// descriptor names the function from rows to elements. A change to any element needs a new version in it.
func (t *Table) descriptor() string {
	descriptor := "rows/1"
	if t.selection.Trim {
		descriptor += "+trim"
	}
	return descriptor + " by " + t.format.Descriptor()
}

func (t *Table) earlierOf(b *records.Batch, row int) uint32 {
	if t.earlier == nil {
		return 0
	}
	return t.earlier[b.Number][row]
}

func (t *Table) indexesOf(b *records.Batch) []uint32 {
	return t.indexes[t.firsts[b.Number]:][:len(b.Records)]
}

func always(int) bool { return true }

// encode returns the elements of the wanted rows of a batch, or makes the batch fail.
func (t *Table) encode(reader records.Reader, b *records.Batch, wanted func(row int) bool) [][]byte {
	e := t.encoderOf(b)
	for row, record := range b.Records {
		if !wanted(row) {
			continue
		}
		if _, err := e.add(reader, b, record, t.earlierOf(b, row)); err != nil {
			b.Fail(err)
			return nil
		}
	}
	return e.elements
}

// elementsAt is for intersect.Options.ElementsAt.
func (t *Table) elementsAt(wanted func(index int) bool) iter.Seq2[[]byte, error] {
	work := func(reader records.Reader, b *records.Batch) {
		indexes := t.indexesOf(b)
		t.encode(reader, b, func(row int) bool { return wanted(int(indexes[row])) })
	}
	return records.YieldFrom(t.input, work, func(b *records.Batch) [][]byte { return b.Kept.(*encoder).elements })
}
