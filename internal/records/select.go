package records

import "github.com/setmeet/setmeet/internal/failure"

// A FoundColumn is an item of a list of columns, with all the places that it stands for, from 0.
type FoundColumn struct {
	Name   string
	Places []int
}

// FindColumns looks up a list, written as the key is, among a table's columns. A number is a
// place unless a column has it as its name. Option names the list in an error.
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
		if len(places) == 0 && !c.isName() && c.place <= len(names) {
			places = []int{c.place - 1}
		}
		found = append(found, FoundColumn{c.name, places})
	}
	return found, nil
}

// FindColumn returns the places of the columns of that very name or, failing that, of one like it.
func FindColumn(name string, names []string) []int { return findName(name, names) }

// PlainName is the same for names of columns that differ only in case, spacing or invisible marks.
func PlainName(name string) string { return plainName([]byte(name)) }
