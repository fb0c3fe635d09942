package records

import (
	"bytes"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
)

// A separator or a line end that was meant as text moves the cells after it, and so the key.
// The sign of that is a row of the wrong width.

const wideAdvice = "put quotes around a cell that holds the separator, or pass {ragged} if rows may be wider"

func (t *tableReader) checkWidth(r *row) error {
	switch {
	case t.format.options.Ragged || t.width == anyWidth:
		return nil
	// Cells may stand under a header's unnamed columns, unless it has one name, as a title has.
	case r.beyond && (r.width > t.width || t.named == 1):
		return t.errWide(r)
	case r.width > max(t.width, t.usualWidth) && t.hasProseBeforeKey(r):
		return t.errWide(r)
	case r.width < t.named && r.nearLoneReturn && !t.endsInReturn && !isBlank(r.text):
		return failure.New(failure.LineEnds, "a lone carriage return cuts the row short, in a table whose other lines end in a line feed").
			Advise("put quotes around a cell that holds one, or pass {ragged} if it does end a row")
	}
	return nil
}

// hasProseBeforeKey tells a row such as `Lee, Ann,ann@example.com,`, whose last cell was empty,
// from one that only has some empty cells to spare.
func (t *tableReader) hasProseBeforeKey(r *row) (found bool) {
	last := slices.Max(t.places)
	t.eachCellOf(r.text, func(place int, each cell) {
		spaced := !each.Quoted && bytes.HasPrefix(each.Text, []byte{' '}) && !isBlank(each.Text)
		found = found || 0 < place && place <= last && spaced && !t.isSpaced(place)
	})
	return found
}

func (t *tableReader) errWide(r *row) error {
	switch {
	case t.names == nil:
		return failure.New(failure.WideRow, "the row has %d cells where most have %d, so its key may be in another column", r.width, t.width).
			Advise(wideAdvice)
	case t.named == 1:
		return failure.New(failure.WideRow, "the row has %d cells separated by %q, and the header only %.40q", r.width, t.separator, t.names[0]).
			Advise("pass {skip} if that is a title, another {delimiter} if the row is one cell, or {ragged} if rows may be wider")
	}
	return failure.New(failure.WideRow, "the row has %d cells and the header %d, so its key may be in another column", r.width, t.width).
		Advise(wideAdvice)
}
