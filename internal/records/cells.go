package records

import (
	"bytes"
	"errors"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// ColumnsMax is the most cells that Reader.Cells gives for one row.
const ColumnsMax = columnsMax

// A Cell is one value of a row. Under a Header that has Columns, a row's cells come in their
// order, and there may be fewer or more of them. Otherwise each cell has a Name.
type Cell struct {
	// Name is the column's, where each row names its own cells. A nested field has a dotted path.
	Name string
	// Value is the cell's text, without the quotes or escapes of its format. It is empty
	// for a null, and lasts as long as the batch does.
	Value []byte
}

// columnNames is Header.Columns.
func (t *tableReader) columnNames() []string {
	if t.width == anyWidth {
		return []string{}
	}
	names := make([]string, min(t.width, columnsMax))
	for place, name := range t.names {
		names[place] = strings.TrimSpace(name)
	}
	return names
}

func (t *tableReader) Cells(b *Batch, record []byte, row []Cell) ([]Cell, error) {
	if t.format.KeysOnly && t.format.converted == Parquet {
		return row, errors.New("only the key's columns were read")
	}
	// A row without quotes is one line, and has no need of a cursor. Its first byte shows
	// that it has no byte-order mark.
	if record[0] < 0x80 && t.separator != 0 && bytes.IndexByte(record, '"') < 0 {
		return t.plainCells(record, row)
	}
	var err error
	t.eachCellOf(record, func(place int, each cell) {
		if place < columnsMax {
			row = append(row, Cell{Value: t.value(b, each, place)})
		} else {
			err = errTooManyCells()
		}
	})
	return row, err
}

func (t *tableReader) plainCells(record []byte, row []Cell) ([]Cell, error) {
	rest := record[:len(record)-1]
	for t.returnsEnd && len(rest) > 0 && rest[len(rest)-1] == '\r' {
		rest = rest[:len(rest)-1]
	}
	for place := range columnsMax {
		length := bytes.IndexByte(rest, t.separator)
		value := rest
		if length >= 0 {
			value = rest[:length]
		}
		if len(value) > 0 && value[0] == ' ' {
			value = t.value(nil, cell{Text: value}, place)
		}
		row = append(row, Cell{Value: value})
		if length < 0 {
			return row, nil
		}
		rest = rest[length+1:]
	}
	return row, errTooManyCells()
}

func errTooManyCells() error {
	return failure.New(failure.WideRow, "a row has more than the limit of %d cells", columnsMax)
}
