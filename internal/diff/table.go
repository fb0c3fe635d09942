package diff

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
)

// A Table is one side of a comparison of rows. The server sends its Heading, and the client
// gives that to Match. Then both Load, and hold a session.
type Table struct {
	name      string // for messages
	input     records.Scanner
	format    records.Format
	selection Selection

	heading Heading
	// placeOf finds a column in the heading, where each row names its own cells. Otherwise it is nil.
	placeOf map[string]int

	// places says which of a row's cells an element has, in order. The key's come first.
	places []int
	// unmatched are this side's optional columns that the other lacks, and theirLabels names
	// those of the other side, by their places in an element. They must be empty.
	unmatched   []int
	theirLabels map[int]string

	loaded
}

// everyRow also gives the rows that equal the header. An import that takes a file's header for
// data leaves such a row in a database, and a diff must not pass over it.
type everyRow struct{ records.Scanner }

func (e everyRow) Scan(work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	addAndWork := func(reader records.Reader, b *records.Batch) {
		b.AddRepeatedHeaders()
		work(reader, b)
	}
	return e.Scanner.Scan(addAndWork, drain)
}

// OpenTable finds the columns of an input that has this header. Its name is for messages.
func OpenTable(name string, input records.Scanner, header records.Header, format records.Format, selection Selection) (*Table, error) {
	t := &Table{name: name, input: everyRow{input}, format: format, selection: selection, heading: headingOf(header)}
	if header.Columns == nil {
		t.placeOf = map[string]int{}
	}
	if len(t.heading.names) == 0 {
		if err := t.findColumns(header); err != nil {
			return nil, err
		}
	}
	compared, err := selection.compared(t.heading, name)
	if err != nil {
		return nil, err
	}
	t.places = slices.Concat(t.heading.key, compared)
	return t, nil
}

// nameKeyIfBlank gives a table that has no columns those of its key, to show another side's keys under.
func (t *Table) nameKeyIfBlank(header records.Header) {
	if len(t.heading.names) > 0 {
		return
	}
	t.heading.names = make([]string, max(t.format.Columns, 1))
	copy(t.heading.names, header.KeyColumns)
	for place := range t.heading.names {
		t.heading.key = append(t.heading.key, place)
	}
	t.places = t.heading.key
}

// Heading returns the table's columns.
func (t *Table) Heading() Heading { return t.heading }

// Match puts this side's cells in the order of the server's. It is an error if one of the two
// lacks a column.
func (t *Table) Match(their Heading) error {
	// A table with no columns has no rows either, and so fits any other.
	if len(their.names) == 0 {
		return nil
	}
	theirPlaces, err := t.selection.compared(their, "THEIRS")
	if err != nil {
		return err
	}
	if len(t.heading.names) == 0 {
		t.heading = their
		t.places = slices.Concat(their.key, theirPlaces)
		return nil
	}
	keySize := len(t.heading.key)
	if keySize != len(their.key) {
		return failure.New(failure.KeyRules, "the key of MINE has %d columns, and that of THEIRS %d", keySize, len(their.key))
	}
	m := matching{mine: t.heading, theirs: their, theirPlaces: theirPlaces, unmatched: t.places[keySize:]}
	m.match()
	if err := cmp.Or(t.selection.checkIgnored(t.heading, their), m.check()); err != nil {
		return err
	}
	t.places = slices.Concat(t.heading.key, m.partners)
	t.unmatched = m.unmatched
	t.theirLabels = map[int]string{}
	for i, partner := range m.partners {
		if partner == noColumn {
			t.theirLabels[keySize+i] = their.label(theirPlaces[i])
		}
	}
	return nil
}

// A view shows the cells of an element in the order of MINE's columns.
type view struct {
	Shape
	// sources has the place in an element for each of the Columns, and width is how many cells
	// of an element belong to columns at all.
	sources []int
	width   int
}

func (t *Table) view() view {
	v := view{Shape: Shape{Unit: Rows}, width: len(t.places)}
	sourceOf := map[int]int{}
	for source, place := range slices.Backward(t.places) {
		sourceOf[place] = source
	}
	columnOf := map[int]int{}
	used := map[string]bool{}
	for place, name := range t.heading.names {
		source, isCompared := sourceOf[place]
		if !isCompared {
			continue
		}
		label := t.heading.label(place)
		for used[label] {
			label += "#" + strconv.Itoa(place+1)
		}
		used[label] = true
		columnOf[place] = len(v.Columns)
		v.Columns = append(v.Columns, Column{Name: label, Unnamed: name == "" && !t.heading.headerless})
		v.sources = append(v.sources, source)
	}
	for _, place := range t.heading.key {
		v.Key = append(v.Key, columnOf[place])
	}
	return v
}

// appendRow appends the cells that an element has, and empty ones up to so many beyond the columns.
func (v *view) appendRow(row []Cell, values [][]byte, beyond int) []Cell {
	for column, source := range v.sources {
		row = append(row, Cell{Column: column, Value: valueAt(values, source)})
	}
	for i := range max(len(values)-v.width, beyond) {
		row = append(row, Cell{Column: len(v.sources) + i, Value: valueAt(values, v.width+i)})
	}
	return row
}

func (v *view) appendKey(key [][]byte, values [][]byte) [][]byte {
	for source := range v.Key {
		key = append(key, valueAt(values, source))
	}
	return key
}

func valueAt(values [][]byte, place int) []byte {
	if place < len(values) {
		return values[place]
	}
	return nil
}
