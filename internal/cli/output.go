package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

// A selection is what to print.
type selection struct {
	onlyMine, onlyTheirs, unique, count, quiet bool
	// differences are the records that only MINE has, besides the keys that onlyTheirs asks for.
	differences bool
}

func (s selection) printsTheirs() bool { return s.onlyTheirs && !s.count && !s.quiet }

// mayReadMine reports whether the counts of distinct keys may not be enough.
func (s selection) mayReadMine() bool {
	return s.differences || !s.onlyTheirs && !s.quiet && (!s.count || !s.unique)
}

// distinct returns the number of keys selected.
func (s selection) distinct(result *intersect.Result) int {
	switch {
	case s.onlyMine:
		return result.Mine - result.Common
	case s.onlyTheirs:
		return result.Theirs - result.Common
	}
	return result.Common
}

// An output prints a selection.
type output struct {
	selection
	end   byte
	paths bool // the keys are the paths of files
	// excluded counts the keys that only THEIRS has, and that --exclude leaves out.
	excluded int

	// The keys that only THEIRS has wait here until the session has proven them.
	spool *input.Spool
	held  *bufio.Writer
}

func (o *output) holdTheirs(key []byte) (err error) {
	if bytes.IndexByte(key, o.end) >= 0 {
		if o.end == 0 {
			return errors.New("one of its keys holds a NUL, so -z cannot print it as one record")
		}
		return errors.New("one of its keys holds a line feed; pass -z to print it as one record")
	}
	if o.paths {
		if o.end != 0 && bytes.IndexByte(key, '\r') >= 0 {
			return errors.New("one of its paths holds a line end; pass -z to print it as one record")
		}
		key = []byte(records.PrintedPath(string(key)))
	}
	if o.spool == nil {
		if o.spool, err = input.NewSpool(); err != nil {
			return err
		}
		o.held = bufio.NewWriterSize(o.spool, 64<<10)
	}
	_, _ = o.held.Write(key) // the next write repeats any error
	return o.held.WriteByte(o.end)
}

func (o *output) close() {
	if o.spool != nil {
		_ = o.spool.Close()
	}
}

// print reports whether anything was selected.
func (o *output) print(mine *input.Records, result *intersect.Result) (selected bool, err error) {
	destination := recordWriter()
	out := bufio.NewWriterSize(destination, 128<<10)
	n := int64(o.distinct(result) - o.excluded)
	if o.onlyMine {
		n += mine.Keyless
	}
	if !o.quiet && !o.count && !o.onlyTheirs {
		if err := mine.CheckPaths(o.wanted(result)); err != nil {
			return false, err
		}
		_, _ = out.Write(mine.Header.Text) // Flush repeats any error
	}
	switch {
	case o.quiet || n == 0:
	case o.printsTheirs():
		if err = o.held.Flush(); err == nil {
			_, err = io.Copy(out, io.NewSectionReader(o.spool, 0, 1<<62))
		}
	case !o.count:
		_, err = o.copyMine(out, mine, result)
	case o.mayReadMine() && mine.Count > int64(result.Mine):
		n, err = o.copyMine(io.Discard, mine, result)
	}
	if err != nil {
		return false, err
	}
	if o.count && !o.quiet {
		_, _ = fmt.Fprintln(out, n) // Flush repeats any error
	}
	return n > 0, cmp.Or(out.Flush(), destination.Close())
}

// wanted tells by its key's index whether a record of MINE is selected.
func (o *output) wanted(result *intersect.Result) func(index int) bool {
	return func(index int) bool { return result.SharedAt(index) != o.onlyMine }
}

// copyMine writes the selected records, and counts them.
func (o *output) copyMine(out io.Writer, mine *input.Records, result *intersect.Result) (n int64, err error) {
	var printed ids.Bitmap
	if o.unique {
		printed = ids.NewBitmap(result.Mine)
	}
	err = mine.Each(o.wanted(result), func(record []byte, index int) error {
		if o.unique && index >= 0 && !printed.Mark(index) {
			return nil
		}
		n++
		_, err := out.Write(record)
		return err
	})
	return n, err
}

func writesToFile() bool {
	info, err := os.Stdout.Stat()
	return err == nil && info.Mode().IsRegular()
}

// stdout names itself in its errors.
type stdout struct{}

func (stdout) Write(data []byte) (int, error) {
	n, err := os.Stdout.Write(data)
	if err != nil {
		err = fmt.Errorf("cannot write to standard output: %w", input.Cause(err))
	}
	return n, err
}

func (stdout) Close() error { return nil }
