package diff

import (
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/wire"
)

// namesSizeMax is the most bytes that all the names of a table's columns may have.
const namesSizeMax = 4 << 20

// A Heading is a table's columns. The server sends its own before the session, so that the
// client can put its cells in the same order.
type Heading struct {
	// names is empty only for a table that has neither a header nor a row.
	names      []string
	key        []int // places in names
	headerless bool
}

// Send writes the heading as one message.
func (h Heading) Send(stream io.Writer) error {
	out := wire.NewWriter(stream)
	out.Bool(h.headerless)
	out.Int(len(h.names))
	for _, name := range h.names {
		out.Blob([]byte(name))
	}
	out.Int(len(h.key))
	for _, place := range h.key {
		out.Int(place)
	}
	return out.End()
}

// ReceiveHeading reads that message, and also returns its size.
func ReceiveHeading(stream io.Reader) (h Heading, size int64, err error) {
	in := wire.NewReader(stream)
	in.Begin()
	h.headerless = in.Bool("a header flag")
	left := namesSizeMax
	for range in.Int("a count of columns", 0, records.ColumnsMax) {
		name := in.Blob(nil, "a length of a column's name", left)
		left -= len(name)
		h.names = append(h.names, string(name))
	}
	keyMin := min(len(h.names), 1)
	for range in.Int("a count of key columns", keyMin, keyMin*records.ColumnsMax) {
		h.key = append(h.key, in.Int("a key's column", 0, len(h.names)-1))
	}
	if in.More() {
		in.Reject("more than a table's columns")
	}
	return h, in.Received(), in.Err()
}

// headingOf returns the heading that a header gives.
func headingOf(header records.Header) Heading {
	h := Heading{names: slices.Clone(header.Columns), key: header.KeyPlaces}
	h.headerless = header.Columns != nil && len(header.KeyColumns) == 0
	h.widen(0)
	return h
}

// widen gives a table without a header at least so many columns, and those of its key.
func (h *Heading) widen(width int) {
	if len(h.names)+width == 0 {
		return
	}
	for len(h.names) < max(width, slices.Max(h.key)+1) {
		h.names = append(h.names, "")
	}
}

// A survey is what the rows of one batch show of the columns.
type survey struct {
	names []string
	width int
}

// survey reads all the rows of a table whose header does not give its columns. Where the rows
// name their cells, the columns are all those names, in the order of their first use.
func (t *Table) survey(header records.Header) error {
	look := func(reader records.Reader, b *records.Batch) {
		found := &survey{}
		b.Kept = found
		seen := map[string]bool{}
		var row []records.Cell
		for _, record := range b.Records {
			var err error
			row, err = reader.Cells(b, record, row[:0])
			if err != nil {
				b.Fail(err)
				return
			}
			found.width = max(found.width, len(row))
			for i, cell := range row {
				if (i >= len(found.names) || found.names[i] != cell.Name) && !seen[cell.Name] {
					seen[cell.Name] = true
					found.names = append(found.names, cell.Name)
				}
			}
		}
	}
	size := 0
	err := t.input.Scan(look, func(b *records.Batch) error {
		found := b.Kept.(*survey)
		if t.placeOf == nil {
			t.heading.widen(found.width)
			return nil
		}
		for _, name := range found.names {
			if _, known := t.placeOf[name]; !known {
				t.placeOf[name] = len(t.heading.names)
				t.heading.names = append(t.heading.names, name)
				size += len(name)
			}
		}
		if len(t.placeOf) > records.ColumnsMax || size > namesSizeMax {
			return failure.New(failure.Header, "%s has more than the limit of %d columns, or of %d MiB in their names", t.name, records.ColumnsMax, namesSizeMax>>20)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(t.heading.names) == 0:
		t.heading.key = nil
	case t.placeOf != nil:
		return t.locateKey(header.KeyColumns)
	}
	return nil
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
