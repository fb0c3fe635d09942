package records

import (
	"bytes"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// checkQuotes refuses a row that reads as well if its quotes are only text. Two stray
// quotes, as in `"Open box` and `screen 12"`, would hide all the rows between them.
func (t *tableReader) checkQuotes(text []byte, width int) error {
	if t.format.options.Quote != "" {
		return nil
	}
	var err error
	t.eachCellOf(text, func(place int, each cell) {
		// Doubled quotes show that whoever wrote the cell knew the rules.
		if err == nil && each.Quoted && !bytes.Contains(each.Text, []byte{'"'}) {
			err = t.checkQuotedCell(each.Text, place, width-place-1)
		}
	})
	return err
}

// checkQuotedCell is given the numbers of the row's cells before and after this one.
func (t *tableReader) checkQuotedCell(text []byte, before, after int) error {
	const advice = "pass {quote} double if the quotes enclose one cell, or {quote} none if they are only text"
	c := newCursor(t.dialect, text)
	first := t.countCells(text[:c.end])
	if c.end == len(text) {
		if first > 1 && before+1+after < t.named && t.fits(before+first+after) {
			return failure.New(failure.Quote, "the row has too few cells, and enough if its quotes are only text").Advise(advice)
		}
		return nil
	}
	later, fitting := 0, 0
	for c.end < len(text) {
		c.skipLine()
		line := text[c.at:c.end]
		cells := t.countCells(line)
		if c.end == len(text) {
			cells += after
		} else if isBlank(line) {
			continue
		}
		later++
		if t.fits(cells) {
			fitting++
		}
	}
	// The last line of any cell in the first column fits, so one line alone proves nothing.
	if 2*fitting <= later || fitting == 1 && !t.fits(before+first) {
		return nil
	}
	return failure.New(failure.Quote, "a quote here makes one cell of %d lines that look like rows", later+1).Advise(advice)
}

func (t *tableReader) fits(cells int) bool { return t.named <= cells && cells <= t.width }

// countCells counts a line's cells as if nothing were quoted. A separator with a space
// after it is taken for prose, as in an address, unless the header is written that way too.
func (t *tableReader) countCells(line []byte) int {
	spaced := len(t.names) > 1 && strings.HasPrefix(t.names[1], " ")
	cells := 1
	for t.separator != 0 {
		at := bytes.IndexByte(line, t.separator)
		if at < 0 {
			break
		}
		line = line[at+1:]
		if spaced || t.separator == '\t' || len(line) == 0 || line[0] != ' ' {
			cells++
		}
	}
	return cells
}

// mayHideRows rules out most cells of several lines at once: rows need separators.
func (t *tableReader) mayHideRows(text []byte) bool { return t.named == 1 || t.countCells(text) > 1 }
