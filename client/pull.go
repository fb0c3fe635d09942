package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

// Pull makes the list in a file equal to a set, and fetches only the difference. The lines that
// stay keep their order and spelling, and new keys follow them. The file is replaced all at
// once, or created, and is not touched if it is equal already.
//
// It needs the full token, unless the set shares its keys.
func (c *Client) Pull(ctx context.Context, name string, file File) (Outcome, error) {
	outcome, err := c.pull(ctx, name, file)
	return outcome, exported(err)
}

func (c *Client) pull(ctx context.Context, name string, file File) (Outcome, error) {
	source, isNew, err := file.findList()
	if err != nil {
		return Outcome{}, err
	}
	defer source.Close()
	set, err := c.Describe(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	format, err := source.Format(records.Options(file.Format), false)
	if err != nil {
		return Outcome{}, err
	}
	if format, err = format.AsListOf(set.KeyRules); err != nil {
		return Outcome{}, err
	}
	mine, err := source.LoadIndexed(ctx, format)
	if err != nil {
		return Outcome{}, err
	}

	// The new keys wait here until the session has proven them.
	spool, err := input.NewSpool()
	if err != nil {
		return Outcome{}, err
	}
	defer spool.Close()
	fetched := bufio.NewWriter(spool)
	result, err := c.compare(ctx, name, mine, func(key []byte) error {
		if err := checkListable(key, format); err != nil {
			return err
		}
		_, _ = fetched.Write(key) // The next call repeats any error.
		return fetched.WriteByte(format.Options().End())
	})
	if errors.Is(err, session.ErrKeysWithheld) {
		return Outcome{}, session.ErrKeysWithheld
	}
	if err != nil {
		return Outcome{}, err
	}
	if err := fetched.Flush(); err != nil {
		return Outcome{}, err
	}

	outcome := Outcome{Set: set, Count: result.Theirs, Added: result.Theirs - result.Common, Removed: result.Mine - result.Common}
	if outcome.Added+outcome.Removed == 0 && !isNew {
		return outcome, nil
	}
	return outcome, input.Replace(file.Path, func(w io.Writer) error {
		defer source.Close() // Windows replaces no file that is open.
		return writeList(stoppableWriter{ctx, w}, mine, result, io.NewSectionReader(spool, 0, math.MaxInt64), format)
	})
}

// findList refuses a file that could not be written back as it was read. One that does not
// exist reads as empty.
func (f File) findList() (source *input.Source, isNew bool, err error) {
	refuse := func(what, advice string) error {
		return failure.New(failure.BadOption, "a pull writes a plain list, and cannot write %s", what).Advise(advice)
	}
	switch {
	case f.Path == "-":
		return nil, false, refuse("to standard output", "use sets get for that")
	case f.Key != "":
		return nil, false, refuse("a table, since a set has only keys", "leave out {key}")
	case f.Encoding != "":
		return nil, false, refuse("any encoding but UTF-8", "leave out {encoding}")
	case records.Packing(f.Path) != "":
		return nil, false, refuse("a compressed file", "")
	case records.MediaType(f.Path) != "text/plain" && !f.Lines:
		return nil, false, refuse("a table, which "+f.Path+" is named as", "pass {lines} if it is a list")
	}
	info, err := os.Stat(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		source, err = input.Find(os.DevNull)
		return source, true, err
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, false, refuse("to "+f.Path+", which is not a plain file", "")
	}
	source, err = input.Find(f.Path)
	return source, false, err
}

// checkListable refuses a key that would not be read back from the list as itself.
func checkListable(key []byte, format records.Format) error {
	zero := format.Options().Zero
	hasLineEnd := bytes.IndexByte(key, '\n') >= 0 || !format.Raw && bytes.IndexByte(key, '\r') >= 0
	if hasLineEnd && !zero {
		return failure.New(failure.LineEnds, "one of its keys holds a line end").Advise("pass {zero} for a list of NUL-ended keys")
	}
	hasNUL := bytes.IndexByte(key, 0) >= 0 && (zero || !format.Raw)
	maker := keys.Maker{Rules: format.Rules}
	again, ok, err := maker.Line(key)
	hasMark := format.IsText() && bytes.HasPrefix(key, []byte(keys.ByteOrderMark))
	if hasNUL || hasMark || err != nil || !ok || !bytes.Equal(again, key) {
		return failure.New(failure.KeyRules, "its key %.100q would not be read back from a list as it is", key)
	}
	return nil
}

// writeList writes the records that stay, and then the keys that were fetched. Those end in
// CRLF if the last record that stays does.
func writeList(w io.Writer, mine *input.Records, result *intersect.Result, fetched io.Reader, format records.Format) error {
	out := bufio.NewWriterSize(w, 64<<10)
	mayHaveReturns := !format.Raw && !format.Options().Zero
	hasReturns := false
	stays := func(index int) bool { return index >= 0 && result.SharedAt(index) }
	err := mine.Each(stays, func(record []byte, _ int) error {
		hasReturns = mayHaveReturns && bytes.HasSuffix(record, []byte("\r\n"))
		_, err := out.Write(record)
		return err
	})
	if err != nil {
		return err
	}
	var added io.Writer = out
	if hasReturns {
		added = crlfWriter{out}
	}
	if _, err := io.Copy(added, fetched); err != nil {
		return err
	}
	return out.Flush()
}

// A stoppableWriter fails once its context has ended.
type stoppableWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w stoppableWriter) Write(data []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.to.Write(data)
}

// A crlfWriter writes each line feed as CRLF.
type crlfWriter struct{ io.Writer }

func (w crlfWriter) Write(text []byte) (int, error) {
	_, err := w.Writer.Write(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	return len(text), err
}
