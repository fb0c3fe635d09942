package records

import (
	"bytes"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// A headerFinder tells a second header from data. Two exports that were joined by cat
// have one, and the rows after it may have their columns in another order.
type headerFinder struct {
	layout  *layout
	columns map[string]int // by their names in lower case
	// These say of each column which one has its name in columns, or -1, and whether that is a number.
	named     []int
	numeric   []bool
	firstName string
	// lengths has, for each first byte of a name, a bit for its length modulo 64. It rules
	// out nearly every row at once.
	lengths [256]uint64
}

func lowerName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func newHeaderFinder(l *layout) headerFinder {
	f := headerFinder{layout: l, columns: map[string]int{}}
	for place, name := range l.names {
		lower := lowerName(name)
		column, known := f.columns[lower]
		switch {
		case lower == "":
			column = -1
		case !known:
			column = place
			f.columns[lower] = place
		}
		f.named = append(f.named, column)
		f.numeric = append(f.numeric, isNumber(lower))
		if place == 0 {
			f.firstName = strings.TrimSpace(name)
		}
		// A row of data may well be the same numbers as a header's years.
		if isNumber(lower) {
			continue
		}
		upper := strings.ToUpper(lower)
		for _, spelling := range []string{name, lower, upper, " " + lower} {
			f.lengths[spelling[0]] |= 1 << (len(spelling) % 64)
		}
	}
	return f
}

func isNumber(name string) bool { return strings.Trim(name, "0123456789.-") == "" }

// mayBeHeader looks only at the cells that the reader has kept.
func (f *headerFinder) mayBeHeader(r *row) bool {
	for _, each := range r.cells {
		if len(each.Text) > 0 && f.lengths[each.Text[0]]>>(len(each.Text)%64)&1 != 0 {
			return true
		}
	}
	// A header with another separator is one cell under this one.
	return r.width == 1 && len(f.columns) > 1 && bytes.ContainsAny(r.cells[0].Text, usualSeparators)
}

// check reports whether the row is a header. That is an error unless it is the first
// header again, under which the rows go on as before.
func (f *headerFinder) check(r *row) (isHeader bool, err error) {
	l := f.layout
	if l.named == 1 {
		if r.beyond || string(bytes.TrimSpace(valueOf(r.cells[0]))) != f.firstName {
			return false, nil
		}
		return true, failure.New(failure.Header, "it could be the header again, or a key that is the column's name").
			Advise("remove it, or pass {key} 1 {no-header} to take every line as data")
	}
	isHeader, same := f.compare(l.dialect, r.text)
	if !isHeader && r.width == 1 {
		other := l.dialect
		for i := 0; i < len(usualSeparators) && !isHeader; i++ {
			other.separator = usualSeparators[i]
			isHeader, _ = f.compare(other, r.text)
		}
	}
	if !isHeader || same {
		return isHeader, nil
	}
	return true, failure.New(failure.Header, "it is a second header that differs from the first, as where two exports are joined").
		Advise("compare each of them by itself; or, if it is data, pass {no-header} and give {key} by number")
}

// compare takes a row for a header if it holds the key's names, and if more than half
// of its cells are different names from the first header.
func (f *headerFinder) compare(d dialect, text []byte) (isHeader, same bool) {
	l := f.layout
	found := map[int]bool{}
	filled := 0
	inPlace := 0
	words := 0
	d.eachCellOf(text, func(place int, each cell) {
		if isBlank(each.Text) {
			return
		}
		filled++
		if len(each.Text) > nameSizeMax || filled > 2*len(f.columns) {
			return
		}
		column, isName := f.columns[lowerName(string(valueOf(each)))]
		if !isName {
			return
		}
		found[column] = true
		if !f.numeric[column] {
			words++
		}
		if place < len(f.named) && f.named[place] == column {
			inPlace++
		}
	})
	isHeader = words > 0 && len(found) > 1 && 2*len(found) > filled
	for _, place := range l.places {
		if column := f.named[place]; column >= 0 && !found[column] {
			isHeader = false
		}
	}
	return isHeader, isHeader && inPlace == filled
}
