package records

import (
	"cmp"

	"github.com/setmeet/setmeet/internal/failure"
)

// Sides returns the options for each of two inputs. The shared options hold for both,
// unless those that were given for THEIRS alone say otherwise.
func Sides(shared, their Options, myName, theirName string) (mine, theirs Options) {
	theirs = shared
	theirs.Encoding = their.Encoding
	theirs.Skip = their.Skip
	theirs.Quote = cmp.Or(their.Quote, shared.Quote)
	if their.Key != "" || their.Lines {
		theirs.Key = their.Key
		theirs.Lines = their.Lines
	}
	switch {
	case their.Header || their.NoHeader:
		theirs.Header = their.Header
		theirs.NoHeader = their.NoHeader
	case namesAColumn(their.Key):
		theirs.NoHeader = false // Columns that have names have a header.
	case kindOf(myName).kind != unnamed && kindOf(theirName).kind == unnamed:
		theirs.Header = false // THEIRS may be a list, whose first line would be lost.
	}

	// Where only one side is a table, the shared options for tables are for that side.
	mine = shared
	mine.Sheet, theirs.Sheet = sheetsOf(shared.Sheet, their.Sheet, myName, theirName)
	switch {
	case mine.Key == "" && theirs.Key != "":
		mine = mine.withoutTableOptions()
		mine.Skip = shared.Skip
	case mine.Key != "" && theirs.Key == "" && !their.hasTableOptions():
		theirs = theirs.withoutTableOptions()
	}
	return mine, theirs
}

// sheetsOf gives the shared sheet to each side that is named as a workbook. If neither is,
// it is for MINE, which may be a pipe.
func sheetsOf(shared, their, myName, theirName string) (mine, theirs string) {
	switch {
	case kindOf(theirName).kind != workbook:
		return shared, their
	case kindOf(myName).kind == workbook || their != "":
		return shared, cmp.Or(their, shared)
	}
	return "", shared
}

// CheckSides refuses two formats whose keys have different numbers of columns.
func CheckSides(mine, theirs Format) error {
	myColumns := max(len(mine.columns), 1)
	theirColumns := max(len(theirs.columns), 1)
	switch {
	case myColumns == theirColumns:
		return nil
	case theirs.columns == nil:
		return failure.New(failure.KeyRules, "a line is one text, and the key of MINE has %d columns", myColumns).
			Advise("with {their-lines}, name one in {key}")
	}
	return failure.New(failure.KeyRules, "the key of MINE has %d columns, and that of THEIRS %d", myColumns, theirColumns).
		Advise("name as many in {key} as in {their-key}")
}
