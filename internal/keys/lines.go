package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/parallel"
)

// MaxLine is the longest line in bytes, less its terminator.
const MaxLine = 64 << 20

const batchSize = 128 << 10

// ErrLongLine is wrapped by the error for a line beyond MaxLine.
var ErrLongLine = fmt.Errorf("is longer than the limit of %d MiB", MaxLine>>20)

// Lines is the format in which each line is a record and its text is the key.
type Lines struct {
	Rules
	Zero bool // records end in NUL; that changes no key, so it is not a rule
}

// End returns the byte that ends a record.
func (l Lines) End() byte {
	if l.Zero {
		return 0
	}
	return '\n'
}

// A Batch is consecutive records. Its memory is reused once it has been drained.
type Batch struct {
	Records [][]byte // as they were written, with their terminator
	Keys    [][]byte
	Indexes []int // free for work to leave its results in

	data, arena []byte
	lines       int
	odd         [len(oddities)]int // the first line with each, from 1
}

// oddities are signs that a file is not the text that it is being read as.
var oddities = [...]struct {
	in     func(text []byte) bool
	advice string
}{
	{
		func(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 },
		"has a NUL byte: pass -z if records end in NUL, or convert UTF-16 with iconv",
	}, {
		func(text []byte) bool { return !utf8.Valid(text) },
		"is not UTF-8, so it will not match the same text in UTF-8: convert it with iconv, or pass --raw",
	}, {
		hasLoneCR,
		`has a carriage return inside it: if that ends lines, convert with tr '\r' '\n'`,
	},
}

func hasLoneCR(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte{'\r'})
		if text = bytes.TrimLeft(rest, "\r"); !found || len(text) == 0 || text[0] != '\n' {
			return len(text) > 0
		}
	}
}

func isTrimmed(key []byte) bool { return len(bytes.TrimSpace(key)) == len(key) }

// Scan splits r into batches, has work run on them on every core, and then
// drains them in order. It returns a warning for each way in which the input
// does not look like text.
func (l Lines) Scan(r io.Reader, work func(*Batch), drain func(*Batch) error) (warnings []string, err error) {
	var lines int64
	var warned [len(oddities)]bool
	var joined bool        // the first record has several lines
	var padded, plain bool // whether a key of each kind has been seen
	pipeline := parallel.NewPipeline(func(b *Batch) { l.split(b); work(b) }, func(b *Batch) error {
		for i, line := range b.odd {
			if line > 0 && !warned[i] {
				warned[i] = true
				warnings = append(warnings, fmt.Sprintf("line %d %s", lines+int64(line), oddities[i].advice))
			}
		}
		joined = joined || lines == 0 && l.Zero && bytes.IndexByte(b.data, '\n') >= 0
		if lines += int64(b.lines); !l.Raw && !plain {
			padded, plain = padded || len(b.Keys) > 0, slices.ContainsFunc(b.Keys, isTrimmed)
		}
		return drain(b)
	})
	var carry []byte
	for more := true; more; {
		if carry, more, err = l.fill(pipeline.Batch(), carry, r); err != nil || pipeline.Submit() != nil {
			break
		}
	}
	if drained := pipeline.Wait(); drained != nil {
		return nil, drained
	}
	if joined && lines == 1 {
		warnings = append(warnings, "under -z all its lines are one record, since no NUL parts them")
	} else if padded && !plain {
		warnings = append(warnings, "every record begins or ends with white space, which is part of its key: pass --trim to ignore it")
	}
	if errors.Is(err, ErrLongLine) {
		err = fmt.Errorf("line %d %w", lines+1, err)
	}
	return warnings, err
}

// fill reads whole lines into b after the carry, and returns the next carry.
func (l Lines) fill(b *Batch, carry []byte, r io.Reader) (rest []byte, more bool, err error) {
	data := b.data[:0]
	data = append(data, carry...)
	for {
		start := len(data)
		data = slices.Grow(data, batchSize+1)
		// Not io.ReadFull: it makes a cut-off stream's ErrUnexpectedEOF look like its own.
		for n := 0; len(data) < start+batchSize && err == nil; {
			n, err = r.Read(data[len(data) : start+batchSize])
			data = data[:len(data)+n]
		}
		ended := errors.Is(err, io.EOF)
		if ended && len(data) > 0 && data[len(data)-1] != l.End() {
			data = append(data, l.End())
		}
		first := bytes.IndexByte(data[start:], l.End())
		switch {
		case err != nil && !ended:
			return nil, false, err
		case start+first > MaxLine:
			return nil, false, ErrLongLine
		case first >= 0 || ended:
			whole := bytes.LastIndexByte(data, l.End()) + 1
			b.data = data[:whole]
			return data[whole:], !ended, nil
		}
	}
}

func (l Lines) split(b *Batch) {
	b.Records, b.Keys, b.arena, b.lines = b.Records[:0], b.Keys[:0], b.arena[:0], 0
	allASCII, end := l.Raw || isASCII(b.data), l.End()
	for data := b.data; len(data) > 0; b.lines++ {
		n := bytes.IndexByte(data, end)
		record, text := data[:n+1], data[:n]
		data = data[n+1:]
		ascii := allASCII || isASCII(text)
		if !ascii {
			// On any line, because cat joins files that each begin with one.
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
			record = record[n-len(text):]
		}
		for !l.Raw && !l.Zero && len(text) > 0 && text[len(text)-1] == '\r' {
			text = text[:len(text)-1]
		}
		if key, ok := l.key(text, ascii, &b.arena); ok {
			b.Records, b.Keys = append(b.Records, record), append(b.Keys, key)
		}
	}
	l.inspect(b)
}

func (l Lines) inspect(b *Batch) {
	clear(b.odd[:])
	if l.Raw || l.Zero {
		return
	}
	for i, oddity := range oddities {
		if oddity.in(b.data) {
			b.odd[i] = 1 + slices.IndexFunc(slices.Collect(bytes.Lines(b.data)), oddity.in)
		}
	}
}
