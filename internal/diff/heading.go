package diff

import (
	"io"
	"slices"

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
	// vacant marks the fields of JSON Lines that are null or empty in every row.
	vacant map[int]bool
}

// isOptional reports whether the other side may lack a column, as long as that has no value. One
// without a name may be only a separator too many, and a field that is null is as good as missing.
func (h Heading) isOptional(place int) bool { return h.names[place] == "" || h.vacant[place] }

// Send writes the heading as one message.
func (h Heading) Send(stream io.Writer) error {
	out := wire.NewWriter(stream)
	out.Bool(h.headerless)
	out.Int(len(h.names))
	for place, name := range h.names {
		out.Blob([]byte(name))
		out.Bool(h.vacant[place])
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
	h.vacant = map[int]bool{}
	for place := range in.Int("a count of columns", 0, records.ColumnsMax) {
		name := in.Blob(nil, "a length of a column's name", left)
		left -= len(name)
		h.names = append(h.names, string(name))
		h.vacant[place] = in.Bool("a flag for a column with no values")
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
