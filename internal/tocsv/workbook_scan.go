package tocsv

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// cellSizeMax bounds the XML of a cell. A spreadsheet allows 32,767 characters in one.
const cellSizeMax = 1 << 20

// A storedCell is a cell as its sheet's XML has it.
type storedCell struct {
	column int    // from 1
	kind   string // such as n for a number, or s for a shared text
	style  int
	value  string
	// formula says that it has one, and computed that its result was saved.
	formula, computed bool
}

func (c storedCell) isNumber() bool { return c.value != "" && (c.kind == "" || c.kind == "n") }

// A sheetScanner finds the rows of a sheet, and refuses one that is not whole and in order.
type sheetScanner struct {
	content io.Reader
	// unread is how much more may be read before the cell, or the token between cells, must end.
	unread int

	row     int
	cells   []storedCell
	inCell  bool
	inValue bool
	depth   int
}

func (s *sheetScanner) Read(p []byte) (int, error) {
	if s.unread <= 0 {
		return 0, fmt.Errorf("a cell in row %d is longer than a spreadsheet allows", s.row)
	}
	n, err := s.content.Read(p)
	s.unread -= n
	return n, err
}

// scanSheet visits the rows that a sheet stores, with their numbers from 1. A row is visited once
// the next has begun, because the library reads that far.
func scanSheet(ctx context.Context, part *zip.File, visit func(row int, cells []storedCell) error) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	s := &sheetScanner{content: content}
	endRow := func() error {
		if s.row == 0 {
			return nil
		}
		return errors.Join(context.Cause(ctx), visit(s.row, s.cells))
	}
	decoder := xml.NewDecoder(s)
	for {
		if !s.inCell {
			s.unread = cellSizeMax
		}
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "row" {
				err = endRow()
			}
			if err == nil {
				err = s.begin(token)
			}
		case xml.CharData:
			if s.inValue {
				s.cell().value += string(token)
				s.cell().computed = true
			}
		case xml.EndElement:
			if token.Name.Local == "sheetData" {
				return endRow()
			}
			s.depth--
			s.inValue = false
			s.inCell = s.inCell && token.Name.Local != "c"
		}
		if err != nil {
			return err
		}
	}
}

func (s *sheetScanner) cell() *storedCell { return &s.cells[len(s.cells)-1] }

func (s *sheetScanner) begin(element xml.StartElement) error {
	s.depth++
	switch name := element.Name.Local; {
	case s.depth > depthMax, s.inCell && (name == "row" || name == "c"):
		return errTooDeep
	case name == "row":
		return s.beginRow(element.Attr)
	case name == "c":
		return s.beginCell(element.Attr)
	case !s.inCell:
	case name == "f":
		s.cell().formula = true
	case name == "v" || name == "t":
		s.inValue = true
		// Only a formula's text can be empty.
		s.cell().computed = s.cell().computed || s.cell().kind == "str"
	}
	return nil
}

func (s *sheetScanner) beginRow(attributes []xml.Attr) (err error) {
	number := s.row + 1
	for _, attribute := range attributes {
		if attribute.Name.Local == "r" {
			number, err = strconv.Atoi(attribute.Value)
		}
	}
	if err != nil || number <= s.row || number > excelize.TotalRows {
		return fmt.Errorf("the row after row %d has a wrong number", s.row)
	}
	s.row = number
	s.cells = s.cells[:0]
	return nil
}

func (s *sheetScanner) beginCell(attributes []xml.Attr) (err error) {
	before := 0
	if len(s.cells) > 0 {
		before = s.cell().column
	}
	cell := storedCell{column: before + 1}
	for _, attribute := range attributes {
		switch attribute.Name.Local {
		case "r":
			cell.column, _, err = excelize.CellNameToCoordinates(attribute.Value)
		case "s":
			cell.style, err = strconv.Atoi(attribute.Value)
		case "t":
			cell.kind = attribute.Value
		}
		if err != nil {
			return err
		}
	}
	if s.row == 0 || cell.column <= before || cell.column > excelize.MaxColumns || cell.style < 0 {
		return fmt.Errorf("a cell in row %d is out of place", s.row)
	}
	s.cells = append(s.cells, cell)
	s.inCell = true
	return nil
}
