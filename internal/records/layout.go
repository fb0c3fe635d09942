package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// A layout is what the head of a table tells about its rows.
type layout struct {
	dialect
	names  []string // of the columns, or nil if there is no header
	width  int      // how many cells a row has
	named  int      // how many, less the unnamed ones at the end
	places []int    // of the key's columns, from 0

	usualWidth   int  // how many cells most rows have
	endsInReturn bool // the first row ends in a lone CR
}

// anyWidth is the width of a table that has no whole row in its head to go by.
const anyWidth = MaxSize

// openTable reads up to a table's first row of data.
func openTable(f Format, input *stream) (*tableReader, error) {
	h, err := readHead(f, input)
	if err != nil {
		return nil, err
	}
	t := &tableReader{format: f, input: input}
	var header headRow
	if f.options.NoHeader {
		header = headRow{start: h.start, end: h.start}
		t.layout, err = h.layoutWithoutHeader()
	} else {
		header, t.layout, err = h.layoutWithHeader()
	}
	// A wrong encoding is the likeliest reason that a column is not found, so it comes first.
	checked := h.text[:header.end]
	if err != nil {
		checked = h.text
	}
	top := h.text[:max(header.end, h.firstRow(0, h.start).end)]
	if err := cmp.Or(f.checkNUL(top), f.checkEncoding(checked), err); err != nil {
		return nil, err
	}
	t.usualWidth, _ = h.usualWidth(t.separator, header.end)
	t.endsInReturn = bytes.HasSuffix(top, []byte{'\r'})
	t.prepare()
	row := bytes.TrimPrefix(h.text[header.start:header.end], []byte(keys.ByteOrderMark))
	if len(row) > 0 {
		if err := t.checkQuotes(row, header.width); err != nil {
			return nil, atLine(h.lineOf(header), err)
		}
		t.header.Text = withLineFeed(bytes.Clone(row))
		for _, place := range t.places {
			t.header.KeyColumns = append(t.header.KeyColumns, strings.TrimSpace(t.names[place]))
		}
	}
	t.header.Columns = t.columnNames()
	t.header.KeyPlaces = t.places
	t.header.Lines = f.lineAt(h.text, header.end) - 1
	t.header.Layout = fmt.Sprint(t.layout)
	input.skip(header.end)
	return t, nil
}

func errLongHead() error {
	return failure.New(failure.Header, "it has no whole row in its first %d MiB, which must hold the header", headSize>>20).
		Advise("if it has no header, pass {no-header} and {delimiter}")
}

func (h *head) layoutWithHeader() (header headRow, l layout, err error) {
	byName := slices.ContainsFunc(h.format.columns, column.isName)
	if byName && h.format.converted != Parquet {
		header, err = h.findHeader()
	} else {
		var separator byte
		separator, err = h.separatorByShape()
		header = h.firstRow(separator, h.start)
	}
	if err != nil {
		return header, l, err
	}
	l = layout{dialect: header.dialect, width: header.width, named: header.filled}
	switch {
	case header.width > columnsMax:
		err = failure.New(failure.Header, "the header has more than the limit of %d columns", columnsMax).AtLine(h.lineOf(header))
	case header.width == 1 && !byName && h.format.Inherited.Header && h.format.converted == NotBinary && kindOf(h.format.input.Name).kind == unnamed:
		err = failure.New(failure.NeedsHeader, "it has one column, so it may be a list, whose first line is no header").
			Advise("pass {header}, {no-header} or {lines}").AtLine(h.lineOf(header))
	case header.exists():
		l.names = h.cells(header)
		l.places, err = h.locateKey(l.names)
		err = cmp.Or(err, h.checkSeparatorUnder(header))
	case h.whole:
		err = failure.New(failure.Header, "it has no header, and so no columns")
	default:
		err = errLongHead()
	}
	// The search passes over a line with an open quote, which may be the real header.
	if err != nil || !byName {
		err = cmp.Or(h.checkQuotesAbove(header), err)
	}
	return header, l, err
}

func (h *head) locateKey(names []string) (places []int, err error) {
	for _, c := range h.format.columns {
		place, err := locate(c, names)
		if known, ok := errors.AsType[*failure.Error](err); ok && known.Advice == "" && h.format.input.Theirs {
			known.Advice = "name its columns with {key}, or pass {lines} if it is a list"
		}
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}

// checkSeparatorUnder refuses rows that have another separator than their header, as where one
// was typed above an export. Each would be a short row, with all its text in the first column.
func (h *head) checkSeparatorUnder(header headRow) error {
	first := h.firstRow(header.separator, header.end)
	settled := h.format.separator == header.separator || h.format.options.Ragged
	if header.width < 2 || first.width != 1 || settled {
		return nil
	}
	if width, _ := h.usualWidth(header.separator, header.end); width != 1 {
		return nil
	}
	for _, other := range []byte(usualSeparators) {
		width, _ := h.usualWidth(other, header.end)
		if width == header.width && !looksLikeProse(h.text[first.start:first.end], other) {
			return failure.New(failure.Delimiter, "the rows are separated by %q, and their header by %q", other, header.separator).
				Advise("give both the same separator, or pass {ragged} or the header's {delimiter} if each row is one cell").AtLine(h.lineOf(first))
		}
	}
	return nil
}

func (h *head) checkQuotesAbove(header headRow) error {
	c := newCursor(header.dialect, h.text)
	c.seek(h.start)
	for !c.done() && c.at <= header.start {
		start := c.at
		if c.skipRow() != 0 {
			return errOpenQuote().AtLine(h.format.lineAt(h.text, start))
		}
	}
	return nil
}

// layoutWithoutHeader measures rows against the width that most of them have.
func (h *head) layoutWithoutHeader() (layout, error) {
	separator, err := h.separatorByShape()
	if err != nil {
		return layout{}, err
	}
	l := layout{dialect: h.dialect(separator)}
	l.width, _ = h.usualWidth(separator, h.start)
	if l.width == 0 && !h.whole {
		if !h.stated {
			return l, errLongHead()
		}
		l.width = anyWidth
	}
	l.named = l.width
	widest := 0
	for row := range h.rows(separator, h.start) {
		widest = max(widest, row.width)
	}
	for _, c := range h.format.columns {
		if widest > 0 && c.place > widest {
			return l, failure.New(failure.Column, "there is no column %d; its rows have %d", c.place, widest)
		}
		l.places = append(l.places, c.place-1)
	}
	return l, nil
}
