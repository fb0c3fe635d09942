// Package keys decides what a record's key is. Two sides get a meaningful
// intersection only under the same Rules, so those have a versioned descriptor
// that travels with every set.
package keys

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Rules turn text into a key. The zero value compares text in Unicode NFC.
type Rules struct {
	Raw  bool // the exact bytes; excludes the next two
	Fold bool // ignore case
	Trim bool // ignore white space at both ends

	Columns int // in a composite key; 0 for one column or a line, which are alike
	Files   By  // or 0, if the records are not files
}

// Descriptor names the rules. A change to any key needs a new version in it.
func (r Rules) Descriptor() string {
	descriptor := "text/1"
	switch {
	case r.Files != 0 && r.Raw:
		descriptor = "files/1+" + r.Files.String() + "+raw"
	case r.Files != 0:
		descriptor = "files/1+" + r.Files.String()
	case r.Raw:
		descriptor = "raw/1"
	}
	if r.Fold && !r.Raw {
		descriptor += "+fold"
	}
	if r.Trim && !r.Raw {
		descriptor += "+trim"
	}
	if r.Columns > 1 && r.Files == 0 {
		descriptor += "+columns" + strconv.Itoa(r.Columns)
	}
	return descriptor
}

// Parse is the inverse of Descriptor.
func Parse(descriptor string) (Rules, error) {
	words := strings.Split(descriptor, "+")
	r := Rules{Raw: strings.Contains(descriptor, "raw"), Fold: slices.Contains(words, "fold"), Trim: slices.Contains(words, "trim")}
	if len(words) > 1 {
		r.Files, _ = parseBy(words[1]) // what is wrong fails the comparison below
	}
	_, columns, _ := strings.Cut(descriptor, "+columns")
	r.Columns, _ = strconv.Atoi(columns)
	if r.Descriptor() != descriptor {
		return Rules{}, fmt.Errorf("the key rules %q are unknown to this version of setmeet", descriptor)
	}
	return r, nil
}

// Flags returns the flags for the rules that a client can adopt.
func (r Rules) Flags() (flags []string) {
	for _, pair := range (Flags{Raw: r.Raw, IgnoreCase: r.Fold, Trim: r.Trim}).Pairs() {
		flags = append(flags, "--"+pair[0])
	}
	if r.Files != 0 && r.Files != AnyWay {
		flags = append(flags, "--by "+r.Files.String())
	}
	return flags
}

// Adopt returns a stored set's rules, provided that they hold all that was asked
// for, and that its keys are of the same kind.
func Adopt(descriptor string, asked Rules) (Rules, error) {
	rules, err := Parse(descriptor)
	conflict := slices.DeleteFunc(asked.Flags(), func(flag string) bool { return slices.Contains(rules.Flags(), flag) })
	switch {
	case err != nil:
	case rules.Files != 0 && asked.Files == 0:
		err = fmt.Errorf("the set holds files (--by %v), so the other side must be a directory", rules.Files)
	case rules.Files == 0 && asked.Files != 0:
		err = errors.New("the set holds text, not files: compare it with a file of lines or a table, or store it from a directory with --by")
	case rules.Files != asked.Files && asked.Files != AnyWay:
		err = fmt.Errorf("the set's files are --by %v; pass that, or no --by", rules.Files)
	case rules.Columns != asked.Columns && rules.Columns == 0:
		err = fmt.Errorf("the set's keys are single texts, and these have %d columns: name one column in --key", asked.Columns)
	case rules.Columns != asked.Columns:
		err = fmt.Errorf("the set's keys have %d columns: name as many in --key", rules.Columns)
	case len(conflict) > 0:
		err = fmt.Errorf("the set was made without %s, so its keys cannot be compared that way", strings.Join(conflict, " and "))
	}
	return rules, err
}

// Key returns the key of a text that stands by itself, or false if it has none.
// That is a line, or a key as a set prints it: for a composite one, a row of CSV.
// The key may share the text's memory.
func (r Rules) Key(text []byte) (key []byte, ok bool, err error) {
	var arena []byte
	if r.Files != 0 {
		return r.listedFile(text, &arena)
	}
	if !r.Raw {
		text = bytes.TrimRight(bytes.TrimPrefix(text, []byte(bom)), "\r\n")
	}
	if r.Columns == 0 {
		key, ok = r.key(text, isASCII(text), &arena)
		return key, ok, nil
	}
	cells, ok := splitCSV(text)
	if !ok || len(cells) != r.Columns {
		return nil, false, fmt.Errorf("%.100q is not a key of %d columns, written as CSV", text, r.Columns)
	}
	key, ok = r.keyOfCells(cells, &arena)
	return key, ok, nil
}
