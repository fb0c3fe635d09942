package keys

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/parallel"
)

// MaxLine is the longest record in bytes, less its terminator.
const MaxLine = 64 << 20

const batchSize = 128 << 10

// ErrLongLine is wrapped by the error for a record beyond MaxLine.
var ErrLongLine = fmt.Errorf("is longer than the limit of %d MiB", MaxLine>>20)

// A Batch is consecutive records. Its memory is reused once it has been drained.
type Batch struct {
	Records [][]byte // as they were written, with their terminator
	Keys    [][]byte // of those that have one

	Number int    // batches before it
	Layout []byte // stands for all that the keys depend on besides Text and the Format

	// Free for work to leave its results in.
	First   int
	Sum     uint64
	Indexes []int

	keyless     []int // places in Records
	data, arena []byte
	cells       []cell
	lines       int
	ascii       bool
	odd         [len(oddities)]int // the first line with each, from 1
	err         error              // at the end of its lines
}

// Text returns the part of the input that the records came from.
func (b *Batch) Text() []byte { return b.data }

// Each visits the records with their keys' indexes, or -1 for a row whose key is empty.
func (b *Batch) Each(indexes []uint32, visit func(record []byte, index int) error) error {
	keyless := b.keyless
	for i, record := range b.Records {
		index := -1
		if len(keyless) > 0 && keyless[0] == i {
			keyless = keyless[1:]
		} else {
			index, indexes = int(indexes[0]), indexes[1:]
		}
		if err := visit(record, index); err != nil {
			return err
		}
	}
	return nil
}

// A Summary is what a scan finds besides records.
type Summary struct {
	Header   []byte   // a table's, as it was written
	Warnings []string // one for each way in which the input does not look like text
}

type scanner struct {
	Format
	layout
	watch
	source io.Reader
	ended  bool
	lines  int64 // drained so far
}

// Scan splits r into batches, has work run on them on every core, and then
// drains them in order.
func (f Format) Scan(r io.Reader, work func(*Batch), drain func(*Batch) error) (summary Summary, err error) {
	s := &scanner{Format: f, source: r, layout: layout{dialect: dialect{end: f.End()}}}
	carry, err := s.begin(&summary)
	if err != nil {
		return summary, err
	}
	pipeline := parallel.NewPipeline(func(b *Batch) { s.split(b); work(b) }, func(b *Batch) error {
		s.note(b)
		if s.lines += int64(b.lines); b.err != nil {
			return BadInput{fmt.Errorf("line %d: %w", s.lines+1, b.err)}
		}
		return drain(b)
	})
	layout := []byte{s.separator}
	for _, column := range append([]int{s.width}, s.columns...) {
		layout = binary.AppendUvarint(layout, uint64(column))
	}
	var into int // lines after the last batch, to the one at fault
	for number, more := 0, true; more; number, more = number+1, !s.ended || len(carry) > 0 {
		pipeline.Batch().Number, pipeline.Batch().Layout = number, layout
		if carry, into, err = s.fill(pipeline.Batch(), carry); err != nil || pipeline.Submit() != nil {
			break
		}
	}
	if drained := pipeline.Wait(); drained != nil {
		return summary, drained
	}
	if errors.Is(err, ErrLongLine) || errors.Is(err, errOpenQuote) {
		err = BadInput{fmt.Errorf("line %d %w", s.lines+int64(into)+1, err)}
	}
	summary.Warnings = s.allWarnings()
	return summary, err
}

// begin looks at the start of the input, and returns what is left of it.
func (s *scanner) begin(summary *Summary) (rest []byte, err error) {
	size := batchSize
	if s.Key != nil {
		size = HeadSize
	}
	if rest, err = s.read(nil, size); err == nil {
		err = s.checkText(rest)
	}
	if err != nil || s.Key == nil {
		return rest, err
	}
	if s.layout, err = s.layoutOf(rest); err != nil {
		if oddities[0].in(rest[:min(len(rest), 4096)]) && s.ended || oddities[0].in(rest[:bytes.IndexByte(rest, '\n')+1]) {
			err = fmt.Errorf("%w. It is not UTF-8, so it may need %s", err, s.Flag("encoding"))
		}
		return nil, BadInput{err}
	}
	if summary.Header = bytes.Clone(rest[s.header:s.body]); len(summary.Header) > 0 && !bytes.HasSuffix(summary.Header, []byte{s.end}) {
		summary.Header = append(summary.Header, s.end)
	}
	if s.warning != "" {
		s.warnings = append(s.warnings, s.warning)
	}
	s.lines = int64(bytes.Count(rest[:s.body], []byte{s.end}))
	return rest[s.body:], nil
}

// read appends n bytes to data, or fewer at the end of the input. It is not
// io.ReadFull, which makes a cut-off stream's ErrUnexpectedEOF look like its own.
func (s *scanner) read(data []byte, n int) (_ []byte, err error) {
	limit := len(data) + n
	data = slices.Grow(data, n+1)
	for len(data) < limit && !s.ended && err == nil {
		n, err = s.source.Read(data[len(data):limit])
		if data, s.ended = data[:len(data)+n], err == io.EOF; s.ended {
			err = nil
		}
	}
	return data, err
}

// fill reads whole records into b after the carry, and returns the next carry.
func (s *scanner) fill(b *Batch, carry []byte) (rest []byte, lines int, err error) {
	data := append(b.data[:0], carry...) //nolint:gocritic // b gets it back below
	// Doubling keeps the search for a long record's end linear.
	for size := batchSize; ; size = len(data) {
		if data, err = s.read(data, min(size, MaxLine+1-len(data))); err != nil {
			return nil, 0, err
		}
		if s.ended && len(data) > 0 && data[len(data)-1] != s.end {
			data = append(data, s.end)
		}
		whole, at, err := s.wholeRecords(data)
		switch {
		case whole > 0 || len(data) == 0:
			b.data = data[:whole]
			return data[whole:], 0, nil
		case err == nil && !s.ended && len(data) <= MaxLine:
			continue
		case err == nil && s.ended:
			err = errOpenQuote
		case err == nil && bytes.IndexByte(data, s.end) >= 0:
			err = fmt.Errorf("%w, or the row %w", errOpenQuote, ErrLongLine)
		case err == nil:
			err = ErrLongLine
		}
		return nil, bytes.Count(data[:at], []byte{s.end}), err
	}
}

// wholeRecords returns the length of those that data begins with. If there is none,
// at is where the trouble begins.
func (s *scanner) wholeRecords(data []byte) (whole, at int, err error) {
	if s.Key == nil || bytes.IndexByte(data, '"') < 0 {
		return bytes.LastIndexByte(data, s.end) + 1, 0, nil
	}
	for length := 1; length > 0; whole += length {
		_, length, at, err = s.row(nil, data[whole:], 0)
	}
	return whole, at, err
}

func (s *scanner) split(b *Batch) {
	b.Records, b.Keys, b.keyless, b.arena, b.lines, b.err = b.Records[:0], b.Keys[:0], b.keyless[:0], b.arena[:0], 0, nil
	b.ascii = s.Raw || s.Files != 0 || isASCII(b.data)
	switch {
	case s.Key != nil:
		s.splitRows(b)
	case s.Files == 0 && (s.Raw || b.ascii && !s.Fold && !s.Trim && (s.Zero || bytes.IndexByte(b.data, '\r') < 0)):
		s.splitPlain(b)
	default:
		s.splitLines(b)
	}
	s.inspect(b)
}

// splitPlain is splitLines for the usual batch, in which each line is its own key.
func (s *scanner) splitPlain(b *Batch) {
	// It counts as it goes: in WebAssembly, bytes.Count takes longer than all the rest.
	records, keys, lines := b.Records, b.Keys, 0
	for data, end := b.data, s.end; len(data) > 0; lines++ {
		n := bytes.IndexByte(data, end)
		if n > 0 || s.Raw {
			records, keys = append(records, data[:n+1]), append(keys, data[:n])
		}
		data = data[n+1:]
	}
	b.Records, b.Keys, b.lines = records, keys, lines
}

func (s *scanner) splitLines(b *Batch) {
	for data := b.data; len(data) > 0; b.lines++ {
		n := bytes.IndexByte(data, s.end)
		record, text := data[:n+1], data[:n]
		data = data[n+1:]
		ascii := b.ascii || isASCII(text)
		if !ascii {
			// On any line, because cat joins files that each begin with one.
			text = bytes.TrimPrefix(text, []byte(bom))
			record = record[n-len(text):]
		}
		for !s.Raw && !s.Zero && len(text) > 0 && text[len(text)-1] == '\r' {
			text = text[:len(text)-1]
		}
		var ok bool
		if s.Files == 0 {
			text, ok = s.key(text, ascii, &b.arena)
		} else if text, ok, b.err = s.listedFile(text, &b.arena); b.err != nil {
			return
		}
		if ok {
			b.Records, b.Keys = append(b.Records, record), append(b.Keys, text)
		}
	}
}

func (s *scanner) splitRows(b *Batch) {
	width, picked := slices.Max(s.columns)+1, make([]cell, len(s.columns))
	for data := b.data; len(data) > 0; {
		if !s.Raw {
			data = bytes.TrimPrefix(data, []byte(bom)) // where cat has joined two files
		}
		var length int
		b.cells, length, _, _ = s.row(b.cells[:0], data, width)
		if length == 0 { // fill has checked it, but not without the mark
			b.lines, b.err = bytes.Count(b.data[:len(b.data)-len(data)], []byte{s.end}), errOpenQuote
			return
		}
		record := data[:length]
		data = data[length:]
		for i, column := range s.columns {
			if picked[i] = (cell{}); column < len(b.cells) {
				picked[i] = b.cells[column]
			}
			if !s.Raw && s.spaced(column) && !picked[i].quoted {
				picked[i].text = bytes.TrimLeft(picked[i].text, " ")
			}
		}
		key, ok := s.keyOfCells(picked, &b.arena)
		switch {
		case (!ok || key[0] <= ' ') && s.blank(b, record):
			continue // a blank row
		case ok:
			b.Keys = append(b.Keys, key)
		default:
			b.keyless = append(b.keyless, len(b.Records))
		}
		b.Records = append(b.Records, record)
	}
	b.lines = bytes.Count(b.data, []byte{s.end})
}

func (s *scanner) blank(b *Batch, record []byte) bool {
	b.cells, _, _, _ = s.row(b.cells[:0], record, len(record))
	return !slices.ContainsFunc(b.cells, func(c cell) bool { return !c.blank() })
}
