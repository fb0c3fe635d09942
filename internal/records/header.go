package records

import (
	"bytes"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
)

// findHeader returns the header of a table whose key has a name: the first row that
// holds all the key's names. What is above it is a title. If there is no such row, it
// returns the likeliest header, for the error to list its columns.
func (h *head) findHeader() (headRow, error) {
	header := h.firstNaming(h.start, len(h.text))
	if !header.exists() {
		return h.likelyHeader(), nil
	}
	header, err := h.passTitle(header)
	if err != nil {
		return header, err
	}
	if header.width == 1 {
		header.separator = h.separatorUnder(header)
	}
	return header, h.checkAbove(header)
}

// passTitle returns the row after the first that holds the key's names, if that is the real
// header. A title may hold the names too, as "Sorted by,Email" does, but so may a row of data.
func (h *head) passTitle(first headRow) (headRow, error) {
	next := h.firstRow(first.separator, first.end)
	second := h.firstNaming(next.start, next.end)
	if !second.exists() {
		return first, nil
	}
	usualWidth, _ := h.usualWidth(second.separator, second.end)
	switch {
	case second.separator != first.separator || second.width > first.width && usualWidth != first.width:
		return second, nil
	case second.filled <= first.filled || second.width > first.width || h.format.options.Header:
		return first, nil
	case first.filled == 1:
		return second, nil
	}
	return first, failure.New(failure.Header, "it names the key's columns, and so does the next row").
		Advise("pass {header} if it is the header, or {skip} if it is a title").AtLine(h.lineOf(first))
}

// firstNaming returns the first row that begins between two places and holds the key's
// names, under the separator that gives it the most cells.
func (h *head) firstNaming(from, before int) (best headRow) {
	var names []string
	for _, c := range h.format.columns {
		if c.isName() {
			names = append(names, c.name)
		}
	}
	for _, separator := range h.separators {
		for row := range h.rows(separator, from) {
			if row.start >= before {
				break
			}
			if row.holds(h.text, names) && (row.start < best.start || row.width > best.width) {
				best = row
				before = row.start + 1
			}
		}
	}
	return best
}

func (r headRow) holds(text []byte, names []string) bool {
	missing := map[string]bool{}
	for _, name := range names {
		missing[plainName([]byte(name))] = true
	}
	r.eachCellOf(text[r.start:r.end], func(place int, each cell) {
		if len(missing) > 0 && place < columnsMax && len(each.Text) > 0 && len(each.Text) <= nameSizeMax {
			delete(missing, plainName(valueOf(each)))
		}
	})
	return len(missing) == 0
}

// checkAbove refuses a header that has rows of its own shape right above it, as it has once
// a file has been sorted, or when the key's name is only a value. They would be lost as a title.
func (h *head) checkAbove(header headRow) error {
	// One row may be a title, unless it is as full as a header of three columns or more.
	const enough = 2
	evidence := 0
	end := h.start
	for row := range h.rows(header.separator, h.start) {
		if row.start > end {
			evidence = 0
		}
		if row.start >= header.start {
			break
		}
		switch {
		case row.values == header.filled && row.filled == header.filled && header.filled > 2:
			evidence += enough
		case row.width >= header.filled && row.width <= header.width && 2*row.values > header.filled:
			evidence++
		}
		end = row.end
	}
	if evidence < enough {
		return nil
	}
	return failure.New(failure.Header, "it is the first to name the key's columns, and the lines above it look like rows").
		Advise("check {key}, or move the header to the top; if they are a title, say how many they are with {skip}").AtLine(h.lineOf(header))
}

// likelyHeader guesses the header, for people to see. No key depends on it.
func (h *head) likelyHeader() headRow {
	separator, _ := h.evenSeparator(h.separators, h.start) // Of two that fit, the first will do.
	if separator == 0 {
		separator, _ = h.separatorByShape()
	}
	first := h.firstRow(separator, h.start)
	if h.format.options.NoHeader || h.format.options.Skip > 0 {
		return first
	}
	width, _ := h.usualWidth(separator, h.start)
	for row := range h.rows(separator, h.start) {
		if !h.looksLikeTitle(row, width) {
			return row
		}
	}
	return first
}

// looksLikeTitle reports whether a row fills at most half of a table's columns, or has a number,
// such as a date, and stands above a fuller row that has none.
func (h *head) looksLikeTitle(row headRow, tableWidth int) bool {
	if 2*row.filled <= tableWidth {
		return true
	}
	hasNumber := func(r headRow) bool {
		return slices.ContainsFunc(h.cells(r), func(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' })
	}
	next := h.firstRow(row.separator, row.end)
	return row.filled < next.values && hasNumber(row) && !hasNumber(next)
}

// doubtsFirstLine reports whether the input is read as lines only by default, and meets a table's keys.
func (f Format) doubtsFirstLine() bool {
	return f.columns == nil && !f.options.Lines && len(f.TheirKeyColumns) > 0
}

// checkFirstLine refuses a list whose first line is a header that names the other side's
// key columns. It is then a table that came without its name, and its lines are not keys.
func (f Format) checkFirstLine(line []byte) error {
	if !f.doubtsFirstLine() {
		return nil
	}
	h := head{format: f, text: append(bytes.Clone(line[:min(len(line), headSize)]), f.options.End())}
	isHeader := func(separator byte) bool {
		row := h.firstRow(separator, 0)
		return row.filled > 1 && row.holds(h.text, f.TheirKeyColumns)
	}
	if !slices.ContainsFunc([]byte(usualSeparators), isHeader) {
		return nil
	}
	return failure.New(failure.NeedsKey, "it is a header that names %s's key, %s", f.request.Owner(), quoteNames(f.TheirKeyColumns)).
		Advise("name the key's columns with {key}, or pass {lines} to match whole lines").AtLine(1)
}
