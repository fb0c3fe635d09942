package records

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Options say how to read an input, as the user gave them. This struct is the one
// table of them: the flags, the query parameters and JavaScript's keyRules derive from its
// fields and their tags. client.Format converts to it, so the compiler keeps those two alike.
//
//   - query is the option's name, and short its one-letter flag.
//   - doc describes it, and value names its argument in the help.
//   - choices lists the arguments that it takes.
//   - opposite is the option that "=false" stands for.
//   - topic begins a group of options in the help, and is its heading.
//   - their describes the flag that sets it for THEIRS alone, if there is one.
type Options struct {
	IgnoreCase   bool `query:"ignore-case" topic:"Keys" short:"i" opposite:"no-ignore-case" doc:"ignore the difference between upper and lower case"`
	NoIgnoreCase bool `query:"no-ignore-case" doc:"tell upper case from lower, even when replacing a set that did not"`
	Trim         bool `query:"trim" opposite:"no-trim" doc:"ignore white space around a key (the default, except in paths)"`
	NoTrim       bool `query:"no-trim" doc:"keep white space and invisible marks around a key"`
	Raw          bool `query:"raw" doc:"compare the exact bytes of a line or a cell, as grep does"`

	Zero     bool   `query:"zero" topic:"Text" short:"z" doc:"records end in NUL, not in a line end"`
	Encoding string `query:"encoding" value:"NAME" doc:"the encoding of text that has no byte-order mark, such as windows-1252" their:"the encoding of THEIRS; --encoding is for MINE alone"`
	Lines    bool   `query:"lines" doc:"match whole lines, although the file is named as a table" their:"read THEIRS as a list of lines"`

	Key       string `query:"key" topic:"Tables" short:"k" value:"COL[,COL...]" doc:"read the input as a table, and match on these columns, by name or by number" their:"read THEIRS as a table, and match on these columns"`
	Header    bool   `query:"header" doc:"the table's first row is a header" their:"the first row of THEIRS is a header"`
	NoHeader  bool   `query:"no-header" doc:"the table's first row is data" their:"the first row of THEIRS is data"`
	Skip      int    `query:"skip" value:"N" doc:"leave out this many lines above the table" their:"leave out this many lines of THEIRS; --skip is for MINE alone"`
	Delimiter string `query:"delimiter" short:"d" value:"CHARACTER" doc:"what separates the table's cells, or tab, where the file does not show it"`
	Quote     string `query:"quote" choices:"double,none" doc:"whether double quotes enclose cells, where the table can be read both ways" their:"whether double quotes enclose the cells of THEIRS"`
	Ragged    bool   `query:"ragged" doc:"let a row have more cells than the header"`
	Sheet     string `query:"sheet" value:"NAME" doc:"the workbook's sheet, by name or by number, where several hold data" their:"the sheet of THEIRS"`

	By      string `query:"by" topic:"Directories" choices:"content,path,both" doc:"what identifies a directory's files; by default their content"`
	Follow  bool   `query:"follow" short:"L" doc:"follow the links in a directory"`
	Exclude string `query:"exclude" value:"GLOB" doc:"leave out the files and folders that match; a glob with no slash matches a name at any depth"`
	Cache   bool   `query:"cache" doc:"keep the hashes of files between runs, and read only the files that show a change"`
}

// An Option describes one field of Options, by the tags of the same names.
type Option struct {
	Name, Short, Doc, Value, Topic, Their string
	Choices                               []string
	Kind                                  reflect.Kind // Kind is Bool, Int or String.

	field    int
	opposite string
}

// AllOptions lists the fields of Options in order.
var AllOptions = describeOptions()

func describeOptions() (all []Option) {
	fields := reflect.TypeFor[Options]()
	topic := ""
	for i := range fields.NumField() {
		field := fields.Field(i)
		topic = cmp.Or(field.Tag.Get("topic"), topic)
		all = append(all, Option{
			Name:     field.Tag.Get("query"),
			Short:    field.Tag.Get("short"),
			Doc:      field.Tag.Get("doc"),
			Value:    field.Tag.Get("value"),
			Topic:    topic,
			Their:    field.Tag.Get("their"),
			Choices:  strings.Fields(strings.ReplaceAll(field.Tag.Get("choices"), ",", " ")),
			Kind:     field.Type.Kind(),
			field:    i,
			opposite: field.Tag.Get("opposite"),
		})
	}
	return all
}

// OptionNamed returns the option of that name, if there is one.
func OptionNamed(name string) (Option, bool) {
	at := slices.IndexFunc(AllOptions, func(option Option) bool { return option.Name == name })
	if at < 0 {
		return Option{}, false
	}
	return AllOptions[at], true
}

// Get returns the option's value as text, which is empty if it is not set.
func (option Option) Get(o *Options) string {
	field := reflect.ValueOf(o).Elem().Field(option.field)
	if field.IsZero() {
		return ""
	}
	return fmt.Sprint(field.Interface())
}

// Set gives the option a value from text. Columns and globs add up when they are set again.
func (option Option) Set(o *Options, text string) error {
	field := reflect.ValueOf(o).Elem().Field(option.field)
	switch {
	case option.Kind == reflect.Bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("want true or false")
		}
		field.SetBool(on)
		if opposite, ok := OptionNamed(option.opposite); ok && !on {
			return opposite.Set(o, "true")
		}
	case option.Kind == reflect.Int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("want a whole number")
		}
		field.SetInt(int64(n))
	case option.Name == "key" && text == "":
		return errors.New("want a column's name or number")
	case option.Name == "key" && o.Key != "":
		o.Key += "," + text
	case option.Name == "exclude" && text == "":
		return errors.New("want a glob")
	case option.Name == "exclude" && o.Exclude != "":
		o.Exclude += "\n" + text
	default:
		field.SetString(text)
	}
	return nil
}

// Each visits the options that are set, with their values as text.
func Each(o Options, visit func(name, value string)) {
	for _, option := range AllOptions {
		if value := option.Get(&o); value != "" {
			visit(option.Name, value)
		}
	}
}

// hasTableOptions reports whether any option besides the key describes a table.
func (o Options) hasTableOptions() bool { return o != o.withoutTableOptions() }

func (o Options) withoutTableOptions() Options {
	o.Header = false
	o.NoHeader = false
	o.Skip = 0
	o.Delimiter = ""
	o.Quote = ""
	o.Ragged = false
	o.Sheet = ""
	return o
}
