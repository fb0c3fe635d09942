package records

import (
	"bytes"
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
)

// A Binary is a kind of table that is not text. Its library is too large for a browser,
// so this package reads only the CSV that it is first turned into.
type Binary int

// The kinds of Binary.
const (
	NotBinary Binary = iota
	Parquet
	Workbook
)

const (
	parquetMagic = "PAR1\x15"
	zipMagic     = "PK\x03\x04"
)

// MagicSize is how much of an input Format.Binary needs.
const MagicSize = len(parquetMagic)

// Binary returns the kind of a table by its name or, if that says nothing, by its first
// bytes, with which no text begins.
func (f Format) Binary(start []byte) Binary {
	switch named := kindOf(f.input.Name).kind; {
	case f.columns == nil:
		return NotBinary
	case named == parquetTable, named == unnamed && bytes.HasPrefix(start, []byte(parquetMagic)):
		return Parquet
	case named == workbook, named == unnamed && bytes.HasPrefix(start, []byte(zipMagic)):
		return Workbook
	}
	return NotBinary
}

// CheckIsText refuses a file that is named as a binary table. It is for browsers, which
// should not ask for a key first.
func CheckIsText(name string) error {
	switch kindOf(name).kind {
	case parquetTable:
		return errOnlyText(Parquet)
	case workbook:
		return errOnlyText(Workbook)
	}
	return nil
}

// errOnlyText is the refusal of a binary table that has not been turned into CSV.
func errOnlyText(binary Binary) error {
	what := map[Binary]string{Parquet: "a Parquet file", Workbook: "a workbook"}[binary]
	return failure.New(failure.NotText, "this is not text, but %s, which a browser cannot read", what).
		Advise("save it as CSV, or use the setmeet command")
}

func errNoTitle(what string) error {
	return badOptions(what+" has no lines above its table", "leave out {skip}")
}

func errNoSheets() error {
	return badOptions("it is not a workbook, so it has no sheets", "leave out {sheet}")
}

// NeededColumns says which of a Parquet file's columns must be read.
func (f Format) NeededColumns(names []string) ([]bool, error) {
	switch {
	case f.options.Skip > 0:
		return nil, f.advise(errNoTitle("a Parquet file"))
	case f.options.Sheet != "":
		return nil, f.advise(errNoSheets())
	}
	h := head{format: f}
	places, err := h.locateKey(names)
	if err != nil {
		return nil, f.advise(err)
	}
	needed := slices.Repeat([]bool{!f.KeysOnly && f.OnlyColumns == ""}, len(names))
	mark := func(list string, need bool) {
		found, _ := FindColumns(list, "", names) // The comparison refuses a list that is wrong.
		for _, column := range found {
			for _, place := range column.Places {
				needed[place] = need
			}
		}
	}
	mark(f.OnlyColumns, true)
	mark(f.IgnoredColumns, false)
	for _, place := range places {
		needed[place] = true
	}
	return needed, nil
}

// Advise has the advice in an error about THEIRS name the flags that are for THEIRS.
func (f Format) Advise(err error) error { return f.advise(err) }

// OpenConverted is Open for the CSV that a binary table was turned into. Nothing about
// its cells is in doubt, so the options that settle doubts, perhaps for the other side, do not apply.
func (f Format) OpenConverted(binary Binary, csv io.Reader) (Reader, error) {
	f.converted = binary
	f.separator = ','
	f.options.Quote = "double"
	f.options.Ragged = true
	f.options.Encoding = ""
	if binary == Parquet {
		f.options.NoHeader = false
	}
	reader, err := openTable(f, &stream{lineEnds: f.lineEnds(), source: csv})
	if err != nil {
		return nil, f.advise(err)
	}
	return advising{reader, f}, nil
}
