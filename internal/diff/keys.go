package diff

import (
	"bytes"
	"slices"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// A Keyed side is one whose set holds only the keys of its records.
type Keyed struct {
	Name   string // Name is for messages.
	Input  records.Scanner
	Header records.Header
	Format records.Format
	Set    *intersect.Set
	// Ignored lists the columns of a table that are not shown.
	Ignored string
}

// Compare returns the comparison by keys alone. That is all there is to lines and to files, and
// all that a stored set has of a table.
func (k Keyed) Compare(storage Storage) (_ Comparison, err error) {
	if k.Format.Files == keys.ByBoth {
		return &treeComparison{mine: k, byPath: sorter{storage: storage}}, nil
	}
	c := &keyComparison{mine: k, sorter: sorter{storage: storage}}
	switch {
	case k.Format.Files != 0:
		c.view.Unit = Files
	case k.Format.Options().Key != "":
		c.table, err = OpenTable(k.Name, k.Input, k.Header, k.Format, Selection{Ignored: k.Ignored})
		if err != nil {
			return nil, err
		}
		c.table.nameKeyIfBlank(k.Header)
		c.view = c.table.view()
	}
	return c, nil
}

// eachOdd has pack append an entry for each record whose key THEIRS lacks, and sorts those.
// Pack runs on several batches at once.
func (k Keyed) eachOdd(result *intersect.Result, to *sorter, pack func(packed []byte, odd oddRecord) ([]byte, error)) error {
	// The counts say nothing of the rows whose key is empty.
	if result.Common == result.Mine && k.Format.Options().Key == "" {
		return nil
	}
	work := func(reader records.Reader, b *records.Batch) {
		b.Indexes = k.Set.Indexes(b.Indexes[:0], b.Keys...)
		indexes := b.Indexes
		var packed []byte
		for row, key := range b.KeysOfRecords() {
			if key != nil {
				isShared := result.SharedAt(indexes[0])
				indexes = indexes[1:]
				if isShared {
					continue
				}
			}
			var err error
			packed, err = pack(packed, oddRecord{reader, b, b.Records[row], key})
			if err != nil {
				b.Fail(err)
				return
			}
		}
		b.Kept = packed
	}
	return k.Input.Scan(work, func(b *records.Batch) error { return to.addPacked(b.Kept.([]byte)) })
}

// An oddRecord is one of MINE whose key THEIRS lacks.
type oddRecord struct {
	reader    records.Reader
	batch     *records.Batch
	text, key []byte
}

// path is for a file.
func (r oddRecord) path() []byte { return bytes.TrimPrefix(r.text[:len(r.text)-1], []byte("./")) }

// A keyComparison lists the odd records without pairing any. An entry's value is the side and an
// element. For a line or a file, that has the key and then the text to show.
type keyComparison struct {
	mine   Keyed
	table  *Table // if MINE is one
	view   view
	sorter sorter
	same   int64
}

func (c *keyComparison) AddTheirs(key []byte) error {
	if c.mine.Format.ExcludesKey(key) {
		return nil
	}
	values := [][]byte{key}
	if width := c.mine.Format.Columns; width > 0 {
		fields, ok := keys.SplitRow(key, width)
		if !ok {
			return wire.Malformed("a key that does not have %d columns", width)
		}
		values = nil
		for _, field := range fields {
			if field.Quoted {
				field.Text = keys.AppendUnquoted(nil, field.Text, true)
			}
			values = append(values, field.Text)
		}
	}
	return c.sorter.add(key, []byte{theirs}, elementOf(values...))
}

func elementOf(values ...[]byte) []byte {
	element := []byte{0}
	for _, value := range values {
		element = appendCell(element, value)
	}
	return element
}

func (c *keyComparison) AddMine(result *intersect.Result) error {
	c.same = int64(result.Common)
	return c.mine.eachOdd(result, &c.sorter, func(packed []byte, odd oddRecord) (_ []byte, err error) {
		var element []byte
		switch c.view.Unit {
		case Rows:
			element, err = c.table.encoderOf(odd.batch).add(odd.reader, odd.batch, odd.text, 0)
		case Files:
			odd.key = odd.path()
			element = elementOf(odd.key)
		case Lines:
			element = elementOf(odd.key, c.lineOf(odd.text))
		}
		return appendEntry(packed, odd.key, []byte{mine}, element), err
	})
}

// lineOf returns a line as it was written, less what its key ignores around it.
func (c *keyComparison) lineOf(record []byte) []byte {
	format := &c.mine.Format
	line := record[:len(record)-1]
	switch {
	case format.Trim:
		return bytes.TrimSpace(line)
	case format.Raw || format.Options().Zero:
		return line
	}
	return bytes.TrimRight(line, "\r")
}

func (c *keyComparison) Shape() Shape { return c.view.Shape }

func (c *keyComparison) Changes(visit func(*Change) error) (same int64, err error) {
	var change Change
	var values [][]byte
	var lastKey []byte
	begun := false
	err = c.sorter.each(func(e entry) error {
		side := e.value[0]
		values, _, _ = decode(values[:0], e.value[1:]) // It was made here.
		switch {
		case c.view.Unit == Rows:
			c.setRow(&change, side, values)
		case c.view.Unit == Lines && begun && bytes.Equal(e.key, lastKey):
			return nil
		default:
			change.setLone(side, values[0], values[len(values)-1])
		}
		begun = true
		lastKey = append(lastKey[:0], e.key...)
		return visit(&change)
	})
	return c.same, err
}

// setRow shows a whole row of MINE, and only the key of THEIRS.
func (c *keyComparison) setRow(change *Change, side byte, values [][]byte) {
	change.reset(OnlyMine)
	change.Key = c.view.appendKey(change.Key, values)
	if side == mine {
		change.Mine = c.view.appendRow(change.Mine, values, 0)
		return
	}
	change.Kind = OnlyTheirs
	for i, column := range c.view.Key {
		if !slices.Contains(c.view.Key[:i], column) {
			change.Theirs = append(change.Theirs, Cell{Column: column, Value: change.Key[i]})
		}
	}
}

func (c *keyComparison) Close() { c.sorter.close() }
