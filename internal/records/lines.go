package records

import (
	"bytes"
	"errors"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// A lineReader reads a record from each line. That may be the key of a file, as a
// set of files prints it.
type lineReader struct {
	format Format
	input  *stream
}

func (*lineReader) Header() Header { return Header{} }

func (*lineReader) Cells(_ *Batch, _ []byte, row []Cell) ([]Cell, error) { return row, nil }

func (r *lineReader) Fill(b *Batch) error { return r.input.fill(b, r.input.cutLines) }

func (r *lineReader) Split(b *Batch) error {
	err := r.splitLines(b)
	if err == nil && b.Number == 0 && len(b.Keys) > 0 {
		return r.format.checkFirstLine(b.Keys[0])
	}
	return err
}

func (r *lineReader) splitLines(b *Batch) error {
	if r.splitPlain(b) {
		return nil
	}
	f := &r.format
	ascii := f.IsText() && keys.IsASCII(b.Text)
	if err := f.checkNUL(b.Text); err != nil {
		return err
	}
	if !ascii {
		if err := f.checkEncoding(b.Text); err != nil {
			return err
		}
	}
	hasReturns := r.input.returnsEnd && replaceLoneReturns(b.Text)
	b.maker.Reset(f.Rules)

	// Most lines are their own key. Lines are counted on the way, because in WebAssembly
	// bytes.Count takes longer than all the rest.
	exact := f.Raw && f.Files == 0 && f.Columns == 0
	mayBeOwnKey := ascii && f.Columns == 0
	text := b.Text
	lines := text
	if mayBeOwnKey && f.Fold {
		lines = b.maker.FoldASCII(text)
	}
	end := f.options.End()
	for at := 0; at < len(text); b.Lines++ {
		stop := at + bytes.IndexByte(text[at:], end)
		record := text[at : stop+1]
		line := lines[at:stop]
		at = stop + 1
		for hasReturns && len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		if exact || mayBeOwnKey && keys.HasPlainEnds(line) {
			b.Add(record, line)
		} else if err := r.add(b, record, line); err != nil {
			return atLine(b.Lines+1, err)
		}
	}
	return nil
}

func (r *lineReader) add(b *Batch, record, line []byte) error {
	switch {
	case r.format.Files == keys.ByPath:
		if path, found := bytes.CutPrefix(line, []byte("./")); found && PrintedPath(string(path)) == string(line) {
			line = path
		}
	case r.format.IsText() && bytes.HasPrefix(line, []byte(keys.ByteOrderMark)):
		// It may be on any line, because cat joins files that each begin with one.
		record = record[len(keys.ByteOrderMark):]
		line = line[len(keys.ByteOrderMark):]
	}
	key, ok, err := b.maker.Line(line)
	if ok && !r.format.ExcludesKey(key) {
		b.Add(record, key)
	}
	return err
}

// replaceLoneReturns turns each CR that ends a line by itself into LF. It reports
// whether any other CR is left.
func replaceLoneReturns(text []byte) (left bool) {
	for {
		start := bytes.IndexByte(text, '\r')
		if start < 0 {
			return left
		}
		end := afterReturns(text, start)
		if end < len(text) && text[end] == '\n' {
			left = true
		} else {
			for i := start; i < end; i++ {
				text[i] = '\n'
			}
		}
		text = text[end:]
	}
}

func afterReturns(text []byte, at int) int {
	for at < len(text) && text[at] == '\r' {
		at++
	}
	return at
}

// atLine gives a line to an error from the keys package, which knows of none.
func atLine(line int, err error) error {
	if known, ok := errors.AsType[*failure.Error](err); ok {
		known.Line = int64(line)
	}
	return err
}
