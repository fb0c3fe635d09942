package keys

import (
	"bytes"
	"slices"
)

// quoteLast quotes the last part of a composite key, which begins at start.
// It works in place and from the end, so that a long part is not copied.
func quoteLast(row []byte, start int) []byte {
	part := row[start:]
	size := len(row) + bytes.Count(part, []byte{'"'}) + 2
	row = slices.Grow(row, size-len(row))[:size]
	at := size - 1
	row[at] = '"'
	for _, c := range slices.Backward(part) {
		at--
		row[at] = c
		if c == '"' {
			at--
			row[at] = '"'
		}
	}
	row[start] = '"'
	return row
}

func needsQuotes(c byte) bool { return c <= ',' && (c == ',' || c == '"' || c == '\r' || c == '\n') }

// A Field is one cell of CSV. If it is Quoted, its Text is without the quotes around
// it, but those inside are still doubled.
type Field struct {
	Text   []byte
	Quoted bool
}

// SplitRow reads a text that is one row of at most limit cells between commas, such
// as a composite key or a list of columns. It reports whether the text is that.
func SplitRow(row []byte, limit int) (fields []Field, ok bool) {
	for len(fields) < limit {
		field, rest, more := cutField(row)
		stray := !field.Quoted && (bytes.IndexByte(field.Text, '\n') >= 0 || opensQuote(field.Text))
		if stray {
			return nil, false
		}
		fields = append(fields, field)
		if !more {
			return fields, true
		}
		row = rest
	}
	return nil, false
}

// opensQuote reports whether a text begins with a quote that it does not close.
func opensQuote(text []byte) bool {
	inside, quoted := bytes.CutPrefix(bytes.TrimLeft(text, " "), []byte{'"'})
	closing, _ := ClosingQuote(inside)
	return quoted && closing < 0
}

// cutField takes quotes as such only if they enclose the whole field.
func cutField(row []byte) (field Field, rest []byte, more bool) {
	inside, quoted := bytes.CutPrefix(bytes.TrimLeft(row, " "), []byte{'"'})
	if quoted {
		closing, _ := ClosingQuote(inside)
		after := bytes.TrimLeft(inside[closing+1:], " ")
		rest, more = bytes.CutPrefix(after, []byte{','})
		if closing >= 0 && (more || len(after) == 0) {
			return Field{Text: inside[:closing], Quoted: true}, rest, more
		}
	}
	field.Text, rest, more = bytes.Cut(row, []byte{','})
	return field, rest, more
}

// ClosingQuote returns the place of the first quote that is not doubled, or -1. It also
// reports whether it passed any that are.
func ClosingQuote(text []byte) (at int, doubled bool) {
	for ; ; at += 2 {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return -1, doubled
		}
		at += next
		if at+1 == len(text) || text[at+1] != '"' {
			return at, doubled
		}
		doubled = true
	}
}

// AppendUnquoted appends the value of a quoted Field's text. A line break in it
// becomes LF, however the file was saved, unless the value must be exact.
func AppendUnquoted(value, text []byte, exact bool) []byte {
	value = slices.Grow(value, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"':
			i++
		case c == '\r' && !exact && i+1 < len(text) && text[i+1] == '\n':
			continue
		case c == '\r' && !exact:
			c = '\n'
		}
		value = append(value, c)
	}
	return value
}
