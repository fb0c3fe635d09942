package tocsv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"

	"github.com/setmeet/setmeet/internal/failure"
)

// Workbook writes a sheet's rows, with each cell as its number format shows it. An empty row is
// an empty line, so that rows keep their numbers. The sheet is given by its name or
// number, or is the only one that holds data.
func (j Job) Workbook(ctx context.Context, sheet string) error {
	return j.convert(ctx, "a workbook", func(out *csvWriter) error {
		book, err := openArchive(ctx, j)
		if err != nil {
			return err
		}
		chosen, err := book.chooseSheet(sheet)
		if err != nil {
			return err
		}
		reduced, err := book.reduceTo(chosen)
		if err != nil {
			return err
		}
		// With this limit on XML, the library leaves no temporary files, which would outlast a killed process.
		file, err := excelize.OpenReader(reduced, excelize.Options{
			UnzipSizeLimit:    j.Limits.Memory,
			UnzipXMLSizeLimit: j.Limits.Memory,
		})
		if err != nil {
			return err
		}
		defer file.Close()
		writer := sheetWriter{out: out, book: book, formats: adjustFormats(file)}
		writer.scratch, err = newScratchCell()
		if err != nil {
			return err
		}
		writer.shown, err = file.Rows(chosen.name)
		if err != nil {
			return err
		}
		defer writer.shown.Close()
		return scanSheet(ctx, chosen.part, writer.writeRow)
	})
}

// A sheetWriter reads a sheet twice, in step. The library shows its cells. It gives neither
// their types nor its own errors, so those come from the cells as they are stored.
type sheetWriter struct {
	out     *csvWriter
	book    *archive
	formats []numberFormat // by style
	shown   *excelize.Rows
	scratch scratchCell

	rows  int // how many have been written
	width int // that of the widest of them
}

func (w *sheetWriter) writeRow(number int, stored []storedCell) error {
	err := w.checkRow(number, stored)
	if err != nil {
		return err
	}
	for w.rows < number {
		if !w.shown.Next() {
			return cmp.Or(w.shown.Error(), io.ErrUnexpectedEOF)
		}
		w.rows++
		if w.rows < number {
			err = cmp.Or(err, w.out.endRow())
		}
	}
	if err != nil {
		return err
	}
	cells, err := w.shown.Columns()
	if err != nil {
		return err
	}
	for _, cell := range stored {
		if cell.kind == "d" && cell.column <= len(cells) {
			cells[cell.column-1] = correctStoredDate(cells[cell.column-1], cell.value)
		}
		if !cell.isNumber() {
			continue
		}
		for len(cells) < cell.column {
			cells = append(cells, "") // Its format hides it.
		}
		text := &cells[cell.column-1]
		*text, err = w.formats[cell.style].correct(*text, cell.value, w.book.calendar, w.scratch)
		if err != nil {
			return errCell(cell, number, err.Error())
		}
	}
	return w.writeCells(cells)
}

// checkRow refuses the cells that the library would take for empty, or for a plain number.
func (w *sheetWriter) checkRow(number int, stored []storedCell) error {
	size := 0
	for _, cell := range stored {
		if cell.style >= len(w.formats) {
			return fmt.Errorf("a cell in row %d has a style that does not exist", number)
		}
		if cell.formula && !cell.computed {
			return errCell(cell, number, "a formula that has never been computed").
				Advise("open the workbook in a spreadsheet program, and save it")
		}
		length, ok := w.book.sharedSize(cell)
		if !ok {
			return fmt.Errorf("a cell in row %d has a text that does not exist", number)
		}
		size += length
	}
	if int64(size) > w.out.job.Limits.Memory/4 {
		return errMemory(w.out.job.Limits.Memory)
	}
	return nil
}

func errCell(cell storedCell, row int, holds string) *failure.Error {
	column, _ := excelize.ColumnNumberToName(cell.column) // scanSheet has checked it.
	return failure.New(failure.CellType, "the column %s holds %s, in the cell %s%d", column, holds, column, row)
}

// writeCells fills a short row up with empty cells, as a spreadsheet's own CSV does.
func (w *sheetWriter) writeCells(cells []string) error {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return w.out.endRow()
	}
	w.width = max(w.width, len(cells))
	for place := range w.width {
		text := ""
		if place < len(cells) {
			text = cells[place]
		}
		err := w.out.cell([]byte(text))
		if err != nil {
			return err
		}
	}
	return w.out.endRow()
}

var errHoldsData = errors.New("the sheet holds data")

func (s sheet) holdsData(ctx context.Context) (bool, error) {
	err := scanSheet(ctx, s.part, func(_ int, cells []storedCell) error {
		for _, cell := range cells {
			if cell.value != "" || cell.formula {
				return errHoldsData
			}
		}
		return nil
	})
	if errors.Is(err, errHoldsData) {
		return true, nil
	}
	return false, err
}
