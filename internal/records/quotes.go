package records

import (
	"bytes"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// Two stray quotes, as in `"Open box` and `screen 12"`, would make one cell of all the rows
// between them. So a row is refused if it reads as well with its quotes as mere text.

const quoteAdvice = "pass {quote} double if the quotes enclose one cell, or {quote} none if they are only text"

// manyLines is how many lines must follow a cell's first for their number alone to tell.
// With fewer, an address or a short note could look like rows by chance.
const manyLines = 5

// mayHideRows rules out at once most cells of several lines, since rows need separators.
func (t *tableReader) mayHideRows(text []byte, laterLines int, spaced bool) bool {
	return t.named == 1 || t.countCells(text, spaced || laterLines >= manyLines) > 1
}

func (t *tableReader) checkQuotes(text []byte, width int) error {
	if t.format.options.Quote != "" {
		return nil
	}
	c := newCursor(t.dialect, text)
	c.beginRow()
	for place := 0; c.inRow; place++ {
		spaced := text[c.at] == ' '
		each, _ := c.next() // The row has been read before.
		if !each.Quoted {
			continue
		}
		if err := t.checkQuotedCell(each.Text, place, width-place-1, spaced); err != nil {
			return err
		}
	}
	return nil
}

// checkQuotedCell is given the numbers of the row's cells before and after this one, and
// whether a space came before its quote.
func (t *tableReader) checkQuotedCell(text []byte, before, after int, spaced bool) error {
	c := newCursor(t.dialect, text)
	firstLine := text[:c.end]
	first := t.countCells(firstLine, spaced)
	if c.end == len(text) {
		if first > 1 && before+1+after < t.named && t.fits(before+first+after) && !t.hasEscapes(text) {
			return failure.New(failure.Quote, "the row has too few cells, and enough if its quotes are only text").Advise(quoteAdvice)
		}
		return nil
	}
	// A later line fits if it has a row's cells, and is loose if it has at most as many.
	var later, fitting, loose int
	for c.end < len(text) {
		c.skipLine()
		line := text[c.at:c.end]
		more := 0
		if c.end == len(text) {
			more = after
		} else if isBlank(line) {
			continue
		}
		later++
		if t.hasEscapes(line) {
			continue
		}
		if t.fits(t.countCells(line, spaced) + more) {
			fitting++
		}
		if cells := t.countCells(line, true) + more; 1 < cells && cells <= t.width {
			loose++
		}
	}
	// The last line of any cell in the first column fits, so one line alone proves nothing.
	mostFit := 2*fitting > later && (fitting > 1 || t.fits(before+first) && !t.hasEscapes(firstLine))
	nearlyAllLoose := later >= manyLines && 10*loose >= 9*later
	if !mostFit && !nearlyAllLoose {
		return nil
	}
	return failure.New(failure.Quote, "a quote here makes one cell of %d lines that look like rows", later+1).Advise(quoteAdvice)
}

func (t *tableReader) fits(cells int) bool { return t.named <= cells && cells <= t.width }

// hasEscapes reports whether a line has doubled quotes, which show that whoever wrote it
// knew the rules. A cell of only "" does not count, since rows have those too.
func (t *tableReader) hasEscapes(line []byte) bool {
	if bytes.IndexByte(line, '"') < 0 {
		return false
	}
	for part := range bytes.SplitSeq(line, []byte{t.separator}) {
		if bytes.IndexByte(part, '"') >= 0 && string(bytes.TrimSpace(part)) != `""` {
			return true
		}
	}
	return false
}

// countCells counts a line's cells as if nothing were quoted. A separator with a space
// after it is taken for prose, as in an address, unless the table is spaced that way.
func (t *tableReader) countCells(line []byte, spaced bool) int {
	spaced = spaced || t.separator == '\t' || t.isSpaced(1)
	cells := 1
	for t.separator != 0 {
		at := bytes.IndexByte(line, t.separator)
		if at < 0 {
			break
		}
		line = line[at+1:]
		if spaced || len(line) == 0 || line[0] != ' ' {
			cells++
		}
	}
	return cells
}

// isSpaced reports whether the header has a space between a column and the separator before it.
func (l *layout) isSpaced(place int) bool {
	return 0 < place && place < len(l.names) && strings.HasPrefix(l.names[place], " ")
}

// checkUnquoted refuses a key in quotes where they were said to be text for the other side,
// and perhaps not for this one.
func (t *tableReader) checkUnquoted(value []byte) error {
	value = bytes.TrimSpace(value)
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return nil
	}
	return failure.New(failure.Quote, "the key %.100s is in quotes, which were said to be only text in MINE", value).Advise(quoteAdvice)
}
