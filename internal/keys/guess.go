package keys

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A reading is the start of a table under one dialect.
type reading struct {
	rows         []layout
	width, names int // of most rows, with and without the blank cells at their end
	agreeing     int // rows of that width
}

func mode(rows []layout, of func(layout) int) (value, count int) {
	tally := map[int]int{}
	for _, l := range rows {
		n := of(l)
		if tally[n]++; tally[n] > count || tally[n] == count && n > value {
			value, count = n, tally[n]
		}
	}
	return value, count
}

func (h *head) readings() (all []reading) {
	for _, d := range h.dialects {
		r := reading{rows: slices.Collect(h.rows(d))}
		r.width, r.agreeing = mode(r.rows, func(l layout) int { return l.width })
		r.names, _ = mode(r.rows, func(l layout) int { return len(l.names) })
		all = append(all, r)
	}
	return all
}

// fit ranks a row as the header of the others. A title may hold a column's name too,
// but is seldom of their shape.
func (r *reading) fit(l layout) int {
	switch {
	case r.width > 1 && len(l.names) >= max(r.names, 2):
		return 5
	case r.width > 1 && l.width == r.width && len(l.names) > 1:
		return 4
	case r.width > 1 && r.names == 1 && len(l.names) == 1: // one column, and separators after it
		return 3
	case r.width == 1 && l.width == 1:
		return 2
	}
	return min(l.width-1, 1)
}

// named finds the first row that holds the columns and has the shape of a header.
func (h *head) named(columns []string) (best layout, found bool) {
	bestFit, first := -1, len(h.data)
	for _, r := range h.readings() {
		for _, l := range r.rows {
			if !l.holds(columns) {
				continue
			}
			if fit := r.fit(l); fit > bestFit || fit == bestFit && (l.header < best.header || l.header == best.header && l.width > best.width) {
				best, bestFit = l, fit
			}
			if len(l.names) > 1 {
				first = min(first, l.header)
			}
			if bestFit == 5 && l.header >= best.header {
				break
			}
		}
	}
	if first < best.header {
		best.warning = fmt.Sprintf("line %d is taken for the header, though line %d names the columns too", h.lineAt(best.header), h.lineAt(first))
	}
	// With no separator in the header, one in a row is text.
	if bestFit >= 0 && bestFit != 3 && !h.stated && !bytes.ContainsAny(h.data[best.header:best.body], ",;\t|") {
		best.separator = best.end
	}
	return best, bestFit >= 0
}

// guess finds the separator under which most rows are of one width, and the first
// row that has their shape.
func (h *head) guess() (best layout, err error) {
	agreeing := 0
	for _, r := range h.readings() {
		switch {
		case r.width < 2 || r.agreeing < agreeing:
		case r.agreeing > agreeing:
			at := slices.IndexFunc(r.rows, func(l layout) bool { return r.fit(l) > 2 })
			best, agreeing, err = r.rows[max(at, 0)], r.agreeing, nil
		case !h.stated || best.dialect != h.dialects[0]:
			err = fmt.Errorf("its cells could be separated by %q or by %q; say which with --delimiter", best.separator, r.rows[0].separator)
		}
	}
	if agreeing == 0 {
		best = h.narrow()
	}
	if best.body == 0 && len(h.data) >= HeadSize && !h.stated {
		err = errors.New("its first row is too long to tell what separates the cells; say that with --delimiter")
	}
	if len(bytes.Trim(h.data[h.start:max(best.header, h.start)], ",;|\t \r\n\"\x00")) > 0 {
		best.warning = fmt.Sprintf("line %d is taken for the header; name a column to be sure", h.lineAt(best.header))
	}
	return best, err
}

// narrow is for a table most of whose rows are one cell. Its first row decides.
func (h *head) narrow() layout {
	whole := h.dialects[0]
	for _, r := range h.readings() {
		if len(r.rows) > 0 && r.rows[0].width > 1 {
			return r.rows[0]
		}
	}
	if !h.stated {
		whole.separator = whole.end
	}
	for l := range h.rows(whole) {
		return l
	}
	return layout{dialect: whole}
}

// openQuote returns the error for a line above the header that no row can begin with.
func (h *head) openQuote(l layout) error {
	for at := h.start; at < max(l.header, h.start+1) && at < len(h.data); {
		_, length, _, _ := l.row(nil, h.data[at:], 0)
		if length == 0 && bytes.IndexByte(h.data[at:], '"') >= 0 {
			return fmt.Errorf("line %d %w", h.lineAt(at), errOpenQuote)
		}
		at += cmp.Or(length, len(h.data))
	}
	return nil
}
