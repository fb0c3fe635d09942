package keys

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/failure"
)

// ByteOrderMark is U+FEFF in UTF-8. At the start of a line it is no part of the text.
const ByteOrderMark = "\ufeff"

// A Maker makes many keys under the same rules, without an allocation for each.
// A key may share the memory of its text or of the Maker, until Reset.
type Maker struct {
	Rules

	buffer []byte
	// lenient lets through what a new key may not hold, to find a stored key that does.
	lenient bool
}

// Reset lets the Maker reuse the memory of its keys so far.
func (m *Maker) Reset(rules Rules) {
	m.Rules = rules
	m.buffer = m.buffer[:0]
}

// Text returns the key of a line or a cell, which is empty if the text is blank.
func (m *Maker) Text(text []byte) ([]byte, error) {
	key := m.normalize(text)
	if m.Trim && m.Files == 0 && !m.lenient && !HasPlainEnds(key) {
		return key, checkMarks(key)
	}
	return key, nil
}

// Cells returns the key of a row's key cells, which is empty if they all are.
// A composite key is a row of CSV, so its parts cannot run together.
func (m *Maker) Cells(cells [][]byte) ([]byte, error) {
	if len(cells) == 1 {
		return m.Text(cells[0])
	}
	m.reserve(cells)
	start := len(m.buffer)
	size := 0
	for _, cell := range cells {
		partStart := len(m.buffer)
		part, err := m.Text(cell)
		if err != nil {
			return nil, err
		}
		size += len(part)
		isQuoted := slices.ContainsFunc(part, needsQuotes)
		// Text may have made the part in this very place.
		row := m.buffer[:partStart]
		row = append(row, part...)
		if isQuoted {
			row = quoteLast(row, partStart)
		}
		row = append(row, ',')
		m.buffer = row
	}
	if size == 0 {
		m.buffer = m.buffer[:start]
		return nil, nil
	}
	lastComma := len(m.buffer) - 1
	return m.buffer[start:lastComma], nil
}

// reserve makes room for a long composite key at once. A buffer that grew with each part would
// leave copies behind.
func (m *Maker) reserve(cells [][]byte) {
	size := 0
	for _, cell := range cells {
		size += len(cell)
	}
	if size <= pieceSize {
		return
	}
	room := 0
	for _, cell := range cells {
		room += roomFor(cell) + bytes.Count(cell, []byte{'"'}) + len(`"",`)
	}
	m.buffer = slices.Grow(m.buffer, room)
}

// Line returns the key of a line without its end, or false if it has none. The line
// may be a key as a set prints it: a row of CSV for a composite key, or a file's key.
func (m *Maker) Line(line []byte) (key []byte, ok bool, err error) {
	switch {
	case m.Files != 0:
		return m.listedFile(line)
	case m.Columns == 0:
		key, err = m.Text(line)
		return key, len(key) > 0 || m.Raw, err
	}
	cells, ok := m.cellsOf(line)
	if !ok {
		return nil, false, failure.New(failure.BadKey, "%.100q is not a key of %d columns, written as CSV", line, m.Columns)
	}
	key, err = m.Cells(cells)
	return key, len(key) > 0, err
}

func (m *Maker) cellsOf(line []byte) ([][]byte, bool) {
	fields, ok := SplitRow(line, m.Columns)
	var cells [][]byte
	for _, field := range fields {
		if field.Quoted {
			field.Text = AppendUnquoted(nil, field.Text, m.Raw)
		}
		cells = append(cells, field.Text)
	}
	return cells, ok && len(cells) == m.Columns
}

// Key returns the key of a text that stands by itself, as the item of a list does,
// or false if it has none. The text is keyed as a line would be.
func (r Rules) Key(text []byte) (key []byte, ok bool, err error) {
	if r.IsText() && !utf8.Valid(text) {
		return nil, false, failure.New(failure.Encoding, "the key %.100q is not UTF-8", text).
			Advise("decode it first, or store the set with {raw}")
	}
	m := Maker{Rules: r}
	return m.Line(r.asLine(text))
}

// StoredKeys returns the keys that a text may name in a stored set, the most exact
// first. A key from a quoted cell or a NUL-ended record can hold a line end that Key
// would drop, and a key that was stored long ago can hold what Key would refuse.
func (r Rules) StoredKeys(text []byte) ([][]byte, error) {
	m := Maker{Rules: r, lenient: true}
	line := r.asLine(text)
	var found [][]byte
	if len(line) < len(text) && r.Columns == 0 {
		found = append(found, m.normalize(text))
	}
	key, ok, err := m.Line(line)
	if ok {
		found = append(found, key)
	}
	return found, err
}

func (r Rules) asLine(text []byte) []byte {
	if !r.IsText() {
		return text
	}
	text = bytes.TrimPrefix(text, []byte(ByteOrderMark))
	return bytes.TrimRight(text, "\r\n")
}
