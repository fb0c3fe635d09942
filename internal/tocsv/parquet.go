package tocsv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/setmeet/setmeet/internal/failure"
)

// nameSizeMax bounds a column's dotted path, since each field of a struct repeats its name.
const nameSizeMax = 1024

// A Chooser is given the names of a file's columns, and says which of them are needed.
type Chooser func(names []string) (needed []bool, err error)

// Parquet writes a header and then the file's rows. The fields of a struct are columns with
// dotted names. A column that is not needed is not read, and its cells mean nothing.
func (j Job) Parquet(ctx context.Context, choose Chooser) error {
	return j.convert(ctx, "a Parquet file", func(out *csvWriter) error {
		err := checkFooter(j.File, j.Limits.Memory)
		if err != nil {
			return err
		}
		file, err := parquet.OpenFile(j.File, j.File.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		table := parquetTable{job: j, file: file, out: out}
		err = table.listColumns(file.Root(), "")
		if err != nil {
			return err
		}
		err = table.choose(choose)
		if err != nil {
			return err
		}
		err = table.checkPages(ctx)
		if err != nil {
			return err
		}
		return table.write()
	})
}

type parquetTable struct {
	job     Job
	file    *parquet.File
	out     *csvWriter
	columns []parquetColumn
	// width is how many cells each row is given. Those after the last needed one are left off.
	width int
}

type parquetColumn struct {
	name   string
	source *parquet.Column
	// text is nil for a column that is not read. Each of its cells is then the filler.
	text   formatter
	filler []byte

	// These are the place in the current row group.
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	unread []parquet.Value
}

func (t *parquetTable) listColumns(group *parquet.Column, prefix string) error {
	for _, column := range group.Columns() {
		name := prefix + column.Name()
		if len(name) > nameSizeMax {
			return failure.New(failure.Header, "the name of the column %.40q is longer than the limit of %d bytes", name, nameSizeMax)
		}
		if strings.TrimSpace(name) == "" {
			name = fmt.Sprint("column", len(t.columns)+1) // A blank header would be no row.
		}
		if column.Leaf() || column.Repeated() || logicalType(column) != nil {
			t.columns = append(t.columns, parquetColumn{name: name, source: column})
			continue
		}
		err := t.listColumns(column, name+".")
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *parquetTable) choose(choose Chooser) error {
	var names []string
	for _, column := range t.columns {
		names = append(names, column.name)
	}
	needed, err := choose(names)
	if err != nil {
		return err
	}
	byDuckDB := strings.HasPrefix(t.file.Metadata().CreatedBy, "DuckDB")
	// A blank row is no record, and it takes all its cells to tell one from a row that only lacks a key.
	readAll := t.mayHaveBlankRows()
	filled := false
	for place := range t.columns {
		column := &t.columns[place]
		_, alwaysNull := logicalType(column.source).(*format.NullType)
		text := formatterOf(column.source, byDuckDB)
		switch {
		case alwaysNull:
		case needed[place] && text == nil:
			return failure.New(failure.CellType, "the column %.100q holds %s, which have no text in CSV", column.name, describe(column.source)).
				Advise("leave it out of the file or, in a diff, with {ignore-columns}")
		case needed[place] || readAll && text != nil:
			column.text = text
		case !filled:
			column.filler = []byte{'-'} // It keeps a row from being blank.
			filled = true
		}
		if needed[place] || column.text != nil || column.filler != nil {
			t.width = place + 1
		}
	}
	return nil
}

// mayHaveBlankRows reports whether the file's statistics show a null in every column of a row group.
func (t *parquetTable) mayHaveBlankRows() bool {
	isFull := func(chunk format.ColumnChunk) bool { return chunk.MetaData.Statistics.NullCount == 0 }
	return slices.ContainsFunc(t.file.Metadata().RowGroups, func(group format.RowGroup) bool {
		return !slices.ContainsFunc(group.Columns, isFull)
	})
}

// checkPages refuses the file before any of its values is decoded, if they would cost too much.
func (t *parquetTable) checkPages(ctx context.Context) error {
	checker := pageChecker{ctx: ctx, job: t.job}
	textMax := t.job.textMax()
	rows := int64(0)
	for _, group := range t.file.Metadata().RowGroups {
		// Each cell takes at least the comma or the line end after it.
		if group.NumRows > textMax/int64(t.width)-rows {
			return errExpands(textMax)
		}
		rows += max(group.NumRows, 0)
	}
	if rows != t.file.NumRows() {
		return fmt.Errorf("it says that it has %d rows, and its row groups have %d", t.file.NumRows(), rows)
	}
	for _, group := range t.file.Metadata().RowGroups {
		checker.held = 0
		for _, column := range t.columns {
			if column.text == nil || group.NumRows == 0 {
				continue
			}
			err := checker.checkChunk(column.source, &group.Columns[column.source.Index()].MetaData, group.NumRows)
			if err != nil {
				return fmt.Errorf("in the column %.100q: %w", column.name, err)
			}
		}
	}
	return nil
}

func (t *parquetTable) write() error {
	for _, column := range t.columns {
		err := t.out.cell([]byte(column.name))
		if err != nil {
			return err
		}
	}
	err := t.out.endRow()
	if err != nil {
		return err
	}
	for _, group := range t.file.RowGroups() {
		err := t.writeGroup(group)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *parquetTable) writeGroup(group parquet.RowGroup) error {
	columns := t.columns[:t.width]
	chunks := group.ColumnChunks()
	for i := range columns {
		column := &columns[i]
		if column.text != nil {
			column.pages = chunks[column.source.Index()].Pages()
			defer column.close()
		}
	}
	var text []byte
	for range group.NumRows() {
		for i := range columns {
			var err error
			text, err = columns[i].appendNext(text[:0])
			if err != nil {
				return fmt.Errorf("in the column %.100q: %w", columns[i].name, err)
			}
			err = t.out.cell(text)
			if err != nil {
				return err
			}
		}
		err := t.out.endRow()
		if err != nil {
			return err
		}
	}
	return nil
}

// appendNext appends the text of the column's next cell.
func (c *parquetColumn) appendNext(text []byte) ([]byte, error) {
	if c.text == nil {
		return append(text, c.filler...), nil
	}
	for len(c.unread) == 0 {
		err := c.readValues()
		if err != nil {
			return nil, err
		}
	}
	value := c.unread[0]
	c.unread = c.unread[1:]
	if value.IsNull() {
		return text, nil
	}
	return c.text(text, value)
}

// readValues reads from one page only, because values point into their page's memory.
func (c *parquetColumn) readValues() (err error) {
	const valuesAtOnce = 64
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, valuesAtOnce)
	}
	if c.reader == nil {
		parquet.Release(c.page)
		c.page, err = c.pages.ReadPage()
		if err != nil {
			return err
		}
		c.reader = c.page.Values()
	}
	n, err := c.reader.ReadValues(c.buffer)
	c.unread = c.buffer[:n]
	switch {
	case errors.Is(err, io.EOF):
		c.reader = nil
		return nil
	case err == nil && n == 0:
		return io.ErrNoProgress
	}
	return err
}

func (c *parquetColumn) close() {
	parquet.Release(c.page)
	_ = c.pages.Close() // It only returns buffers.
	c.page = nil
	c.reader = nil
	c.unread = nil
}
