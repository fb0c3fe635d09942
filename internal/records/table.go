package records

import (
	"bytes"
	"slices"

	"github.com/setmeet/setmeet/internal/keys"
)

// A tableReader reads a record from each row of CSV, TSV and their like. It keeps only
// the key's cells, so a row costs no more memory for having many.
type tableReader struct {
	layout
	format Format
	input  *stream
	header Header

	// slots says for each of the first columns where in a row's cells it is kept, or -1.
	slots []int
	// kept is how many cells that is.
	kept    int
	repeats headerFinder
}

// prepare keeps the key's cells, and the first two, which help to tell a second header.
func (t *tableReader) prepare() {
	places := append([]int{0, 1}, t.places...)
	t.slots = slices.Repeat([]int{-1}, slices.Max(places)+1)
	for _, place := range places {
		if t.slots[place] < 0 {
			t.slots[place] = t.kept
			t.kept++
		}
	}
	t.repeats = newHeaderFinder(&t.layout)
}

func (t *tableReader) Header() Header { return t.header }

func (t *tableReader) Fill(b *Batch) error { return t.input.fill(b, t.cutRows) }

// cutRows is the cutter for rows, whose quoted cells may hold line ends. It runs on one
// core, so it goes from quote to quote and not from cell to cell.
func (t *tableReader) cutRows(lines []byte) (whole int) {
	if !t.quoting || bytes.IndexByte(lines, '"') < 0 {
		return t.input.cutLines(lines)
	}
	// Only the ends of the last rows matter, unless those rows are long.
	const tail = 4096
	whole = t.findRowEnd(lines, min(len(lines), batchSize)-tail)
	if whole == 0 {
		whole = t.findRowEnd(lines, 0)
	}
	return whole
}

// findRowEnd returns the first end of a row that fills a batch, or else the last that it has
// seen. It does not look for line ends before a quote that lies before from.
func (t *tableReader) findRowEnd(lines []byte, from int) (whole int) {
	c := newCursor(t.dialect, lines)
	for at := 0; ; {
		// Where every cell is quoted, the next quote comes right after the separator.
		quote := at + 1
		if quote >= len(lines) || lines[quote] != '"' || lines[at] == '"' {
			quote = c.quotes.next(lines, at)
		}
		if quote >= from && at > c.end {
			c.seek(at)
		}
		for quote >= from && c.end < quote {
			c.skipLine()
			whole = c.at
			if whole >= batchSize {
				return whole
			}
		}
		if quote == len(lines) {
			return whole
		}
		at = quote + 1
		if !t.beginsCell(lines[:quote]) {
			continue
		}
		length, _ := keys.ClosingQuote(lines[at:])
		if length < 0 {
			return whole
		}
		at += length + 1
	}
}

// beginsCell reports whether a cell begins after this much of the table.
func (t *tableReader) beginsCell(before []byte) bool {
	for len(before) > 0 && before[len(before)-1] == ' ' && t.separator != ' ' {
		before = before[:len(before)-1]
	}
	if len(before) > 0 && before[len(before)-1] == t.separator && t.separator != 0 {
		return true
	}
	before = bytes.TrimSuffix(before, []byte(keys.ByteOrderMark))
	return len(before) == 0 || t.endsLine(before[len(before)-1])
}

// A row is what the reader keeps of the row that it has just read.
type row struct {
	text  []byte // with its line end
	cells []cell // by their slots
	width int    // how many cells it has
	// beyond says that a cell after the last named column is not blank.
	beyond bool
	// quoted says that a cell is. escapes says that the value of such a cell may differ
	// from its text, and mayHideRows that it has lines which could be rows.
	quoted, escapes, mayHideRows bool
	// endsInReturn says that a lone CR ends the row, and nearLoneReturn that one ends it or the row before.
	endsInReturn, nearLoneReturn bool
}

func (r *row) reset() {
	for i := range r.cells {
		r.cells[i] = cell{}
	}
	r.width = 0
	r.beyond = false
	r.quoted = false
	r.escapes = false
	r.mayHideRows = false
}

func (t *tableReader) Split(b *Batch) error {
	ascii := keys.IsASCII(b.Text)
	if !ascii {
		if err := t.format.checkEncoding(b.Text); err != nil {
			return err
		}
	}
	hasNUL := t.format.IsText() && !t.format.options.Zero && bytes.IndexByte(b.Text, 0) >= 0
	mayBeOwnKey := ascii && !hasNUL && !t.format.Fold && len(t.places) == 1 && !t.format.doubtsQuotes()
	b.maker.Reset(t.format.Rules)
	r := row{cells: make([]cell, t.kept)}
	values := make([][]byte, len(t.places))
	c := newCursor(t.dialect, b.Text)
	for !c.done() {
		line := c.lines + 1
		if t.readRow(&c, &r) != 0 {
			return errOpenQuote().AtLine(line)
		}
		isData, err := t.check(&r)
		switch key := &r.cells[t.slots[t.places[0]]]; {
		case err != nil:
		case !isData:
			b.repeatedHeaders = append(b.repeatedHeaders, withLineFeed(r.text))
		case mayBeOwnKey && keys.HasPlainEnds(key.Text) && !r.escapes:
			b.Add(withLineFeed(r.text), key.Text)
		default:
			err = t.add(b, &r, values, hasNUL)
		}
		if err != nil {
			return atLine(line, err)
		}
	}
	b.Lines = c.lines
	return nil
}

func (t *tableReader) readRow(c *cursor, r *row) errQuote {
	c.beginRow()
	start := c.at
	r.reset()
	for c.inRow {
		if c.text[c.at] != '"' && c.restIsPlain() || !t.quoting {
			t.readPlain(c.text[c.at:c.end], r)
			c.skipLine()
			break
		}
		spaced := c.text[c.at] == ' '
		linesBefore := c.lines
		each, err := c.next()
		if err != 0 {
			return err
		}
		if each.Quoted {
			r.quoted = true
			r.escapes = r.escapes || (c.doubled || c.spanned) && r.width == t.places[0]
			r.mayHideRows = r.mayHideRows || c.spanned && t.mayHideRows(each.Text, c.lines-linesBefore, spaced)
		}
		t.keep(r, each.Text, each.Quoted)
	}
	r.text = c.text[start:c.at]
	afterReturn := r.endsInReturn
	r.endsInReturn = c.text[c.at-1] == '\r'
	r.nearLoneReturn = afterReturn || r.endsInReturn
	return 0
}

// keep counts the row's next cell, and keeps it if it has a slot.
func (t *tableReader) keep(r *row, text []byte, quoted bool) {
	if r.width < len(t.slots) && t.slots[r.width] >= 0 {
		kept := &r.cells[t.slots[r.width]]
		kept.Text = text
		kept.Quoted = quoted
	}
	r.width++
	if r.width > t.named && !isBlank(text) {
		r.beyond = true
	}
}

// readPlain reads the rest of a row, which has no quoted cell. The cells after the last
// slot are only counted.
func (t *tableReader) readPlain(rest []byte, r *row) {
	for r.width < len(t.slots) {
		length := bytes.IndexByte(rest, t.separator)
		if length < 0 || t.separator == 0 {
			t.keep(r, rest, false)
			return
		}
		t.keep(r, rest[:length], false)
		rest = rest[length+1:]
	}
	r.width += 1 + bytes.Count(rest, []byte{t.separator})
	for place := r.width; place > t.named && !r.beyond && len(rest) > 0; place-- {
		before := bytes.LastIndexByte(rest, t.separator)
		r.beyond = !isBlank(rest[before+1:])
		rest = rest[:max(before, 0)]
	}
}

// check refuses a row that may not be what it seems, and tells data from a second header.
func (t *tableReader) check(r *row) (isData bool, err error) {
	if r.mayHideRows || r.quoted && r.width < t.named {
		if err := t.checkQuotes(r.text, r.width); err != nil {
			return false, err
		}
	}
	if t.format.converted != Parquet && t.repeats.mayBeHeader(r) {
		if isHeader, err := t.repeats.check(r); isHeader {
			return false, err
		}
	}
	if r.width > t.named || r.nearLoneReturn {
		err = t.checkWidth(r)
	}
	return err == nil, err
}

func (t *tableReader) add(b *Batch, r *row, values [][]byte, mayHaveNUL bool) error {
	for i, place := range t.places {
		values[i] = t.value(b, r.cells[t.slots[place]], place)
		if mayHaveNUL && bytes.IndexByte(values[i], 0) >= 0 {
			return errNUL()
		}
		if t.format.doubtsQuotes() {
			if err := t.checkUnquoted(values[i]); err != nil {
				return err
			}
		}
	}
	key, err := b.maker.Cells(values)
	switch {
	case err != nil:
		return err
	case !keys.HasPlainEnds(key) && isBlankRow(t.dialect, r.text, values):
	case len(key) == 0:
		b.addKeyless(withLineFeed(r.text))
	default:
		b.Add(withLineFeed(r.text), key)
	}
	return nil
}

// value returns a key cell's value, which is in the batch's memory if it is not its text.
func (t *tableReader) value(b *Batch, each cell, place int) []byte {
	if each.Quoted && (bytes.IndexByte(each.Text, '"') >= 0 || bytes.IndexByte(each.Text, '\r') >= 0) {
		start := len(b.values)
		b.values = keys.AppendUnquoted(b.values, each.Text, t.format.Raw)
		return b.values[start:]
	}
	// Where the header has a space after the separator, that is no part of a cell, even
	// if keys are not trimmed.
	if !each.Quoted && !t.format.Raw && t.isSpaced(place) {
		return bytes.TrimLeft(each.Text, " ")
	}
	return each.Text
}

func valueOf(each cell) []byte {
	if each.Quoted && bytes.IndexByte(each.Text, '"') >= 0 {
		return keys.AppendUnquoted(nil, each.Text, false)
	}
	return each.Text
}

// isBlankRow looks at the key's values first, since they nearly always settle it.
func isBlankRow(d dialect, text []byte, keyValues [][]byte) bool {
	if slices.ContainsFunc(keyValues, func(value []byte) bool { return !isBlank(value) }) {
		return false
	}
	blank := true
	d.eachCellOf(text, func(_ int, each cell) {
		blank = blank && isBlank(each.Text)
	})
	return blank
}

// withLineFeed ends a row with LF in place of a lone CR, which other programs would
// not take for a line end.
func withLineFeed(text []byte) []byte {
	if text[len(text)-1] != '\r' {
		return text
	}
	length := len(bytes.TrimRight(text, "\r"))
	text[length] = '\n'
	return text[:length+1]
}
