package records

import (
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// A FoundColumn is an item of a list of columns, with all the places that it stands for, from 0.
type FoundColumn struct {
	Name   string
	Places []int
}

// FindColumns looks up a list, written as the key is, among a table's columns. An item that is
// no column's name is a place if it is a number, and otherwise stands for the fields of an object.
// Option names the list in an error.
func FindColumns(list, option string, names []string) ([]FoundColumn, error) {
	if list == "" {
		return nil, nil
	}
	columns, ok := splitColumns(list)
	if !ok {
		return nil, failure.New(failure.BadOption, "%.100q is not a list of columns", list).
			Advise("{" + option + "} takes names or numbers between commas, with double quotes around a name that has a comma")
	}
	var found []FoundColumn
	for _, c := range columns {
		places := findName(c.name, names)
		switch {
		case len(places) > 0:
		case c.isName():
			places = fieldsOf(c.name, names)
		case c.place <= len(names):
			places = []int{c.place - 1}
		}
		found = append(found, FoundColumn{c.name, places})
	}
	return found, nil
}

// fieldsOf returns the places of the columns whose dotted paths lie under an object's.
func fieldsOf(object string, names []string) (places []int) {
	prefix := PlainName(object) + "."
	for place, name := range names {
		if strings.HasPrefix(PlainName(name), prefix) {
			places = append(places, place)
		}
	}
	return places
}

// FindColumn returns the places of the columns of that very name or, failing that, of one like it.
func FindColumn(name string, names []string) []int { return findName(name, names) }

// PlainName is the same for names of columns that differ only in case, spacing or invisible marks.
func PlainName(name string) string { return plainName([]byte(name)) }
