package diff

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/wire"
)

// A row's element is the number of equal rows before it, and then its cells in the order of
// Table.places, each after its length. Cells beyond the header follow. Empty cells at the end are
// left off, so a short row equals a padded one.
//
// An element keeps the case of its cells, even where that is ignored. It is all that the other
// side has to print from, and a comparison drops the rows that differ only in case.

// An encoder makes the elements of one batch's rows. It stays with the batch, so that its memory
// is used again.
type encoder struct {
	table *Table
	// keyMaker spells the key's cells, and cellMaker the others.
	keyMaker, cellMaker keys.Maker

	cells, ordered []records.Cell
	given          []bool // for each of ordered
	memory         []byte
	elements       [][]byte
	// entries are what a comparison makes of the batch, for its sorter.
	entries []byte
}

// encoderOf returns the batch's encoder, with no elements.
func (t *Table) encoderOf(b *records.Batch) *encoder {
	e, ok := b.Kept.(*encoder)
	if !ok {
		e = &encoder{table: t}
		b.Kept = e
	}
	e.keyMaker.Reset(keys.Rules{Raw: t.format.Raw, Trim: t.format.Trim})
	e.cellMaker.Reset(keys.Rules{Raw: t.format.Raw})
	e.memory = e.memory[:0]
	e.elements = e.elements[:0]
	e.entries = e.entries[:0]
	return e
}

// add makes the element of one of the batch's records, and returns it.
func (e *encoder) add(reader records.Reader, b *records.Batch, record []byte, earlier uint32) (element []byte, err error) {
	t := e.table
	e.cells, err = reader.Cells(b, record, e.cells[:0])
	if err != nil {
		return nil, err
	}
	row, err := e.inOrder(e.cells)
	if err != nil {
		return nil, err
	}
	for _, place := range t.unmatched {
		if place < len(row) && !isBlank(row[place].Value) {
			return nil, errValueWithoutPartner("MINE", t.heading.label(place), row[place].Value)
		}
	}
	start := len(e.memory)
	// Most rows are ASCII, and it is quicker to ask that of the whole element than of each cell.
	memory := e.appendElement(e.memory, row, earlier, true)
	if !keys.IsASCII(memory[start:]) {
		memory = e.appendElement(memory[:start], row, earlier, false)
	}
	// When the memory moves, the earlier elements still point at good bytes.
	e.memory = memory
	element = slices.Clip(memory[start:])
	e.elements = append(e.elements, element)
	return element, nil
}

func (e *encoder) appendElement(memory []byte, row []records.Cell, earlier uint32, assumeASCII bool) []byte {
	t := e.table
	memory = binary.AppendUvarint(memory, uint64(earlier))
	end := len(memory)
	for i, place := range t.places {
		var value []byte
		if place != noColumn && place < len(row) {
			value = row[place].Value
		}
		isKey := i < len(t.heading.key)
		mayNeedTrim := (isKey || t.selection.Trim) && !keys.HasPlainEnds(value)
		if mayNeedTrim || !assumeASCII {
			value = e.spell(value, isKey)
		}
		memory = appendCell(memory, value)
		if len(value) > 0 {
			end = len(memory)
		}
	}
	if len(row) > len(t.heading.names) && t.selection.Only == "" {
		for _, cell := range row[len(t.heading.names):] {
			memory = appendCell(memory, e.spell(cell.Value, false))
			if !isBlank(cell.Value) {
				end = len(memory)
			}
		}
	}
	return memory[:end]
}

// inOrder returns a row's cells by the places of their columns.
func (e *encoder) inOrder(cells []records.Cell) ([]records.Cell, error) {
	t := e.table
	if t.placeOf == nil {
		return cells, nil
	}
	names := t.heading.names
	e.ordered = append(e.ordered[:0], make([]records.Cell, len(names))...)
	e.given = append(e.given[:0], make([]bool, len(names))...)
	for place, cell := range cells {
		// Most rows name their cells in the same order, which spares the lookup.
		isColumn := place < len(names) && names[place] == cell.Name
		if !isColumn {
			place, isColumn = t.placeOf[cell.Name]
		}
		if !isColumn { // It is a null where other rows have an object.
			continue
		}
		// To keep either value would hide a change to the other.
		if e.given[place] && slices.Contains(t.places, place) {
			return nil, failure.New(failure.Column, "a row has two fields named %.100q", cell.Name).
				Advise("rename one, or leave both out with {ignore-columns}")
		}
		e.given[place] = true
		e.ordered[place] = cell
	}
	return e.ordered, nil
}

// spell returns a cell as it is compared. Only a trimmed key can be refused, and the reader has
// done that already.
func (e *encoder) spell(value []byte, isKey bool) []byte {
	if isKey {
		value, _ = e.keyMaker.Text(value)
		return value
	}
	if e.table.selection.Trim {
		value = bytes.TrimSpace(value)
	}
	value, _ = e.cellMaker.Text(value)
	return value
}

func isBlank(value []byte) bool { return len(bytes.TrimSpace(value)) == 0 }

func appendCell(element, value []byte) []byte {
	return append(binary.AppendUvarint(element, uint64(len(value))), value...)
}

var errElement = wire.Malformed("an element that is not a row")

// decode appends an element's cells to values, and returns how many equal rows came before it.
// The element may be a peer's.
func decode(values [][]byte, element []byte) (_ [][]byte, earlier uint64, err error) {
	earlier, size := binary.Uvarint(element)
	if size <= 0 {
		return values, 0, errElement
	}
	for rest := element[size:]; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		// The limit leaves room for a key that names every column again.
		if size <= 0 || length > uint64(len(rest)-size) || len(values) == 2*records.ColumnsMax {
			return values, 0, errElement
		}
		values = append(values, rest[size:][:length])
		rest = rest[size+int(length):]
	}
	return values, earlier, nil
}
