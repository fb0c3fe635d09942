package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
)

// A Selection says which cells of a row are compared, besides those of its key, and how.
// Both sides must have the same one.
type Selection struct {
	// Only and Ignored are lists of columns, written as the key is. With no Only, all are compared.
	Only, Ignored string
	// Trim ignores the white space around every cell, and not only around the key's.
	Trim bool
}

// compared returns the places of the columns that are compared besides the key's, in order.
func (s Selection) compared(h Heading, table string) ([]int, error) {
	wanted := slices.Repeat([]bool{s.Only == ""}, len(h.names))
	only, err := records.FindColumns(s.Only, "columns", h.names)
	if err != nil {
		return nil, err
	}
	for _, column := range only {
		if len(column.Places) == 0 && len(h.names) > 0 {
			return nil, failure.New(failure.Column, "%s has no column %.100q; its columns are %s", table, column.Name, h.list(nil)).
				Advise("check {columns}")
		}
		for _, place := range column.Places {
			wanted[place] = true
		}
	}
	ignored, err := records.FindColumns(s.Ignored, "ignore-columns", h.names)
	if err != nil {
		return nil, err
	}
	for _, column := range ignored {
		for _, place := range column.Places {
			wanted[place] = false
		}
	}
	for _, place := range h.key {
		wanted[place] = false
	}
	var places []int
	for place, isWanted := range wanted {
		if isWanted {
			places = append(places, place)
		}
	}
	return places, nil
}

// checkIgnored refuses to ignore a column that neither side could compare, which is a slip.
func (s Selection) checkIgnored(a, b Heading) error {
	// Selection.compared has refused a list that cannot be read.
	inA, _ := records.FindColumns(s.Ignored, "", a.names)
	inB, _ := records.FindColumns(s.Ignored, "", b.names)
	for i, column := range inA {
		switch {
		case a.hasBesidesKey(column.Places) || b.hasBesidesKey(inB[i].Places):
		case len(column.Places)+len(inB[i].Places) > 0:
			return failure.New(failure.Column, "the column %.100q is part of the key", column.Name).Advise("{ignore-columns} is for the others")
		default:
			return failure.New(failure.Column, "neither side has a column %.100q", column.Name).Advise("check {ignore-columns}")
		}
	}
	return nil
}

func (h Heading) hasBesidesKey(places []int) bool {
	return slices.ContainsFunc(places, func(place int) bool { return !slices.Contains(h.key, place) })
}

// label names a column as the options can.
func (h Heading) label(place int) string {
	switch {
	case h.names[place] != "":
		return h.names[place]
	case h.headerless:
		return strconv.Itoa(place + 1)
	}
	return "#" + strconv.Itoa(place+1)
}

// list names some columns for a message, or with nil all of them.
func (h Heading) list(places []int) string {
	const shownMax = 60
	var labels []string
	for place := range h.names {
		if len(labels) < shownMax && (places == nil || slices.Contains(places, place)) {
			labels = append(labels, fmt.Sprintf("%.40q", h.label(place)))
		}
	}
	return strings.Join(labels, ", ")
}

// noColumn is the place of a column that a side lacks.
const noColumn = -1

// A matching pairs the compared columns of the two sides.
type matching struct {
	mine, theirs Heading
	// theirPlaces are those that THEIRS compares, and partners has the place in MINE for each.
	theirPlaces, partners []int
	// unmatched are the places in MINE that have no partner yet.
	unmatched []int
}

// match pairs columns of the very same name first, and then those whose names differ in case or
// spacing. A column without a name goes by its place. Without a header, all go by their order.
func (m *matching) match() {
	m.partners = slices.Repeat([]int{noColumn}, len(m.theirPlaces))
	if m.mine.headerless || m.theirs.headerless {
		m.matchBy(func(Heading, int) string { return "" })
		return
	}
	m.matchBy(Heading.label)
	m.matchBy(func(h Heading, place int) string { return records.PlainName(h.label(place)) })
}

// matchBy pairs the columns that are left and have equal names, in order if several do.
func (m *matching) matchBy(name func(h Heading, place int) string) {
	waiting := map[string][]int{}
	for _, place := range m.unmatched {
		text := name(m.mine, place)
		waiting[text] = append(waiting[text], place)
	}
	taken := map[int]bool{}
	for i, place := range m.theirPlaces {
		text := name(m.theirs, place)
		if queue := waiting[text]; m.partners[i] == noColumn && len(queue) > 0 {
			m.partners[i] = queue[0]
			taken[queue[0]] = true
			waiting[text] = queue[1:]
		}
	}
	m.unmatched = slices.DeleteFunc(m.unmatched, func(place int) bool { return taken[place] })
}

// check refuses a column that only one side has. An optional one is refused only once it turns
// out to have a value.
func (m *matching) check() error {
	var onlyMine, onlyTheirs []int
	for _, place := range m.unmatched {
		if !m.mine.isOptional(place) {
			onlyMine = append(onlyMine, place)
		}
	}
	for i, place := range m.theirPlaces {
		if m.partners[i] == noColumn && !m.theirs.isOptional(place) {
			onlyTheirs = append(onlyTheirs, place)
		}
	}
	var causes []string
	if onlyMine != nil {
		causes = append(causes, "only MINE has "+m.mine.list(onlyMine))
	}
	if onlyTheirs != nil {
		causes = append(causes, "only THEIRS has "+m.theirs.list(onlyTheirs))
	}
	if causes == nil {
		return nil
	}
	return failure.New(failure.Column, "the columns differ: %s", strings.Join(causes, ", and ")).Advise(ignoreAdvice)
}

const ignoreAdvice = "leave such columns out with {ignore-columns}"

func errValueWithoutPartner(side, column string, value []byte) error {
	return failure.New(failure.Column, "the columns differ: only %s has %q, which has no name and holds %.40q", side, column, value).
		Advise(ignoreAdvice)
}
