// Package keys decides what a record's key is. Two sides get a meaningful
// intersection only under the same Rules, so those have a versioned descriptor
// that travels with every set.
package keys

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Rules turn text into a key. The zero value compares text in Unicode NFC.
type Rules struct {
	Raw  bool // the exact bytes; excludes the others
	Fold bool // ignore case
	Trim bool // ignore white space at both ends
}

// Check reports rules that contradict each other.
func (r Rules) Check() error {
	if r.Raw && (r.Fold || r.Trim) {
		return errors.New("--raw compares exact bytes, so it cannot go with --ignore-case or --trim")
	}
	return nil
}

// Descriptor names the rules. A change to any key needs a new version in it.
func (r Rules) Descriptor() string {
	if r.Raw {
		return "raw/1"
	}
	descriptor := "text/1"
	if r.Fold {
		descriptor += "+fold"
	}
	if r.Trim {
		descriptor += "+trim"
	}
	return descriptor
}

// Parse is the inverse of Descriptor.
func Parse(descriptor string) (Rules, error) {
	r := Rules{
		Raw:  strings.HasPrefix(descriptor, "raw"),
		Fold: strings.Contains(descriptor, "+fold"),
		Trim: strings.Contains(descriptor, "+trim"),
	}
	if r.Descriptor() != descriptor {
		return Rules{}, fmt.Errorf("the key rules %q are unknown to this version of setmeet", descriptor)
	}
	return r, nil
}

// Flags returns the command's flags that select the rules.
func (r Rules) Flags() (flags []string) {
	if r.Raw {
		flags = append(flags, "--raw")
	}
	if r.Fold {
		flags = append(flags, "--ignore-case")
	}
	if r.Trim {
		flags = append(flags, "--trim")
	}
	return flags
}

// Adopt returns a stored set's rules, provided that they hold all that was asked for.
func Adopt(descriptor string, asked Rules) (Rules, error) {
	rules, err := Parse(descriptor)
	conflict := slices.DeleteFunc(asked.Flags(), func(flag string) bool { return slices.Contains(rules.Flags(), flag) })
	if err == nil && len(conflict) > 0 {
		err = fmt.Errorf("the set was made without %s, so its keys cannot be compared that way", strings.Join(conflict, " and "))
	}
	return rules, err
}

// Key returns the key that a text would have as a line, or false if it has none.
// The key may share the text's memory.
func (r Rules) Key(text []byte) ([]byte, bool) {
	if !r.Raw {
		text = bytes.TrimRight(bytes.TrimPrefix(text, []byte("\ufeff")), "\r\n")
	}
	var arena []byte
	return r.key(text, isASCII(text), &arena)
}

// key keeps folded ASCII in the arena, which saves an allocation for each line.
func (r Rules) key(text []byte, ascii bool, arena *[]byte) ([]byte, bool) {
	if r.Raw {
		return text, true
	}
	if r.Trim {
		text = bytes.TrimSpace(text)
	}
	switch {
	case ascii && r.Fold:
		*arena = append(*arena, text...)
		text = (*arena)[len(*arena)-len(text):]
		for i, c := range text {
			if 'A' <= c && c <= 'Z' {
				text[i] += 'a' - 'A'
			}
		}
	case ascii:
	case r.Fold:
		// Unicode's canonical caseless match (D145).
		text = norm.NFC.Bytes(fold(norm.NFD.Bytes(text)))
	default:
		text = norm.NFC.Bytes(text)
	}
	return text, len(text) > 0
}

func fold(text []byte) []byte {
	text = cases.Fold().Bytes(text)
	// Unicode folds Cherokee to its capitals, but x/text swaps its two cases.
	for i, r := range string(text) {
		if r >= 0x13a0 && unicode.Is(unicode.Cherokee, r) {
			utf8.EncodeRune(text[i:], unicode.ToUpper(r))
		}
	}
	return text
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 16; text = text[16:] {
		seen |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:])
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}
