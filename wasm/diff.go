//go:build js && wasm

package main

import (
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/diff"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

// A diffFile is one of the two files of a diff. The host reads one at a time.
type diffFile struct {
	host   *host
	side   string // "mine" or "theirs"
	format records.Format
}

func (f *diffFile) open() (records.Reader, error) {
	f.host.await("rewind", f.side)
	return f.format.Open(&source{host: f.host, method: "read"})
}

// Scan is for records.Scanner. A Blob cannot change, so it gives the same batches each time.
func (f *diffFile) Scan(work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	reader, err := f.open()
	if err != nil {
		return err
	}
	return records.Scan(reader, func(b *records.Batch) { work(reader, b) }, drain)
}

// runDiff compares two local files, by a session between them.
func runDiff(h *host) error {
	mine, theirs, err := diffFiles(h)
	if err != nil {
		return err
	}
	prepare := prepareLines
	if mine.format.Options().Key != "" {
		prepare = prepareRows
	}
	comparison, mySide, theirSide, err := prepare(mine, theirs)
	if err != nil {
		return err
	}
	result, err := meetHere(mySide, theirSide, comparison.AddTheirs)
	if err == nil {
		err = comparison.AddMine(result)
	}
	if err != nil {
		return err
	}
	format := h.Get("job").Get("format").String()
	style := slices.IndexFunc(diff.Styles, func(style diff.Style) bool { return style.Name == format })
	if style < 0 {
		return showChanges(h, comparison)
	}
	if _, err := diff.Styles[style].Print(output{h}, comparison); err != nil {
		return err
	}
	h.Call("end")
	return nil
}

func diffFiles(h *host) (mine, theirs *diffFile, err error) {
	var files []*diffFile
	for _, side := range []string{"mine", "theirs"} {
		h.await("rewind", side) // The host blames a failure on the file that it has opened last.
		described := h.Get("job").Get(side)
		options, err := readingOptions(described)
		if err != nil {
			return nil, nil, err
		}
		format, err := options.Format(records.Input{Name: described.Get("name").String()})
		if err == nil {
			format, err = format.WithOwnRules()
		}
		if err != nil {
			return nil, nil, err
		}
		files = append(files, &diffFile{h, side, format})
	}
	return files[0], files[1], records.CheckSides(files[0].format, files[1].format)
}

func (f *diffFile) table() (*diff.Table, error) {
	reader, err := f.open()
	if err != nil {
		return nil, err
	}
	selection := diff.Selection{Ignored: f.host.Get("job").Get("ignored").String(), Trim: f.format.Options().Trim}
	return diff.OpenTable(f.host.Get("job").Get(f.side).Get("name").String(), f, reader.Header(), f.format, selection)
}

func prepareRows(mine, theirs *diffFile) (_ diff.Comparison, mySide, theirSide session.Side, err error) {
	var myTable, theirTable *diff.Table
	myTable, err = mine.table()
	if err == nil {
		theirTable, err = theirs.table()
	}
	if err == nil {
		err = myTable.Match(theirTable.Heading())
	}
	if err == nil {
		theirSide, err = theirTable.Load(0)
	}
	if err == nil {
		mySide, err = myTable.Load(0)
	}
	if err != nil {
		return nil, mySide, theirSide, err
	}
	return myTable.Compare(diff.Storage{}), mySide, theirSide, nil
}

func prepareLines(mine, theirs *diffFile) (_ diff.Comparison, mySide, theirSide session.Side, err error) {
	theirSide, err = theirs.lines()
	if err == nil {
		mySide, err = mine.lines()
	}
	if err != nil {
		return nil, mySide, theirSide, err
	}
	comparison, err := diff.Keyed{Input: mine, Format: mine.format, Set: mySide.Set}.Compare(diff.Storage{})
	return comparison, mySide, theirSide, err
}

func (f *diffFile) lines() (side session.Side, err error) {
	var builder intersect.Builder
	hash := func(_ records.Reader, b *records.Batch) { builder.Add(b.Keys...) }
	if err := f.Scan(hash, func(*records.Batch) error { return nil }); err != nil {
		return side, err
	}
	side.KeyRules = f.format.Descriptor()
	side.Keys = records.KeysOf(f)
	side.Set, err = builder.Set()
	return side, err
}

// meetHere holds a session between two sides in this instance.
func meetHere(mine, theirs session.Side, onlyTheirs func([]byte) error) (*intersect.Result, error) {
	type pipe struct {
		io.Reader
		io.Writer
	}
	fromServer, toClient := io.Pipe()
	fromClient, toServer := io.Pipe()
	go func() {
		// The client reports any failure, which the session tells it of.
		_, _ = intersect.Serve(pipe{fromClient, toClient}, theirs.Set, intersect.Options{KeyRules: theirs.KeyRules, Elements: theirs.Keys, ElementsAt: theirs.KeysAt})
		_ = toClient.Close()
	}()
	// Bytes cost nothing here, so the session is planned for the least work.
	const bitsPerSecond = 10e9
	return intersect.Intersect(pipe{fromServer, toServer}, mine.Set, intersect.Options{KeyRules: mine.KeyRules, BitsPerSecond: bitsPerSecond, OnlyTheirs: onlyTheirs})
}

// An output is the file that the host gathers for a download.
type output struct{ host *host }

func (o output) Write(data []byte) (int, error) {
	o.host.Call("write", toJS(data))
	return len(data), nil
}

// showChanges counts all the changes, and hands over as many of each kind as a page can show.
func showChanges(h *host, comparison diff.Comparison) error {
	const changesMax, bytesMax = 5000, 8 << 20
	shape := comparison.Shape()
	var counts diff.Counts
	var sizes [len(counts.Kinds)]int
	width := len(shape.Columns)
	same, err := comparison.Changes(func(change *diff.Change) error {
		counts.Kinds[change.Kind]++
		if counts.Kinds[change.Kind] > changesMax || sizes[change.Kind] > bytesMax {
			return nil
		}
		var values [2][]any
		var changed []any
		for side, cells := range [][]diff.Cell{change.Mine, change.Theirs} {
			for _, cell := range cells {
				values[side] = append(values[side], string(cell.Value))
				sizes[change.Kind] += len(cell.Value) + 1
				if cell.Changed && side == 0 {
					changed = append(changed, cell.Column)
				}
			}
			width = max(width, len(cells))
		}
		h.Call("change", map[string]any{"kind": change.Kind.String(), "mine": values[0], "theirs": values[1], "changed": changed, "note": change.Note})
		return nil
	})
	if err != nil {
		return err
	}
	var columns, key []any
	for place := range width {
		columns = append(columns, shape.Column(place).Name)
	}
	if shape.Unit == diff.Lines {
		columns = []any{"line"}
	}
	for _, place := range shape.Key {
		key = append(key, place)
	}
	totals := map[string]any{"same": same}
	for kind, count := range counts.Kinds {
		totals[diff.Kind(kind).String()] = count
	}
	h.Call("end", map[string]any{"columns": columns, "key": key, "counts": totals})
	return nil
}
