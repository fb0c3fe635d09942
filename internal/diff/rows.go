package diff

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

// A rowComparison sorts the odd rows of two tables by their keys. An entry's value is the side
// and the element, after a hash of the folded cells if case is ignored. An empty value says that
// a row which both sides have has the key too.
type rowComparison struct {
	table  *Table
	sorter sorter
	// theirKeys marks the hashes of the keys of THEIRS's odd rows. A false mark costs only an entry.
	theirKeys ids.Bitmap
	packer    rowPacker
	entry     []byte
	same      int64
}

// Compare returns the comparison of all the cells of the two tables' rows. It follows Load.
func (t *Table) Compare(storage Storage) Comparison {
	const marksPerRow = 16
	return &rowComparison{
		table:     t,
		sorter:    sorter{storage: storage},
		theirKeys: ids.NewBitmap(1 + marksPerRow*min(len(t.indexes), 1<<26)),
		packer:    rowPacker{table: t},
	}
}

func (c *rowComparison) markOf(key []byte) int {
	return int(ids.Scale(xxh3.Hash(key), 64*uint64(len(c.theirKeys))))
}

func (c *rowComparison) AddTheirs(element []byte) error {
	key, err := c.packer.read(element)
	if err != nil {
		return err
	}
	for source, label := range c.table.theirLabels {
		if value := valueAt(c.packer.values, source); !isBlank(value) {
			return errValueWithoutPartner("THEIRS", label, value)
		}
	}
	c.theirKeys.Mark(c.markOf(key))
	c.entry = c.packer.appendEntry(c.entry[:0], key, theirs, element)
	return c.sorter.addPacked(c.entry)
}

func (c *rowComparison) AddMine(result *intersect.Result) error {
	t := c.table
	c.same = int64(result.Common)
	if result.Common == max(result.Mine, result.Theirs) {
		return nil
	}
	shared := ids.MarksOf(result.Mine, result.SharedAt)
	work := func(reader records.Reader, b *records.Batch) {
		e := t.encoderOf(b)
		packer := rowPacker{table: t}
		isShared := shared.Gather(t.indexesOf(b))
		for row, key := range b.KeysOfRecords() {
			if isShared.Has(row) {
				if len(key) > 0 && c.theirKeys.Has(c.markOf(key)) {
					e.entries = appendEntry(e.entries, key)
				}
				continue
			}
			element, err := e.add(reader, b, b.Records[row], t.earlierOf(b, row))
			if err == nil {
				key, err = packer.read(element)
			}
			if err != nil {
				b.Fail(err)
				return
			}
			e.entries = packer.appendEntry(e.entries, key, mine, element)
		}
	}
	return t.input.Scan(work, func(b *records.Batch) error { return c.sorter.addPacked(b.Kept.(*encoder).entries) })
}

func (c *rowComparison) Shape() Shape { return c.table.view().Shape }

func (c *rowComparison) Changes(visit func(*Change) error) (same int64, err error) {
	p := pairer{view: c.table.view(), fold: c.table.format.Fold, visit: visit}
	err = c.sorter.each(p.add)
	if err == nil {
		err = p.endGroup()
	}
	return c.same + p.same, err
}

func (c *rowComparison) Close() { c.sorter.close() }

// A rowPacker makes the entries of odd rows.
type rowPacker struct {
	table  *Table
	maker  keys.Maker
	values [][]byte
	folded []byte
}

// read decodes an element, and returns its key as a reader makes it.
func (p *rowPacker) read(element []byte) (key []byte, err error) {
	p.values, _, err = decode(p.values[:0], element)
	if err != nil {
		return nil, err
	}
	keySize := len(p.table.heading.key)
	for len(p.values) < keySize {
		p.values = append(p.values, nil)
	}
	p.maker.Reset(p.table.format.Rules)
	return p.maker.Cells(p.values[:keySize])
}

// appendEntry is for the element that was read last.
func (p *rowPacker) appendEntry(packed, key []byte, side byte, element []byte) []byte {
	if !p.table.format.Fold {
		return appendEntry(packed, key, []byte{side}, element)
	}
	p.folded = p.folded[:0]
	for _, value := range p.values {
		p.folded = appendCell(p.folded, keys.Fold(value))
	}
	hash := ids.Of(p.folded)
	return appendEntry(packed, key, hash[:], []byte{side}, element)
}

func equalCells(a, b []byte, fold bool) bool {
	return bytes.Equal(a, b) || fold && bytes.Equal(keys.Fold(a), keys.Fold(b))
}
