package failure

// A Code names a kind of failure. Programs see these strings in problem documents
// and in JavaScript's errors, so they never change. The codes below are about inputs,
// and docs/inputs.md lists them. A package declares those that only it gives.
type Code string

// The options ask for something that cannot be done.
const (
	BadOption   Code = "bad-option"   // An option has a wrong value, or two cannot go together.
	NeedsKey    Code = "needs-key"    // The input is a table, and no key was named.
	NeedsHeader Code = "needs-header" // The key is given by numbers, with no word on the header.
	KeyRules    Code = "key-rules"    // The two sides would make different keys of the same text.
)

// The input is not the text that it was taken for.
const (
	NotText       Code = "not-text"       // It is an archive, a workbook or another binary file.
	Encoding      Code = "encoding"       // It has bytes that its encoding does not allow.
	LineEnds      Code = "line-ends"      // Its records do not end as the options say.
	LongRecord    Code = "long-record"    // A record is beyond the limit.
	InvisibleMark Code = "invisible-mark" // A key begins or ends with a character that does not show.
	BadLink       Code = "bad-link"       // A link in a directory cannot be followed.
	BadKey        Code = "bad-key"        // A text is not a key of the set's kind.
)

// A table can be read in more than one way, or in none.
const (
	Header    Code = "header"    // There is no telling which row is the header.
	Column    Code = "column"    // A key's column is missing, or could be either of two.
	Delimiter Code = "delimiter" // There is no telling what separates the cells.
	Quote     Code = "quote"     // A quote is not closed, or may not be meant as one.
	WideRow   Code = "wide-row"  // A row has more cells than the table has columns.
)

// A file of JSON Lines, Parquet or a workbook cannot be read as a table.
const (
	Damaged  Code = "damaged"   // It is cut short, or breaks the rules of its format.
	Expands  Code = "expands"   // It would unpack to more than a limit.
	CellType Code = "cell-type" // A cell that is needed has no text.
	Sheet    Code = "sheet"     // The sheet is missing, or could be any of several.
)

// EmptyUpload is a write that would replace a set's keys by none.
const EmptyUpload Code = "empty-upload"

// NotFound is a set, a run or a lock that the server does not have.
const NotFound Code = "not-found"

// NoElements is a session that needs the server's keys, which it does not give out.
const NoElements Code = "no-elements"
