package records

import (
	"bytes"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// A dialect is how a table is written.
type dialect struct {
	lineEnds
	separator byte // or 0 in a table of one column, where every other byte is text
	quoting   bool // double quotes enclose cells, as in RFC 4180
}

// lineEnds say what ends a line.
type lineEnds struct {
	terminator byte // LF or NUL
	returnsEnd bool // so do CRLF and CR
}

func (f Format) lineEnds() lineEnds {
	return lineEnds{
		terminator: f.options.End(),
		returnsEnd: !f.options.Zero && (f.IsText() || f.columns != nil),
	}
}

func (e lineEnds) endsLine(b byte) bool { return b == e.terminator || b == '\r' && e.returnsEnd }

func (e lineEnds) countLines(text []byte) int {
	c := newCursor(dialect{lineEnds: e}, text)
	for c.end < len(text) {
		c.skipLine()
	}
	return c.lines
}

// A finder looks for one byte, and remembers its answer. So a byte that is rare or
// absent costs one search for the whole text, and not one for each row.
type finder struct {
	target      byte
	from, found int
}

func newFinder(target byte) finder { return finder{target: target, found: -1} }

// next returns the first place of the byte from at on, or the length of the text.
func (f *finder) next(text []byte, at int) int {
	if at > f.found || at < f.from {
		f.search(text, at)
	}
	return f.found
}

func (f *finder) search(text []byte, at int) {
	f.from = at
	f.found = len(text)
	if offset := bytes.IndexByte(text[at:], f.target); offset >= 0 {
		f.found = at + offset
	}
}

// A cell's Text is as it stands in the table, less any quotes around it.
type cell = keys.Field

func isBlank(text []byte) bool {
	return len(text) == 0 || !keys.HasPlainEnds(text) && len(bytes.TrimSpace(text)) == 0
}

// A cursor reads the cells of whole lines, and passes each byte a bounded number of times.
type cursor struct {
	dialect
	text  []byte
	at    int  // where the next cell begins
	end   int  // where the line that holds it ends
	inRow bool // the row has another cell
	lines int  // how many line ends are behind
	// These say whether the last quoted cell had doubled quotes, and whether it had line ends.
	doubled, spanned bool

	feeds, returns, quotes finder
}

func newCursor(d dialect, text []byte) cursor {
	c := cursor{dialect: d, text: text, feeds: newFinder(d.terminator), returns: newFinder('\r'), quotes: newFinder('"')}
	c.seek(0)
	return c
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) seek(at int) {
	c.at = at
	c.end = c.feeds.next(c.text, at)
	if c.returnsEnd {
		c.end = min(c.end, c.returns.next(c.text, at))
	}
}

// skipLine moves past the line's end, which ends the row.
func (c *cursor) skipLine() {
	next := c.end + 1
	c.lines++
	if c.text[c.end] == '\r' {
		// Any number of CRs and then an LF are one end, as after two conversions for Windows.
		next = afterReturns(c.text, c.end)
		if next < len(c.text) && c.text[next] == '\n' {
			next++
		} else {
			c.lines += next - c.end - 1
		}
	}
	c.inRow = false
	c.seek(next)
}

// beginRow passes over a byte-order mark, which cat leaves where it has joined two files.
func (c *cursor) beginRow() {
	if c.text[c.at] == keys.ByteOrderMark[0] && bytes.HasPrefix(c.text[c.at:], []byte(keys.ByteOrderMark)) {
		c.at += len(keys.ByteOrderMark)
	}
	c.inRow = true
}

// restIsPlain reports whether the row ends with this line, with no quoted cell on the way.
func (c *cursor) restIsPlain() bool {
	return !c.quoting || c.quotes.next(c.text, c.at) > c.end
}

// errQuote is why a cursor cannot read a cell.
type errQuote int

const (
	// unclosedQuote means that the text ends inside quotes, though more text might close them.
	unclosedQuote errQuote = iota + 1
	// brokenQuote means that the quotes close before the cell ends, and that there is
	// no telling where it does.
	brokenQuote
)

func errOpenQuote() *failure.Error {
	return failure.New(failure.Quote, "it has a quote that is not closed").
		Advise(`inside quotes, write a quote as ""; if quotes are only text here, pass {quote} none`)
}

// next reads a cell of the row.
func (c *cursor) next() (cell, errQuote) {
	if first := c.text[c.at]; c.quoting && (first == '"' || first == ' ') {
		if quoted, err := c.nextQuoted(); quoted.Quoted || err != 0 {
			return quoted, err
		}
	}
	text := c.text[c.at:c.end]
	if length := bytes.IndexByte(text, c.separator); length >= 0 && c.separator != 0 {
		c.at += length + 1
		return cell{Text: text[:length]}, 0
	}
	c.skipLine()
	return cell{Text: text}, 0
}

// nextQuoted reads a cell that quotes enclose. If there are none, or if they are only
// a part of its text as in `"Big" Al`, it reads nothing.
func (c *cursor) nextQuoted() (cell, errQuote) {
	opening := c.afterSpaces(c.at)
	if c.text[opening] != '"' {
		return cell{}, 0
	}
	length, doubled := keys.ClosingQuote(c.text[opening+1:])
	if length < 0 {
		return cell{}, unclosedQuote
	}
	text := c.text[opening+1:][:length]
	stop := c.afterSpaces(opening + length + 2)
	c.doubled = doubled
	c.spanned = stop > c.end
	endsCell := c.text[stop] == c.separator && c.separator != 0
	if !endsCell && !c.endsLine(c.text[stop]) {
		hasSeparator := bytes.IndexByte(text, c.separator) >= 0
		if c.spanned || hasSeparator || bytes.HasSuffix(text, []byte{'\\'}) {
			return cell{}, brokenQuote
		}
		return cell{}, 0
	}
	for c.end < stop {
		c.skipLine()
	}
	if endsCell {
		c.at = stop + 1
		c.inRow = true
	} else {
		c.skipLine()
	}
	return cell{Text: text, Quoted: true}, 0
}

// afterSpaces stays within the text, which ends with a line end.
func (c *cursor) afterSpaces(at int) int {
	for c.text[at] == ' ' && c.separator != ' ' {
		at++
	}
	return at
}

// skipRow moves to the start of the next row.
func (c *cursor) skipRow() errQuote {
	c.beginRow()
	for c.inRow {
		if c.restIsPlain() {
			c.skipLine()
		} else if _, err := c.next(); err != 0 {
			return err
		}
	}
	return 0
}

// eachCell reads a whole row, and visits its cells with their places from 0.
func (c *cursor) eachCell(visit func(place int, each cell)) errQuote {
	c.beginRow()
	for place := 0; c.inRow; place++ {
		each, err := c.next()
		if err != 0 {
			return err
		}
		visit(place, each)
	}
	return 0
}

// eachCellOf is eachCell for a row that has been read before, and so cannot fail.
func (d dialect) eachCellOf(row []byte, visit func(place int, each cell)) {
	c := newCursor(d, row)
	c.eachCell(visit)
}
