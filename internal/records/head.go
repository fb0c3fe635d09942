package records

import (
	"bytes"
	"iter"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// A table's header and its separator are looked for in this much of it.
const (
	headSize    = 1 << 20
	headRowsMax = 1000
)

// A head is the start of a table.
type head struct {
	format Format
	text   []byte // whole lines
	whole  bool   // the table has no more
	start  int    // where it begins, after the lines to skip and any sep= line

	separators []byte // those that it may have, the likeliest first
	stated     bool   // the first of them is what the user, the file or its name said
}

// A headRow is a row of the head, as it reads in one dialect.
type headRow struct {
	dialect
	start, end int
	width      int // how many cells it has
	filled     int // how many, less the blank ones at its end
	values     int // how many are not blank
}

func (r headRow) exists() bool { return r.width > 0 }

func readHead(f Format, input *stream) (*head, error) {
	text, whole, err := input.peek(headSize)
	if err != nil {
		return nil, err
	}
	h := &head{format: f, text: text, whole: whole}
	c := newCursor(h.dialect(0), text)
	said := byte(0)
	if !c.done() && f.converted == NotBinary {
		c.beginRow()
		said = separatorSaid(text[c.at:c.end])
	}
	if said != 0 {
		c.skipLine()
	}
	for c.lines < f.options.Skip && !c.done() {
		c.skipLine()
	}
	if c.lines < f.options.Skip && !whole {
		return nil, errLongHead()
	}
	h.start = c.at
	h.listSeparators(said)
	return h, nil
}

// separatorSaid returns the separator that a first line such as "sep=;" tells Excel, or 0.
func separatorSaid(line []byte) byte {
	const prefix = "sep="
	line = bytes.TrimPrefix(line, []byte{'"'})
	if len(line) <= len(prefix) || !bytes.EqualFold(line[:len(prefix)], []byte(prefix)) {
		return 0
	}
	separator := line[len(prefix)]
	if separator == '"' || len(bytes.Trim(line[len(prefix):], string([]byte{separator, '"'}))) > 0 {
		return 0
	}
	return separator
}

const usualSeparators = ",;\t|"

func (h *head) listSeparators(said byte) {
	f := h.format
	h.stated = true
	switch {
	case f.separator != 0 && !f.input.Theirs, f.converted != NotBinary:
		h.separators = []byte{f.separator}
		return
	case said != 0:
		h.separators = []byte{said}
		return
	case kindOf(f.input.Name).kind == tabTable:
		h.separators = []byte{'\t'}
	}
	for _, separator := range append([]byte{f.separator}, usualSeparators...) {
		if separator != 0 && !slices.Contains(h.separators, separator) {
			h.separators = append(h.separators, separator)
		}
	}
	h.stated = f.separator != 0 || h.separators[0] == '\t'
}

func (h *head) dialect(separator byte) dialect {
	return dialect{lineEnds: h.format.lineEnds(), separator: separator, quoting: h.format.options.Quote != "none"}
}

// rows yields the rows from a place on that are not blank. A line that cannot begin
// a row is passed over, since a title may be anything.
func (h *head) rows(separator byte, from int) iter.Seq[headRow] {
	return func(yield func(headRow) bool) {
		c := newCursor(h.dialect(separator), h.text)
		c.seek(from)
		// What was read of a row that failed is read again, and that must not add up.
		wasted := 0
		for n := 0; n < headRowsMax && wasted < headSize/8 && !c.done(); n++ {
			row := headRow{dialect: c.dialect, start: c.at}
			err := c.eachCell(func(place int, each cell) {
				row.width++
				if !isBlank(each.Text) {
					row.filled = place + 1
					row.values++
				}
			})
			row.end = c.at
			if err != 0 {
				wasted += row.end - row.start
				c.seek(row.start)
				c.skipLine()
			} else if row.filled > 0 && !yield(row) {
				return
			}
		}
	}
}

func (h *head) firstRow(separator byte, from int) headRow {
	for row := range h.rows(separator, from) {
		return row
	}
	return headRow{dialect: h.dialect(separator), start: from, end: from}
}

// cells returns the values of a row's first cells, up to the limit on columns.
func (h *head) cells(row headRow) []string {
	values := make([]string, 0, min(row.width, columnsMax))
	row.eachCellOf(h.text[row.start:row.end], func(place int, each cell) {
		if place >= columnsMax {
			return
		}
		if each.Quoted {
			each.Text = keys.AppendUnquoted(nil, each.Text, false)
		}
		values = append(values, string(each.Text))
	})
	return values
}

func (h *head) lineOf(row headRow) int { return h.format.lineAt(h.text, row.start) }

// usualWidth returns the width that most rows have under a separator, the least of
// several such, and how many rows have it.
func (h *head) usualWidth(separator byte, from int) (width, rows int) {
	counts := map[int]int{}
	for row := range h.rows(separator, from) {
		counts[row.width]++
		if count := counts[row.width]; count > rows || count == rows && row.width < width {
			width, rows = row.width, count
		}
	}
	return width, rows
}

// evenSeparator returns the one of the separators that splits the most rows into one
// number of cells, or 0 if none splits them. Where two do so equally, it returns the
// first of them with an error.
func (h *head) evenSeparator(separators []byte, from int) (best byte, err error) {
	most := 0
	for _, separator := range separators {
		width, rows := h.usualWidth(separator, from)
		switch {
		case width < 2 || rows < most:
		case rows > most:
			best, most = separator, rows
			err = nil
		case !h.stated || best != h.separators[0]:
			err = failure.New(failure.Delimiter, "its cells could be separated by %q or by %q", best, separator).
				Advise("say which with {delimiter}")
		}
	}
	return best, err
}

// looksLikeProse reports whether a space follows the separator anywhere, as in "Lee, Ann".
func looksLikeProse(text []byte, separator byte) bool {
	return separator != '\t' && bytes.Contains(text, []byte{separator, ' '})
}

// separatorUnder returns the separator for the rows under a header of one cell. It is
// there to find rows that are wider than that, so it is 0 where it is likelier to be text.
func (h *head) separatorUnder(header headRow) byte {
	if h.stated {
		return h.separators[0]
	}
	body := h.text[header.end:]
	separators := slices.DeleteFunc(slices.Clone(h.separators), func(separator byte) bool {
		return looksLikeProse(body, separator)
	})
	// Under either of two separators, the rows are too wide.
	if even, _ := h.evenSeparator(separators, header.end); even != 0 {
		return even
	}
	if slices.Contains(separators, ',') {
		return ','
	}
	return 0
}

// separatorByShape returns the separator of a table whose key is given by numbers.
func (h *head) separatorByShape() (byte, error) {
	splitting := slices.DeleteFunc(slices.Clone(h.separators), func(separator byte) bool {
		return h.firstRow(separator, h.start).width < 2
	})
	candidates := h.separators
	if len(splitting) > 0 && !h.format.options.NoHeader {
		candidates = splitting
	}
	separator, err := h.evenSeparator(candidates, h.start)
	switch {
	case separator != 0:
		return separator, err
	case len(splitting) > 0 && !h.stated:
		return splitting[0], nil
	}
	return h.separatorUnder(h.firstRow(0, h.start)), nil
}
