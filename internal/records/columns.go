package records

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

const (
	// columnsMax is the most cells that a header may have. A spreadsheet has 16,384.
	columnsMax = 1 << 16
	// nameSizeMax is the longest cell that is compared with the names of columns.
	nameSizeMax = 64 << 10
	// likelyPlaceMax is the highest number that is more likely a place than a name such as a year.
	likelyPlaceMax = 999
)

// A column is one of the key's, as the user named it.
type column struct {
	name  string
	place int // from 1, if the name is a number that may stand for one; or else 0
}

func (c column) isName() bool { return c.place == 0 }

// splitColumns reads a list of columns. A number such as 2 or #2 is a place, unless
// it is in quotes or has a leading zero.
func splitColumns(list string) (columns []column, ok bool) {
	fields, ok := keys.SplitRow([]byte(list), columnsMax)
	for _, field := range fields {
		var c column
		if field.Quoted {
			c.name = strings.TrimSpace(string(keys.AppendUnquoted(nil, field.Text, false)))
		} else {
			c.name = strings.TrimSpace(string(field.Text))
			c.place = placeOf(c.name)
		}
		ok = ok && c.name != ""
		columns = append(columns, c)
	}
	return columns, ok
}

func placeOf(name string) int {
	digits := strings.TrimPrefix(name, "#")
	place, err := strconv.Atoi(digits)
	if err != nil || place < 1 || place > columnsMax || strconv.Itoa(place) != digits {
		return 0
	}
	return place
}

func namesAColumn(list string) bool {
	columns, ok := splitColumns(list)
	return ok && slices.ContainsFunc(columns, column.isName)
}

func parseColumns(o Options) ([]column, error) {
	columns, ok := splitColumns(o.Key)
	if !ok {
		return nil, failure.New(failure.BadOption, "%.100q is not a list of columns", o.Key).
			Advise("{key} takes names or numbers between commas, with double quotes around a name that has a comma")
	}
	named := slices.ContainsFunc(columns, column.isName)
	switch {
	case named && o.NoHeader:
		return nil, failure.New(failure.BadOption, "a table without a header has no names for its columns").
			Advise("with {no-header}, {key} takes only numbers, from 1")
	case named || o.Header || o.NoHeader:
		return columns, nil
	}
	for i := range columns {
		if columns[i].place > likelyPlaceMax {
			columns[i].place = 0
			named = true
		}
	}
	if !named {
		return nil, failure.New(failure.NeedsHeader, "the key %.100s is given by number, which does not say whether the first row is a header", o.Key).
			Advise(`pass {header} or {no-header}; or, if the number is a column's name, put it in double quotes, as in {key} '"3"'`)
	}
	return columns, nil
}

// plainName makes names alike that differ only in case, spacing or invisible marks.
func plainName(name []byte) string {
	return string(bytes.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, keys.Fold(name)))
}

// inOrderOf puts the columns in the order of a stored set's, if they have the same
// names. Columns that are given by number stay in their order.
func inOrderOf(owner string, stored []string, columns []column) ([]column, error) {
	if len(stored) != len(columns) {
		return columns, nil
	}
	var ordered []column
	left := slices.Clone(columns)
	moved := false
	for i, name := range stored {
		wanted := plainName([]byte(name))
		isWanted := func(c column) bool { return c.isName() && plainName([]byte(c.name)) == wanted }
		// Two names may differ only in case, so the very name comes first.
		at := slices.Index(left, column{name: name})
		if at < 0 {
			at = slices.IndexFunc(left, isWanted)
		}
		if at >= 0 {
			moved = moved || !isWanted(columns[i])
			ordered = append(ordered, left[at])
			left = slices.Delete(left, at, at+1)
		}
	}
	switch {
	case len(left) == 0:
		return ordered, nil
	case moved:
		return nil, failure.New(failure.KeyRules, "%s's key is the columns %s, and some of them are named here in another order", owner, quoteNames(stored)).
			Advise("give {key} in that order, or by numbers")
	}
	return columns, nil
}

// locate returns the place of a column, from 0, under a header with those names.
func locate(c column, names []string) (int, error) {
	found := findName(c.name, names)
	isPlace := !c.isName() && c.place <= len(names)
	switch {
	case isPlace && (len(found) == 0 || slices.Contains(found, c.place-1)):
		return c.place - 1, nil
	case isPlace:
		return 0, failure.New(failure.Column, "the key %s could be column %d, or column %d, which has that name", c.name, c.place, found[0]+1).
			Advise(`in {key}, write a name in double quotes, as '"3"', and a place as '#3'`)
	case len(found) == 0:
		return 0, failure.New(failure.Column, "there is no column %.100q; the columns are %s", c.name, quoteNames(names))
	case len(found) > 1:
		return 0, failure.New(failure.Column, "columns %d and %d are both named %.100q", found[0]+1, found[1]+1, c.name).
			Advise("give the number in {key}")
	}
	return found[0], nil
}

// findName returns the columns of that very name or, failing that, of one like it.
func findName(wanted string, names []string) []int {
	var same, alike []int
	plain := plainName([]byte(wanted))
	for i, name := range names {
		switch {
		case strings.TrimSpace(name) == wanted:
			same = append(same, i)
		case name != "" && plainName([]byte(name)) == plain:
			alike = append(alike, i)
		}
	}
	if same != nil {
		return same
	}
	return alike
}

func quoteNames(names []string) string {
	const shownMax = 60
	var quoted []string
	for _, name := range names[:min(len(names), shownMax)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	return strings.Join(quoted, ", ")
}
