package diff

import (
	"io"
	"strconv"
)

// Counts are how many changes there are of each Kind, and how many records are the same.
type Counts struct {
	Kinds [len(kindNames)]int64
	Same  int64
}

// Differ reports whether there is any change.
func (c Counts) Differ() bool { return c.Kinds != [len(kindNames)]int64{} }

// A Style is a way to write changes. Each function appends whole lines.
type Style struct {
	Name string

	begin   func(out []byte, shape *Shape) []byte
	change  func(out []byte, shape *Shape, change *Change) []byte
	summary func(out []byte, shape *Shape, counts Counts) []byte
	// endsWithSummary says that the counts follow any changes.
	endsWithSummary bool
}

// Styles lists them, the default first.
var Styles = []Style{
	{Name: "text", change: appendText, summary: appendTextSummary, endsWithSummary: true},
	{Name: "csv", begin: appendCSVHeader, change: appendCSV, summary: appendCSVSummary},
	{Name: "jsonl", change: appendJSON, summary: appendJSONSummary},
}

// Print writes the changes of a comparison that has both sides' records.
func (s Style) Print(w io.Writer, comparison Comparison) (counts Counts, err error) {
	const bufferSize = 64 << 10
	shape := comparison.Shape()
	var out []byte
	if s.begin != nil {
		out = s.begin(out, &shape)
	}
	counts.Same, err = comparison.Changes(func(change *Change) error {
		counts.Kinds[change.Kind]++
		out = s.change(out, &shape, change)
		if len(out) < bufferSize {
			return nil
		}
		_, err := w.Write(out)
		out = out[:0]
		return err
	})
	if err != nil {
		return counts, err
	}
	if s.endsWithSummary && counts.Differ() {
		out = s.summary(out, &shape, counts)
	}
	_, err = w.Write(out)
	return counts, err
}

// Summarize is Print for only the counts.
func (s Style) Summarize(w io.Writer, comparison Comparison) (counts Counts, err error) {
	counts.Same, err = comparison.Changes(func(change *Change) error {
		counts.Kinds[change.Kind]++
		return nil
	})
	if err != nil {
		return counts, err
	}
	shape := comparison.Shape()
	_, err = w.Write(s.summary(nil, &shape, counts))
	return counts, err
}

// Column returns the column at a place, which may be beyond those that the header has.
func (s *Shape) Column(place int) Column {
	if place < len(s.Columns) {
		return s.Columns[place]
	}
	return Column{Name: "#extra" + strconv.Itoa(place-len(s.Columns)+1), Unnamed: true}
}

// shows reports whether a cell is worth its name.
func (s *Shape) shows(cell Cell) bool {
	return len(cell.Value) > 0 || cell.Changed || !s.Column(cell.Column).Unnamed
}
