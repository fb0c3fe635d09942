package keys

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// HeadSize is how much of a table its header is looked for in, and headLines how many lines.
const (
	HeadSize  = 1 << 20
	headLines = 1000
	widthMax  = 1 << 16
)

// A layout is what the start of a table tells.
type layout struct {
	dialect
	names        []string // without the blank cells at its end
	width        int      // with them
	header, body int      // where each begins
	columns      []int
	warning      string
}

// number returns the column that a name stands for, from 1, or 0 if it is no number.
func number(name string) int {
	n, err := strconv.ParseUint(name, 10, 16)
	if err != nil {
		return 0
	}
	return int(n)
}

// plainName makes names alike that differ in case or spacing.
func plainName(name string) string {
	key, _ := Rules{Fold: true}.key([]byte(name), false, nil)
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, string(key))
}

// A head is the start of a table, with the dialects that it may be in.
type head struct {
	data     []byte
	start    int // after any byte-order mark and sep= line
	dialects []dialect
	stated   bool // the first of them is what the user or the file said
}

func (f Format) headOf(data []byte) head {
	h, end := head{start: len(data) - len(bytes.TrimPrefix(data, []byte(bom)))}, f.End()
	if !f.Zero && endsInCR(data) {
		end = '\r'
	}
	if h.data = data; len(data) < HeadSize && !bytes.HasSuffix(data, []byte{end}) {
		h.data = append(slices.Clip(data), end)
	}
	separators := []byte{f.Delimiter, ',', ';', '\t', '|'}
	first, _, _ := bytes.Cut(h.data[h.start:], []byte{end})
	if said := bytes.TrimPrefix(first, []byte(`"`)); len(said) > 4 && bytes.EqualFold(said[:4], []byte("sep=")) && len(bytes.Trim(said[5:], string(said[4])+"\"\r")) == 0 {
		if h.start = min(h.start+len(first)+1, len(h.data)); f.Delimiter == 0 || f.Theirs {
			separators = said[4:5]
		}
	}
	if f.Delimiter != 0 && !f.Theirs {
		separators = separators[:1]
	}
	for _, separator := range separators {
		if d := (dialect{separator, end}); separator != 0 && !slices.Contains(h.dialects, d) {
			h.dialects = append(h.dialects, d)
		}
	}
	h.stated = separators[0] != 0
	return h
}

// endsInCR tells Excel for Mac's files by their first line end outside quotes.
func endsInCR(data []byte) bool {
	quoted := false
	for i, c := range data {
		if quoted = quoted != (c == '"'); !quoted && (c == '\r' || c == '\n') {
			return c == '\r' && !bytes.HasPrefix(bytes.TrimLeft(data[i:], "\r"), []byte("\n"))
		}
	}
	return false
}

func (h *head) lineAt(offset int) int {
	return 1 + bytes.Count(h.data[:offset], []byte{h.dialects[0].end})
}

// rows yields a layout for each row that is not blank, as if it were the header.
// A line that cannot begin a row is passed over, since a title may be anything.
func (h *head) rows(d dialect) func(func(layout) bool) {
	return func(yield func(layout) bool) {
		for at, n := h.start, 0; n < headLines && at < len(h.data); n++ {
			cells, length, _, _ := d.row(nil, h.data[at:], widthMax)
			l := layout{dialect: d, header: at, body: at + length, width: len(cells)}
			for len(cells) > 0 && cells[len(cells)-1].blank() {
				cells = cells[:len(cells)-1]
			}
			for _, c := range cells {
				l.names = append(l.names, string(c.value(nil, false)))
			}
			if length > 0 && len(cells) > 0 && !yield(l) {
				return
			}
			if at += cmp.Or(length, bytes.IndexByte(h.data[at:], d.end)+1); at == l.header {
				return
			}
		}
	}
}

// holds reports whether the row has every column that is given by name.
func (l *layout) holds(columns []string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return number(column) == 0 && len(l.find(column)) == 0 })
}

// find returns the columns of that very name or, failing that, of one like it.
func (l *layout) find(column string) (found []int) {
	for _, form := range []func(string) string{strings.TrimSpace, plainName} {
		wanted := form(column)
		for i, name := range l.names {
			if form(name) == wanted {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// layoutOf reads the start of a table, which is all of it if shorter than HeadSize.
func (f Format) layoutOf(data []byte) (l layout, err error) {
	h, found := f.headOf(data), false
	if slices.ContainsFunc(f.Key, func(column string) bool { return number(column) == 0 }) {
		l, found = h.named(f.Key)
	}
	if !found {
		if l, err = h.guess(); err != nil && l.holds(f.Key) {
			return l, err
		}
		if err := h.openQuote(l); err != nil && (!l.holds(f.Key) || len(l.names) == 0) {
			return l, err
		}
		if f.Theirs && l.width == 1 && l.holds(f.Key) {
			l.warning = "its first line is taken for a header; if it is a list, pass --their-lines"
		}
	}
	switch {
	case f.NoHeader:
		l.header, l.body, l.warning = h.start, h.start, ""
	case len(l.names) == 0:
		return l, errors.New("it has no header, and so no columns")
	}
	l.body = min(l.body, len(data))
	width := l.width
	for row := range h.rows(l.dialect) {
		width = max(width, row.width)
	}
	for _, column := range f.Key {
		// A number is a name only where it cannot be a place, as a year is.
		at := []int{number(column) - 1}
		if at[0] < 0 || at[0] >= width && width > 0 {
			at = l.find(column)
		}
		switch {
		case f.NoHeader && at == nil || f.NoHeader && number(column) > width && width > 0:
			return l, fmt.Errorf("there is no column %s; its rows have %d", column, width)
		case len(at) == 0:
			return l, f.unknown(column, l.names)
		case len(at) > 1:
			return l, fmt.Errorf("columns %d and %d are both named %q; give the number in %s", at[0]+1, at[1]+1, column, f.Flag("key"))
		}
		l.columns = append(l.columns, at[0])
	}
	return l, nil
}

func (f Format) unknown(column string, names []string) error {
	var there []string
	for _, name := range names[:min(len(names), 60)] {
		there = append(there, fmt.Sprintf("%.40q", name))
	}
	advice := ""
	if f.Theirs {
		advice = ". Name its columns with --their-key, or pass --their-lines if it is a list"
	}
	return fmt.Errorf("there is no column %q; the columns are %s%s", column, strings.Join(there, ", "), advice)
}

// spaced reports whether the header has a space between a column and the separator
// before it, so that one is no part of its cells either.
func (l *layout) spaced(column int) bool {
	return column > 0 && column < len(l.names) && strings.HasPrefix(l.names[column], " ")
}

// Preview returns the likely header of the table that begins with data, a few rows,
// and their separator, if they have one.
func (f Format) Preview(data []byte, count int) (rows [][]string, separator string, err error) {
	if err := f.checkText(data); err != nil {
		return nil, "", err
	}
	h := f.headOf(data)
	l, _ := h.guess() // where two separators fit, it shows the first
	h.start = l.header
	for row := range h.rows(l.dialect) {
		if rows = append(rows, row.names); len(rows) > count {
			break
		}
	}
	return rows, strings.Trim(string(l.separator), "\r\n\x00"), nil
}
