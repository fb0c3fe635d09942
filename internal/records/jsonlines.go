package records

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// A jsonReader reads a row from each line of JSON Lines. A column is a field's dotted
// path, and a row that lacks the field has an empty cell there.
type jsonReader struct {
	format Format
	input  *stream
	paths  []string // of the key's columns

	// known are the paths in the input's head. unseen are those of the key that no row
	// has had so far, which is an error once the input ends.
	known, unseen []string
}

// startsAsJSONLines reports whether an input that has no name can only be JSON Lines:
// its key has names, its first line is an object, and its second begins like one.
func (f Format) startsAsJSONLines(input *stream) (bool, error) {
	if kindOf(f.input.Name).kind != unnamed || !slices.ContainsFunc(f.columns, column.isName) {
		return false, nil
	}
	head, _, err := input.peek(headSize)
	objects := 0
	for line := range f.jsonLines(head) {
		if line.text[0] != '{' {
			return false, err
		}
		if objects > 0 {
			break
		}
		if !jsontext.Value(line.text).IsValid(lenientJSON...) {
			return false, err
		}
		objects++
	}
	return objects > 0, err
}

func openJSONLines(f Format, input *stream) (*jsonReader, error) {
	if f.options.Skip > 0 {
		return nil, errNoTitle("JSON Lines")
	}
	head, whole, err := input.peek(headSize)
	if err != nil {
		return nil, err
	}
	r := &jsonReader{format: f, input: input}
	err = r.findPaths(head)
	if err != nil {
		return nil, err
	}
	for _, c := range f.columns {
		found := findName(c.name, r.known)
		switch len(found) {
		case 0:
			r.paths = append(r.paths, c.name)
			r.unseen = append(r.unseen, c.name)
		case 1:
			r.paths = append(r.paths, r.known[found[0]])
		default:
			return nil, failure.New(failure.Column, "the key %.100q could be the field %.100q or %.100q", c.name, r.known[found[0]], r.known[found[1]]).
				Advise("spell it exactly in {key}")
		}
	}
	// An input with no rows has no columns to miss.
	if whole && !f.hasJSONLines(head) {
		r.unseen = nil
	}
	return r, nil
}

func (f Format) hasJSONLines(text []byte) bool {
	for range f.jsonLines(text) {
		return true
	}
	return false
}

// findPaths lists the head's fields in the order that they first appear. An object's own fields stand for it.
func (r *jsonReader) findPaths(head []byte) error {
	objects := map[string]bool{}
	hasValue := map[string]bool{}
	err := r.format.eachJSONField(head, func(path []byte, value jsontext.Value) error {
		filled, seen := hasValue[string(path)]
		switch {
		case len(r.known)+len(objects) >= columnsMax:
		case value.Kind() == '{':
			objects[string(path)] = true
		case !seen:
			r.known = append(r.known, string(path))
			fallthrough
		case !filled:
			hasValue[string(path)] = value.Kind() != 'n'
		}
		return nil
	})
	r.known = slices.DeleteFunc(r.known, func(path string) bool { return objects[path] && !hasValue[path] })
	return err
}

func (f Format) eachJSONField(text []byte, visit fieldVisitor) error {
	err := f.checkJSONText(text)
	if err != nil {
		return err
	}
	var parser jsonParser
	for line := range f.jsonLines(text) {
		err := parser.eachField(line.text, visit)
		if err != nil {
			return atLine(line.number, err)
		}
	}
	return nil
}

func (f Format) checkJSONText(text []byte) error {
	err := f.checkNUL(text)
	if err != nil {
		return err
	}
	return f.checkEncoding(text)
}

func (r *jsonReader) Header() Header {
	return Header{KeyColumns: r.paths, Layout: fmt.Sprintf("%q", r.paths)}
}

func (r *jsonReader) Fill(b *Batch) error {
	err := r.input.fill(b, r.input.cutLines)
	switch {
	case len(r.unseen) == 0:
		return err
	case err == io.EOF: //nolint:errorlint // A reader's end is never wrapped.
		return r.errMissing(r.unseen[0])
	case err != nil:
		return err
	}
	return r.format.eachJSONField(b.Text, func(path []byte, _ jsontext.Value) error {
		r.unseen = slices.DeleteFunc(r.unseen, func(unseen string) bool { return unseen == string(path) })
		return nil
	})
}

func (r *jsonReader) errMissing(path string) error {
	err := failure.New(failure.Column, "there is no column %.100q; the columns are %s", path, quoteNames(r.known))
	if r.format.input.Theirs {
		err.Advice = "name its columns with {key}"
	}
	return err
}

func (r *jsonReader) Split(b *Batch) error {
	err := r.format.checkJSONText(b.Text)
	if err != nil {
		return err
	}
	b.maker.Reset(r.format.Rules)
	b.Lines = r.input.countLines(b.Text)
	var parser jsonParser
	values := make([][]byte, len(r.paths))
	found := make([]bool, len(r.paths))
	blank := true
	keep := func(path []byte, value jsontext.Value) (err error) {
		blank = blank && isBlankJSON(value)
		for i, wanted := range r.paths {
			switch {
			case wanted != string(path):
				continue
			case found[i]:
				return failure.New(failure.Column, "the row has two fields named %.100q", path)
			}
			found[i] = true
			values[i], err = r.keyCell(b, path, value)
			if err != nil {
				return err
			}
		}
		return nil
	}
	for line := range r.format.jsonLines(b.Text) {
		clear(values)
		clear(found)
		blank = true
		err := parser.eachField(line.text, keep)
		if err != nil {
			return atLine(line.number, err)
		}
		key, err := b.maker.Cells(values)
		switch {
		case err != nil:
			return atLine(line.number, err)
		case len(key) == 0 && blank: // As in CSV, it is no record.
		case len(key) == 0:
			b.addKeyless(withLineFeed(line.record))
		default:
			b.Add(withLineFeed(line.record), key)
		}
	}
	return nil
}

func isBlankJSON(value jsontext.Value) bool {
	kind := value.Kind()
	return kind == 'n' || kind == '{' || kind == '"' && isBlank(value[1:len(value)-1])
}

func (r *jsonReader) keyCell(b *Batch, path []byte, value jsontext.Value) ([]byte, error) {
	switch value.Kind() {
	case '{':
		return nil, failure.New(failure.CellType, "the column %.100q holds an object, which has no text to be a key", path).
			Advise("in {key}, name one of its fields after a dot")
	case '[':
		return nil, failure.New(failure.CellType, "the column %.100q holds a list, which has no text to be a key", path)
	}
	text, err := r.format.jsonText(b, path, value)
	if r.format.IsText() && !r.format.options.Zero && bytes.IndexByte(text, 0) >= 0 {
		return nil, errNUL()
	}
	return text, err
}

// Cells gives a list as its JSON without white space, so that two of them can be compared.
func (r *jsonReader) Cells(b *Batch, record []byte, row []Cell) ([]Cell, error) {
	parser := &b.parser
	line := bytes.TrimRight(record, "\x00")
	err := parser.eachField(line, func(path []byte, value jsontext.Value) error {
		if value.Kind() == '{' {
			return nil
		}
		if len(row) >= columnsMax {
			return errTooManyCells()
		}
		text, err := r.format.jsonText(b, path, value)
		row = append(row, Cell{Name: string(path), Value: text})
		return err
	})
	return row, err
}

// jsonText returns the text of a value that is no object. A number's is as it was written,
// so it keeps every digit. The text is in the batch's memory if it is not in the line's.
func (f *Format) jsonText(b *Batch, path []byte, value jsontext.Value) (text []byte, err error) {
	start := len(b.values)
	switch kind := value.Kind(); {
	case kind == 'n':
		return nil, nil
	case kind == '[':
		b.values, err = jsontext.AppendFormat(b.values, value, lenientJSON...)
	case kind != '"':
		return value, nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	default:
		b.values, err = jsontext.AppendUnquote(b.values, value)
	}
	if err != nil {
		return nil, failure.New(failure.Encoding, "the column %.100q holds text that is not Unicode", path)
	}
	text = b.values[start:]
	// A line break in a cell is LF, as it is in CSV.
	if !f.Raw && bytes.IndexByte(text, '\r') >= 0 {
		text = []byte(lineBreaks.Replace(string(text)))
	}
	return text, nil
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A jsonLine is a line that is not blank.
type jsonLine struct {
	number int
	record []byte // with its line end
	text   []byte // without the white space around it
}

func (f Format) jsonLines(text []byte) iter.Seq[jsonLine] {
	return func(yield func(jsonLine) bool) {
		c := newCursor(dialect{lineEnds: f.lineEnds()}, text)
		for !c.done() {
			line := jsonLine{number: c.lines + 1}
			line.text = bytes.TrimSpace(bytes.TrimPrefix(text[c.at:c.end], []byte(keys.ByteOrderMark)))
			c.beginRow()
			start := c.at
			c.skipLine()
			line.record = text[start:c.at]
			if len(line.text) > 0 && !yield(line) {
				return
			}
		}
	}
}
