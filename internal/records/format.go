package records

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// An Input is all that decides a format besides the Options.
type Input struct {
	Name      string // Name is the file's, or empty if it has none.
	Directory bool
	// Theirs marks the other side's input. Its delimiter is only the first to be tried,
	// and advice names its own flags.
	Theirs bool
}

// Inherited marks the options that THEIRS has only because MINE has them. They are doubted
// where they would lose a key without a sign.
type Inherited struct{ Header, Quote bool }

func (f *Format) doubtsQuotes() bool { return f.Inherited.Quote && f.options.Quote == "none" }

// A Format says how to read an input and make its keys. Only its Rules have to agree
// with the other side's. They are set by one of the methods whose names begin With.
type Format struct {
	keys.Rules
	Inherited Inherited
	// KeysOnly says that no record will be printed or compared, so a Parquet file's other columns need not be read.
	KeysOnly bool
	// OnlyColumns and IgnoredColumns likewise say which of them are compared. They are written as the key is.
	OnlyColumns, IgnoredColumns string
	// TheirKeyColumns are the names of the key of the set or the host that the input will meet.
	TheirKeyColumns []string

	options Options
	input   Input
	request keys.Request
	columns []column // of the key, if the input is a table
	// separator is the table's delimiter if the user has named one, or else 0.
	separator byte
	globs     []glob // of the files to leave out
	// converted is what the table was, if it is read by OpenConverted.
	converted Binary
}

// Format checks the options against each other and against the input's name.
func (o Options) Format(input Input) (Format, error) {
	f := Format{options: o, input: input}
	err := f.check()
	if err == nil && o.Key != "" {
		err = f.parseTable()
	}
	if err == nil {
		f.globs, err = parseGlobs(o)
	}
	if err != nil {
		return Format{}, f.advise(err)
	}
	f.request = keys.Request{
		Raw:   o.Raw,
		Fold:  choiceOf(o.IgnoreCase, o.NoIgnoreCase),
		Trim:  choiceOf(o.Trim, o.NoTrim),
		Files: input.Directory || o.By != "",
		By:    keys.ParseBy(o.By),
	}
	if len(f.columns) > 1 {
		f.request.Columns = len(f.columns)
	}
	return f, nil
}

func choiceOf(yes, no bool) keys.Choice {
	switch {
	case yes:
		return keys.Yes
	case no:
		return keys.No
	}
	return keys.Open
}

func badOptions(cause, advice string) error {
	return failure.New(failure.BadOption, "%s", cause).Advise(advice)
}

func (f *Format) check() error {
	o := f.options
	for _, option := range AllOptions {
		value := option.Get(&o)
		if value != "" && len(option.Choices) > 0 && !slices.Contains(option.Choices, value) {
			return failure.New(failure.BadOption, "there is no choice %.50q", value).
				Advise("{" + option.Name + "} takes one of " + strings.Join(option.Choices, ", "))
		}
	}
	const contradiction = "two options contradict each other"
	files := f.input.Directory || o.By != ""
	switch {
	case o.Trim && o.NoTrim:
		return badOptions(contradiction, "{trim} cannot go with {no-trim}")
	case o.IgnoreCase && o.NoIgnoreCase:
		return badOptions(contradiction, "{ignore-case} cannot go with {no-ignore-case}")
	case o.Header && o.NoHeader:
		return badOptions(contradiction, "{header} cannot go with {no-header}")
	case o.Lines && o.Key != "":
		return badOptions(contradiction, "{lines} cannot go with {key}")
	case o.Raw && (o.IgnoreCase || o.Trim || o.Encoding != ""):
		return badOptions(contradiction, "{raw} compares exact bytes, so it cannot go with {ignore-case}, {trim} or {encoding}")
	case o.Skip < 0:
		return badOptions("a number of lines cannot be negative", "{skip} takes 0 or more")
	case files && (o.Key != "" || o.Encoding != ""):
		return badOptions("a directory's records are its files", "{key} and {encoding} are for text, and files are compared {by} content, path or both")
	case o.Key == "" && o.hasTableOptions():
		return badOptions("the input is not read as a table", "{header}, {no-header}, {skip}, {delimiter}, {quote}, {ragged} and {sheet} need {key}")
	case o.Exclude != "" && o.By == "content" && !f.input.Directory:
		return badOptions("a list of hashes has no paths to leave out", "{exclude} needs the directory itself, or {by} path or both")
	case files:
		return nil
	case o.Exclude != "" || o.Cache:
		return badOptions("the input is not a directory", "{exclude} and {cache} are for directories")
	}
	return f.checkName()
}

func (f *Format) checkName() error {
	asLines := f.options.Lines
	switch named := kindOf(f.input.Name).kind; {
	case named == archive:
		return errArchive()
	case (named == parquetTable || named == workbook) && !asLines && f.options.Key == "":
		return failure.New(failure.NeedsKey, "it is named as a table, and no key is given").
			Advise("name the key's columns with {key}")
	case named != unnamed && !asLines && f.options.Key == "":
		return failure.New(failure.NeedsKey, "it is named as a table, and no key is given").
			Advise("name the key's columns with {key}, or pass {lines} to match whole lines")
	}
	return nil
}

var separatorNames = map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "space": " "}

func (f *Format) parseTable() (err error) {
	if delimiter := f.options.Delimiter; delimiter != "" {
		separator := cmp.Or(separatorNames[strings.ToLower(delimiter)], delimiter)
		if len(separator) > 1 || strings.ContainsAny(separator, "\"\r\n\x00") {
			return failure.New(failure.BadOption, "%.50q cannot separate cells", delimiter).
				Advise("{delimiter} takes one ASCII character, or tab")
		}
		f.separator = separator[0]
	}
	options := f.options
	// These name their columns apart from their rows, whatever is said of the other side's header.
	named := kindOf(f.input.Name).kind
	if named == jsonLines || named == parquetTable {
		options.Header = true
		options.NoHeader = false
	}
	f.columns, err = parseColumns(options)
	return err
}

// advise has the advice for THEIRS name the flags that are for THEIRS.
func (f Format) advise(err error) error {
	known, ok := errors.AsType[*failure.Error](err)
	if !ok || !f.input.Theirs {
		return err
	}
	for _, option := range AllOptions {
		if option.Their != "" {
			known.Advice = strings.ReplaceAll(known.Advice, "{"+option.Name+"}", "{their-"+option.Name+"}")
		}
	}
	return err
}

// WithOwnRules returns the format with the rules that the options ask for.
func (f Format) WithOwnRules() (_ Format, err error) {
	f.Rules, err = f.request.Rules()
	return f, err
}

// WithRulesReplacing returns the format for a set that replaces one with the earlier rules.
func (f Format) WithRulesReplacing(earlier keys.Rules) (_ Format, err error) {
	f.Rules, err = f.request.Replacing(earlier)
	return f, err
}

// WithRulesOf returns the format for meeting a stored set, or adding to it. The set
// decides the rules, and the order of the key's columns if it knows their names.
func (f Format) WithRulesOf(descriptor string, keyColumns []string) (_ Format, err error) {
	f.Rules, err = f.request.Adopt(descriptor)
	if err != nil {
		return f, err
	}
	f.TheirKeyColumns = keyColumns
	f.columns, err = inOrderOf(f.request.Owner(), keyColumns, f.columns)
	return f, err
}

// AsListOf returns the format for a list of a stored set's keys, as they are printed. They may
// be of any kind, such as rows or the keys of files.
func (f Format) AsListOf(descriptor string) (_ Format, err error) {
	stored, _ := keys.Parse(descriptor) // Adopt reports any error.
	f.request.Files = f.request.Files || stored.Files != 0
	f.request.Columns = cmp.Or(f.request.Columns, stored.Columns)
	f.Rules, err = f.request.Adopt(descriptor)
	return f, err
}

// Request returns what the options ask of the rules.
func (f Format) Request() keys.Request { return f.request }

// ReadsLike reports whether two formats from the same options make the same keys, and refuse the same inputs.
func (f Format) ReadsLike(other Format) bool {
	return f.Rules == other.Rules && slices.Equal(f.columns, other.columns) && f.doubtsFirstLine() == other.doubtsFirstLine()
}

// Options returns those that the format was made from.
func (f Format) Options() Options { return f.options }

// End returns the byte that ends a record in the output.
func (o Options) End() byte {
	if o.Zero {
		return 0
	}
	return '\n'
}

// Open returns the reader of an input that is unpacked and, if it is text, in UTF-8.
// Whatever could not be decoded must arrive as bytes that are not UTF-8.
func (f Format) Open(source io.Reader) (r Reader, err error) {
	input := &stream{lineEnds: f.lineEnds(), source: source}
	if err := f.checkStart(input); err != nil {
		return nil, f.advise(err)
	}
	if f.columns == nil {
		return advising{&lineReader{format: f, input: input}, f}, nil
	}
	r, err = f.openRows(input)
	if err != nil {
		return nil, f.advise(err)
	}
	return advising{r, f}, nil
}

func (f Format) openRows(input *stream) (Reader, error) {
	if f.options.Sheet != "" {
		return nil, errNoSheets()
	}
	startsAsJSON, err := f.startsAsJSONLines(input)
	switch {
	case err != nil:
		return nil, err
	case startsAsJSON || kindOf(f.input.Name).kind == jsonLines:
		return openJSONLines(f, input)
	}
	return openTable(f, input)
}

// An advising Reader passes its errors through Format.advise.
type advising struct {
	Reader
	format Format
}

func (a advising) Fill(b *Batch) error  { return a.format.advise(a.Reader.Fill(b)) }
func (a advising) Split(b *Batch) error { return a.format.advise(a.Reader.Split(b)) }
