// Package keys turns a record's text into its key. Two sides get a meaningful
// intersection only under the same Rules, so those have a descriptor that travels
// with every set. A descriptor names one function from text to keys for good.
package keys

import (
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// Rules say how a text becomes a key. The zero value compares text in Unicode NFC.
type Rules struct {
	Raw  bool // Raw keeps the exact bytes. It excludes Fold and Trim.
	Fold bool // Fold ignores case.
	Trim bool // Trim ignores white space at both ends.

	// Columns is the number of parts in a composite key. It is 0 for one column or a
	// line, whose keys are alike.
	Columns int
	// Files is what identifies a file, or 0 if the records are not files.
	Files By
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
	r := Rules{
		Raw:  strings.Contains(descriptor, "raw"),
		Fold: slices.Contains(words, "fold"),
		Trim: slices.Contains(words, "trim"),
	}
	// Whatever is wrong in these parts fails the comparison below.
	if len(words) > 1 {
		r.Files = ParseBy(words[1])
	}
	_, columns, _ := strings.Cut(descriptor, "+columns")
	r.Columns, _ = strconv.Atoi(columns)
	if r.Descriptor() != descriptor {
		return Rules{}, failure.New(failure.KeyRules, "the key rules %q are unknown to this version of setmeet", descriptor)
	}
	return r, nil
}

// IsText reports whether the records are text, which must be decoded and valid.
// Exact bytes and the names of files need not be.
func (r Rules) IsText() bool { return !r.Raw && r.Files == 0 }
