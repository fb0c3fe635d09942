package keys

import (
	"bytes"
	"errors"
)

// A dialect is how a table is written. Quoting is that of RFC 4180.
type dialect struct {
	separator byte // the same as end, in a table of one column
	end       byte
}

// A cell's text is without the quotes around it, but with those inside still doubled.
type cell struct {
	text   []byte
	quoted bool
}

// value uses the arena only if it has to change the text. A line break in a cell
// is LF, however the file was saved, unless it must be exact.
func (c cell) value(arena *[]byte, exact bool) []byte {
	if !c.quoted || bytes.IndexByte(c.text, '"') < 0 && bytes.IndexByte(c.text, '\r') < 0 {
		return c.text
	}
	if arena == nil {
		arena = new([]byte)
	}
	start := len(*arena)
	for i := 0; i < len(c.text); i++ {
		next := c.text[i]
		switch {
		case next == '\r' && !exact && i+1 < len(c.text) && c.text[i+1] == '\n':
			continue
		case next == '\r' && !exact:
			next = '\n'
		case next == '"':
			i++
		}
		*arena = append(*arena, next)
	}
	return (*arena)[start:]
}

func (c cell) blank() bool { return len(bytes.TrimSpace(c.text)) == 0 }

// errOpenQuote is for a quote that the data does not close, or not at a cell's end.
var errOpenQuote = errors.New(`has a quote that is not closed; inside quotes, write a quote as ""`)

// row appends up to most cells of the row that data begins with, and returns its
// length. That is 0 if more data might complete it. Short of a whole row, at is
// where the cell in question begins.
func (d dialect) row(cells []cell, data []byte, most int) (_ []cell, length, at int, err error) {
	end := bytes.IndexByte(data, d.end)
	if end < 0 {
		return cells, 0, 0, nil
	}
	// Most rows have no quote, and need be read only as far as their key.
	plain := bytes.IndexByte(data[:end], '"') < 0
	for n := 0; n < most || !plain; n++ {
		var c cell
		stop := -1
		if open := d.skipSpaces(data, at); !plain && data[open] == '"' {
			if c, stop, err = d.quoted(data, open); stop == 0 || err != nil {
				return cells, 0, at, err
			}
			if stop > end {
				end = stop + bytes.IndexByte(data[stop:], d.end)
				if end < stop {
					return cells, 0, at, nil
				}
			}
		}
		if stop < 0 {
			if stop = at + bytes.IndexByte(data[at:end], d.separator); stop < at {
				stop = end
			}
			for c.text = data[at:stop]; stop == end && len(c.text) > 0 && c.text[len(c.text)-1] == '\r'; {
				c.text = c.text[:len(c.text)-1]
			}
		}
		if n < most {
			cells = append(cells, c)
		}
		if at = stop + 1; stop == end {
			break
		}
	}
	return cells, end + 1, 0, nil
}

// skipSpaces stays within data, which has the row's end.
func (d dialect) skipSpaces(data []byte, at int) int {
	for data[at] == ' ' && d.separator != ' ' {
		at++
	}
	return at
}

// quoted returns the cell that opens there, and the place of what ends it. That is 0
// if data ends first, and -1 if the quotes are only a part of the cell's text.
func (d dialect) quoted(data []byte, open int) (c cell, stop int, err error) {
	for stop = open + 1; ; stop++ {
		next := bytes.IndexByte(data[stop:], '"')
		if stop += next + 1; next < 0 || stop == len(data) {
			return c, 0, nil
		}
		if data[stop] != '"' {
			break
		}
	}
	c = cell{data[open+1 : stop-1], true}
	for stop < len(data) && data[stop] != d.end && data[stop] != d.separator && (data[stop] == ' ' || data[stop] == '\r') {
		stop++
	}
	switch {
	case stop == len(data):
		return c, 0, nil
	case data[stop] == d.separator || data[stop] == d.end:
		return c, stop, nil
	case bytes.IndexByte(c.text, d.separator) >= 0 || bytes.IndexByte(c.text, d.end) >= 0 || bytes.HasSuffix(c.text, []byte{'\\'}):
		return c, 0, errOpenQuote // there is no telling where the cell ends
	}
	return cell{}, -1, nil
}

// splitCSV reads a text that is one whole row.
func splitCSV(text []byte) ([]cell, bool) {
	cells, length, _, _ := dialect{',', '\n'}.row(nil, append(bytes.Clone(text), '\n'), len(text)+1)
	return cells, length == len(text)+1
}

// keyOfCells is like SQL: an empty cell is NULL, and a key that has one is none.
// A composite key is a row of CSV, so its parts cannot run together.
func (r Rules) keyOfCells(cells []cell, arena *[]byte) (key []byte, ok bool) {
	var held [8][]byte
	parts := held[:0]
	for _, c := range cells {
		text := c.value(arena, r.Raw)
		if key, _ = r.key(text, r.Raw || isASCII(text), arena); len(key) == 0 || len(cells) == 1 {
			return key, len(key) > 0
		}
		parts = append(parts, key)
	}
	start := len(*arena)
	for _, part := range parts {
		if bytes.ContainsAny(part, ",\"\r\n") {
			*arena = append(append(append(*arena, '"'), bytes.ReplaceAll(part, []byte(`"`), []byte(`""`))...), '"', ',')
		} else {
			*arena = append(append(*arena, part...), ',')
		}
	}
	return (*arena)[start : len(*arena)-1], true
}
