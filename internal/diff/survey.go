package diff

import (
	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
)

// A survey is what some rows show of the columns, where no header gives them.
type survey struct {
	// width is the most cells that a row has.
	width int

	// names are those that the rows give their cells, in the order of their first use.
	names     []string
	namesSize int
	placeOf   map[string]int
	// filled says for each name whether any row has a value under it.
	filled []bool
}

func newSurvey() *survey { return &survey{placeOf: map[string]int{}} }

// note records one use of a name. Most rows name their cells in the same order, so the likely
// place spares a lookup.
func (s *survey) note(name string, likelyPlace int, filled bool) {
	place := likelyPlace
	known := place < len(s.names) && s.names[place] == name
	if !known {
		place, known = s.placeOf[name]
	}
	if !known {
		place = len(s.names)
		s.placeOf[name] = place
		s.names = append(s.names, name)
		s.namesSize += len(name)
		s.filled = append(s.filled, false)
	}
	s.filled[place] = s.filled[place] || filled
}

// merge adds the survey of later rows.
func (s *survey) merge(later *survey) {
	s.width = max(s.width, later.width)
	for place, name := range later.names {
		s.note(name, place, later.filled[place])
	}
}

// surveyBatch leaves the survey of a batch's rows in its Kept.
func surveyBatch(reader records.Reader, b *records.Batch) {
	found := newSurvey()
	b.Kept = found
	var row []records.Cell
	for _, record := range b.Records {
		var err error
		row, err = reader.Cells(b, record, row[:0])
		if err != nil {
			b.Fail(err)
			return
		}
		found.width = max(found.width, len(row))
		for place, cell := range row {
			found.note(cell.Name, place, len(cell.Value) > 0)
		}
	}
}

// objects returns the names under which other names lie, as user.email lies under user.
func (s *survey) objects() map[string]bool {
	objects := map[string]bool{}
	for _, name := range s.names {
		for at := range len(name) {
			if name[at] != '.' {
				continue
			}
			if _, known := s.placeOf[name[:at]]; known {
				objects[name[:at]] = true
			}
		}
	}
	return objects
}

// findColumns reads all the rows of a table whose header does not give its columns.
func (t *Table) findColumns(header records.Header) error {
	all := newSurvey()
	err := t.input.Scan(surveyBatch, func(b *records.Batch) error {
		all.merge(b.Kept.(*survey))
		if len(all.names) > records.ColumnsMax || all.namesSize > namesSizeMax {
			return failure.New(failure.Header, "%s has more than the limit of %d columns, or of %d MiB in their names",
				t.name, records.ColumnsMax, namesSizeMax>>20)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case all.width == 0:
		t.heading.key = nil
		return nil
	case t.placeOf == nil:
		t.heading.widen(all.width)
		return nil
	}
	t.takeNames(all)
	return t.locateKey(header.KeyColumns)
}

// takeNames makes a column of each name, unless it only marks the rows where an object is null.
func (t *Table) takeNames(all *survey) {
	objects := all.objects()
	t.heading.vacant = map[int]bool{}
	for i, name := range all.names {
		if objects[name] && !all.filled[i] {
			continue
		}
		place := len(t.heading.names)
		t.placeOf[name] = place
		t.heading.names = append(t.heading.names, name)
		t.heading.vacant[place] = !all.filled[i]
	}
}

func (t *Table) locateKey(names []string) error {
	for _, name := range names {
		places := records.FindColumn(name, t.heading.names)
		if len(places) != 1 {
			return failure.New(failure.Column, "%s has %d columns named %.100q, and the key needs one", t.name, len(places), name)
		}
		t.heading.key = append(t.heading.key, places[0])
	}
	return nil
}
