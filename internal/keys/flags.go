package keys

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Flags are the key flags as people give them: to the command, the remote peer,
// an upload or the browser. The tags are for huma.
type Flags struct {
	Raw        bool   `query:"raw" doc:"A key is the exact bytes of a line or a cell"`
	Zero       bool   `query:"zero" doc:"Records end in NUL, not in a line feed"`
	IgnoreCase bool   `query:"ignore-case" doc:"Fold case"`
	Trim       bool   `query:"trim" doc:"Ignore spaces around a key"`
	Key        string `query:"key" doc:"The body is a table, and these columns are the key: names or numbers, between commas"`
	Delimiter  string `query:"delimiter" doc:"What separates a table's cells, if it does not show"`
	NoHeader   bool   `query:"no-header" doc:"The table's first row is data"`
	Encoding   string `query:"encoding" doc:"Of text without a byte-order mark, such as windows-1252"`
	By         string `query:"by" doc:"The records are the keys of files, by content, path or both"`
}

// Pairs returns the name and value of each flag that is set.
func (f Flags) Pairs() (pairs [][2]string) {
	on := map[bool]string{true: "true"}
	for _, pair := range [][2]string{
		{"raw", on[f.Raw]}, {"zero", on[f.Zero]}, {"ignore-case", on[f.IgnoreCase]}, {"trim", on[f.Trim]},
		{"key", f.Key}, {"delimiter", f.Delimiter}, {"no-header", on[f.NoHeader]}, {"encoding", f.Encoding}, {"by", f.By},
	} {
		if pair[1] != "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// A Format says how to read records and make their keys. Only its Rules have to
// agree with the other side's.
type Format struct {
	Rules
	Zero     bool   // records end in NUL
	Encoding string // for the caller to decode; this package reads UTF-8

	Key       []string // the columns, if it is a table
	Delimiter byte     // or 0, to find out
	NoHeader  bool

	// Theirs marks the other side's format. Its Delimiter is only the first guess,
	// and advice names its own flags.
	Theirs bool
}

// End returns the byte that ends a record.
func (f Format) End() byte {
	if f.Zero {
		return 0
	}
	return '\n'
}

// Format checks the flags. For a directory, a missing By is left as AnyWay.
func (f Flags) Format(directory bool) (format Format, err error) {
	format = Format{Rules: Rules{Raw: f.Raw, Fold: f.IgnoreCase, Trim: f.Trim}, Zero: f.Zero, Encoding: f.Encoding, NoHeader: f.NoHeader}
	if f.By != "" {
		format.Files, err = parseBy(f.By)
	} else if directory {
		format.Files = AnyWay
	}
	separator := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "space": " "}[strings.ToLower(f.Delimiter)], f.Delimiter)
	switch {
	case err != nil:
		return format, err
	case f.Raw && (f.IgnoreCase || f.Trim || f.Encoding != ""):
		return format, errors.New("--raw compares exact bytes, so it cannot go with --ignore-case, --trim or --encoding")
	case format.Files != 0 && (f.Key != "" || f.Encoding != ""):
		return format, errors.New("--key and --encoding are for text, and a directory's files are compared --by content, path or both")
	case f.Key == "" && (f.Delimiter != "" || f.NoHeader):
		return format, errors.New("--delimiter and --no-header describe a table, so they need --key")
	case f.Key == "":
		return format, format.checkFiles()
	case len(separator) > 1 || strings.ContainsAny(separator, "\"\r\n\x00"):
		return format, fmt.Errorf("--delimiter %q: want one ASCII character, or tab", f.Delimiter)
	}
	format.Delimiter = (separator + "\x00")[0]
	columns, ok := splitCSV([]byte(f.Key))
	for _, column := range columns {
		name := strings.TrimSpace(string(column.value(nil, false)))
		if ok = ok && name != ""; f.NoHeader && number(name) == 0 {
			return format, fmt.Errorf("--key %s: with --no-header, columns have only numbers, from 1", f.Key)
		}
		format.Key = append(format.Key, name)
	}
	if !ok {
		return format, fmt.Errorf("--key %s: want names or numbers between commas, with double quotes around a name that has a comma", f.Key)
	}
	if len(format.Key) > 1 {
		format.Columns = len(format.Key)
	}
	return format, nil
}

// Settled returns the format with the default in place of AnyWay.
func (f Format) Settled() (Format, error) {
	if f.Files == AnyWay {
		f.Files = ByContent
	}
	return f, f.checkFiles()
}

func (f Format) checkFiles() error {
	if f.Files == ByContent && (f.Raw || f.Fold || f.Trim) {
		return errors.New("a file's content is compared exactly; --raw, --ignore-case and --trim are for --by path or both")
	}
	return nil
}

// Flag returns the name of one that the two sides do not share.
func (f Format) Flag(name string) string {
	if f.Theirs {
		return "--their-" + name
	}
	return "--" + name
}
