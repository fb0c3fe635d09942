package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

func appendCSVHeader(out []byte, shape *Shape) []byte {
	if shape.Unit != Rows {
		return append(out, "change,mine,theirs\n"...)
	}
	out = fmt.Appendf(out, "%s,%s", shape.freeName("change"), shape.freeName("side"))
	for _, column := range shape.Columns {
		out = appendCSVCell(out, []byte(column.Name))
	}
	return append(out, '\n')
}

// freeName returns a name that none of the table's own columns has.
func (s *Shape) freeName(name string) string {
	for slices.ContainsFunc(s.Columns, func(column Column) bool { return strings.EqualFold(column.Name, name) }) {
		name = "_" + name
	}
	return name
}

// appendCSV writes a line or a file as one row, and a table's row once for each side that has it.
func appendCSV(out []byte, shape *Shape, change *Change) []byte {
	if shape.Unit == Rows {
		out = appendCSVRow(out, shape, change.Kind, "mine", change.Mine)
		return appendCSVRow(out, shape, change.Kind, "theirs", change.Theirs)
	}
	out = append(out, change.Kind.String()...)
	out = appendCSVCell(out, valueIn(change.Mine, 0))
	out = appendCSVCell(out, valueIn(change.Theirs, 0))
	return append(out, '\n')
}

func appendCSVRow(out []byte, shape *Shape, kind Kind, side string, cells []Cell) []byte {
	if len(cells) == 0 {
		return out
	}
	out = append(out, kind.String()...)
	out = append(out, ',')
	out = append(out, side...)
	for column := range max(len(shape.Columns), len(cells)) {
		out = appendCSVCell(out, valueIn(cells, column))
	}
	return append(out, '\n')
}

// valueIn also serves a row of which only the key is known.
func valueIn(cells []Cell, column int) []byte {
	if column < len(cells) && cells[column].Column == column {
		return cells[column].Value
	}
	for _, cell := range cells {
		if cell.Column == column {
			return cell.Value
		}
	}
	return nil
}

// appendCSVCell writes a comma and a cell.
func appendCSVCell(out, value []byte) []byte {
	out = append(out, ',')
	if looksLikeFormula(value) {
		value = slices.Concat([]byte{'\''}, value)
	}
	if !slices.ContainsFunc(value, needsQuotes) {
		return append(out, value...)
	}
	out = append(out, '"')
	out = append(out, bytes.ReplaceAll(value, []byte{'"'}, []byte(`""`))...)
	return append(out, '"')
}

// needsQuotes includes the semicolon and the tab. A spreadsheet may split there, and a formula could follow.
func needsQuotes(c byte) bool {
	return c == ',' || c == ';' || c == '"' || c == '\t' || c == '\r' || c == '\n'
}

// looksLikeFormula reports whether a spreadsheet might run a cell. A signed number, such as
// -1.5e3 or +442079460000, is only a number.
func looksLikeFormula(value []byte) bool {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return false
	}
	switch value[0] {
	case '=', '@':
		return true
	case '+', '-':
		digits, exponent, _ := bytes.Cut(bytes.ToLower(value[1:]), []byte{'e'})
		isNumber := len(bytes.Trim(digits, "0123456789.,")) == 0 && len(bytes.Trim(exponent, "0123456789+-")) == 0
		return !isNumber || len(digits) == 0 && len(value) > 1
	}
	return false
}

func appendCSVSummary(out []byte, _ *Shape, counts Counts) []byte {
	out = fmt.Appendf(out, "%s,same\n", strings.Join(kindNames[:], ","))
	for _, count := range counts.Kinds {
		out = fmt.Appendf(out, "%d,", count)
	}
	return fmt.Appendf(out, "%d\n", counts.Same)
}
