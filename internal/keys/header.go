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
	names        []string
	header, body int // where each begins
	columns      []int
	spaced       bool // the header has a space after each separator, so that is no part of a cell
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
	// As Excel for Mac writes it. A line feed in a quoted cell does not count.
	if first := bytes.IndexAny(data, "\r\n"); !f.Zero && first >= 0 && data[first] == '\r' && !bytes.Contains(data, []byte("\r\n")) {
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

// rows yields a layout for each row that is not blank, as if it were the header.
// A line that cannot begin a row is passed over, since a title may be anything.
func (h *head) rows(d dialect) func(func(layout) bool) {
	return func(yield func(layout) bool) {
		for at, n := h.start, 0; n < headLines && at < len(h.data); n++ {
			cells, length, _, _ := d.row(nil, h.data[at:], widthMax)
			l := layout{dialect: d, header: at, body: at + length}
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

// named finds the first row that holds the columns, under the separator that makes it so.
func (h *head) named(columns []string) (best layout, found bool) {
	for _, d := range h.dialects {
		alone := 0
		for l := range h.rows(d) {
			if alone > 0 {
				alone++
			}
			if alone > 5 || found && len(best.names) > 1 && l.header > best.header {
				break
			}
			if !l.holds(columns) {
				continue
			}
			// A name on a line by itself may be a title above the real header.
			if !found || len(l.names) > 1 && (len(best.names) == 1 || l.header < best.header) || l.header == best.header && len(l.names) > len(best.names) {
				best, found = l, true
			}
			if alone = max(alone, 1); len(l.names) > 1 {
				break
			}
		}
	}
	// With no separator in the header, one in a row is text.
	if found && !h.stated && len(best.names) == 1 && !bytes.ContainsAny(h.data[best.header:best.body], ",;\t|") {
		best.separator = best.end
	}
	return best, found
}

// guess finds the separator under which most rows are of one width, and the first
// row that is not much narrower than they are.
func (h *head) guess() (best layout, err error) {
	var bestRows, bestWidth int
	for i, d := range h.dialects {
		rows, tally := slices.Collect(h.rows(d)), map[int]int{}
		width := 0
		for _, l := range rows {
			if tally[len(l.names)]++; len(l.names) > 1 && tally[len(l.names)] > tally[width] {
				width = len(l.names)
			}
		}
		// A few commas in the one column of a list do not make it a table.
		if width > 0 && len(rows[0].names) == 1 && tally[width] <= tally[1]/2 {
			width = 0
		}
		switch {
		case width > 0 && tally[width] == bestRows && (best.separator != h.dialects[0].separator || !h.stated):
			err = fmt.Errorf("its cells could be separated by %q or by %q; say which with --delimiter", best.separator, d.separator)
		case width > 0 && tally[width] > bestRows:
			best, bestRows, bestWidth, err = rows[slices.IndexFunc(rows, func(l layout) bool { return 2*len(l.names) > width })], tally[width], width, nil
		case i == 0:
			best = layout{dialect: d}
		}
	}
	if bestWidth == 0 {
		if !h.stated {
			best.separator = best.end
		}
		for l := range h.rows(best.dialect) {
			return l, nil
		}
	}
	return best, err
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
	}
	switch {
	case f.NoHeader:
		l.header, l.body = h.start, h.start
	case len(l.names) == 0:
		return l, errors.New("it has no header, and so no columns")
	}
	l.body = min(l.body, len(data))
	l.spaced = !f.Raw && len(l.names) > 1 && !slices.ContainsFunc(l.names[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
	width := len(l.names)
	for row := range h.rows(l.dialect) {
		width = max(width, len(row.names))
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

// Preview returns the likely header of the table that begins with data, and a few rows.
func (f Format) Preview(data []byte, count int) (rows [][]string, err error) {
	if err := f.checkText(data); err != nil {
		return nil, err
	}
	h := f.headOf(data)
	l, _ := h.guess() // where two separators fit, naming a column will tell
	h.start = l.header
	for row := range h.rows(l.dialect) {
		if rows = append(rows, row.names); len(rows) > count {
			break
		}
	}
	return rows, nil
}
