// Package tocsv turns Parquet files and workbooks into CSV, with each cell's text as
// their own programs export it.
//
// The libraries that read these formats trust what a file says of its own sizes, and pass
// over some damage in silence. So each part is checked before they see it, and a file
// gives all its rows within the [Limits], or a [failure.Error].
package tocsv

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/internal/failure"
)

// Limits bound what a file can cost, in bytes.
type Limits struct {
	Text   int64 // Text bounds the CSV. The file's own size may bound it further.
	Row    int   // Row bounds one row of it.
	Memory int64 // Memory bounds what must be unpacked at one time, by an estimate.
}

// Any file may expand to textAllowed, and a larger one to expansionMax times its size.
const (
	textAllowed  = 256 << 20
	expansionMax = 1000
)

// A Job is one file to convert.
type Job struct {
	File   *io.SectionReader
	Output io.Writer
	End    byte // End ends each row.
	Limits Limits
}

func (j Job) textMax() int64 {
	return min(j.Limits.Text, max(textAllowed, expansionMax*j.File.Size()))
}

func errExpands(limit int64) error {
	return failure.New(failure.Expands, "it expands to more than the limit of %s", humanize.IBytes(uint64(limit))).
		Advise("if that is meant, export it as CSV")
}

func errMemory(limit int64) error {
	return failure.New(failure.Expands, "it expands to more than the limit of %s in memory", humanize.IBytes(uint64(limit))).
		Advise("if that is meant, export it as CSV")
}

// convert runs a format's reader. Whatever goes wrong in that without a known cause is
// damage, even a panic, which is how the libraries report some of it.
func (j Job) convert(ctx context.Context, kind string, read func(*csvWriter) error) (err error) {
	damaged := func(cause any) error {
		return failure.New(failure.Damaged, "it is cut short or damaged, or is not %s: %.200v", kind, cause)
	}
	defer func() {
		cause := recover()
		if cause != nil {
			err = damaged(cause)
		}
	}()
	out := &csvWriter{ctx: ctx, job: j}
	err = read(out)
	switch {
	case err == nil:
		return out.flush()
	case out.err != nil || ctx.Err() != nil || errors.As(err, new(*failure.Error)):
		return err
	}
	return damaged(err)
}

// A csvWriter writes rows within a job's limits.
type csvWriter struct {
	ctx context.Context
	job Job

	buffer   []byte
	rowStart int // in the buffer
	cells    int // how many the row has so far
	written  int64
	err      error // of the output
}

func (w *csvWriter) cell(text []byte) error {
	if len(w.buffer)-w.rowStart+len(text) > w.job.Limits.Row {
		return failure.New(failure.LongRecord, "a row is longer than the limit of %s", humanize.IBytes(uint64(w.job.Limits.Row)))
	}
	if w.cells > 0 {
		w.buffer = append(w.buffer, ',')
	}
	w.cells++
	if !needsQuotes(text) {
		w.buffer = append(w.buffer, text...)
		return nil
	}
	w.buffer = append(w.buffer, '"')
	w.buffer = append(w.buffer, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	w.buffer = append(w.buffer, '"')
	return nil
}

// needsQuotes includes a leading space, which readers of CSV may otherwise drop.
func needsQuotes(text []byte) bool {
	for _, c := range text {
		if c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r' || c == 0) {
			return true
		}
	}
	return len(text) > 0 && text[0] == ' '
}

func (w *csvWriter) endRow() error {
	const flushSize = 64 << 10
	w.buffer = append(w.buffer, w.job.End)
	w.rowStart = len(w.buffer)
	w.cells = 0
	if len(w.buffer) < flushSize {
		return nil
	}
	return w.flush()
}

func (w *csvWriter) flush() error {
	w.written += int64(len(w.buffer))
	if w.written > w.job.textMax() {
		return errExpands(w.job.textMax())
	}
	_, w.err = w.job.Output.Write(w.buffer)
	if w.err != nil {
		return w.err
	}
	w.buffer = w.buffer[:0]
	w.rowStart = 0
	return context.Cause(w.ctx)
}
