package records

import (
	"io"

	"github.com/setmeet/setmeet/internal/keys"
)

// A Preview is the start of a table, for people to pick the key's columns from.
type Preview struct {
	Rows      [][]string // Rows begin with the likely header.
	Skip      int        // Skip is how many lines are above that.
	Delimiter string     // Delimiter is empty if the rows have one cell each.
}

// Preview reads up to count rows of an input, which is as for Format.Open. The options
// need no key.
func (o Options) Preview(name string, source io.Reader, count int) (Preview, error) {
	o.Key = "1"
	o.Lines = false
	o.Header = !o.NoHeader
	f, err := o.Format(Input{Name: name})
	if err != nil {
		return Preview{}, err
	}
	f.Rules = keys.Rules{Raw: o.Raw}
	input := &stream{lineEnds: f.lineEnds(), source: source}
	if err := f.checkStart(input); err != nil {
		return Preview{}, err
	}
	if kindOf(name).kind == jsonLines {
		return f.previewJSONLines(input, count)
	}
	h, err := readHead(f, input)
	if err != nil {
		return Preview{}, err
	}
	header := h.likelyHeader()
	preview := Preview{Skip: h.lineOf(header) - 1}
	for row := range h.rows(header.separator, header.start) {
		if row.width > 1 {
			preview.Delimiter = string(row.separator)
		}
		preview.Rows = append(preview.Rows, h.cells(row)[:min(row.filled, columnsMax)])
		if len(preview.Rows) == count {
			break
		}
	}
	return preview, nil
}

// previewJSONLines is Options.Preview, whose first row is then the columns' names.
func (f Format) previewJSONLines(input *stream, count int) (Preview, error) {
	head, _, err := input.peek(headSize)
	if err != nil {
		return Preview{}, err
	}
	reader := jsonReader{format: f}
	err = reader.findPaths(head)
	paths := reader.known
	if err != nil || len(paths) == 0 {
		return Preview{}, err
	}
	preview := Preview{Rows: [][]string{paths}}
	for line := range f.jsonLines(head) {
		if len(preview.Rows) == count {
			break
		}
		cells, err := reader.Cells(&Batch{}, line.text, nil)
		if err != nil {
			return Preview{}, atLine(line.number, err)
		}
		values := map[string]string{}
		for _, each := range cells {
			values[each.Name] = string(each.Value)
		}
		row := make([]string, len(paths))
		for i, path := range paths {
			row[i] = values[path]
		}
		preview.Rows = append(preview.Rows, row)
	}
	return preview, nil
}
