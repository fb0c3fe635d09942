package keys

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// unicodeVersion is part of what the descriptors mean, so it never changes.
const unicodeVersion = "15.0.0"

// normalize is the function that a descriptor names, for one line, cell or path.
func (m *Maker) normalize(text []byte) []byte {
	if m.Raw {
		return text
	}
	if m.Trim && !HasPlainEnds(text) {
		text = bytes.TrimSpace(text)
	}
	ascii := IsASCII(text)
	switch {
	case ascii && m.Fold:
		return m.FoldASCII(text)
	case ascii:
		return text
	case m.Fold:
		return m.inPieces(text, fold)
	case hasOnlyComposedLetters(text):
		return text
	}
	return m.inPieces(text, compose)
}

// hasOnlyComposedLetters reports whether a text has nothing but U+0000 to U+02FF, which are
// mostly Latin, and U+0400 to U+047F, which are Cyrillic. NFC changes no text of those.
func hasOnlyComposedLetters(text []byte) bool {
	for _, b := range text {
		if b >= 0xcc && b != 0xd0 && b != 0xd1 {
			return false
		}
	}
	return true
}

// FoldASCII returns a text of only ASCII in lower case, in the Maker's memory.
func (m *Maker) FoldASCII(text []byte) []byte {
	start := len(m.buffer)
	m.buffer = append(m.buffer, text...)
	rest := m.buffer[start:]
	// For eight bytes at once, the two sums differ in the top bit of each that is A to Z.
	const each = 0x0101010101010101
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		capitals := ((word + (0x80-'A')*each) ^ (word + (0x7f-'Z')*each)) & (0x80 * each)
		binary.LittleEndian.PutUint64(rest, word|capitals>>2)
	}
	for i, c := range rest {
		if 'A' <= c && c <= 'Z' {
			rest[i] += 'a' - 'A'
		}
	}
	return m.buffer[start:]
}

// Fold returns the key of a text under the rule that ignores case.
func Fold(text []byte) []byte {
	m := Maker{Rules: Rules{Fold: true}}
	return m.normalize(text)
}

func compose(text []byte) []byte { return norm.NFC.Bytes(text) }

// inFixedUnicode applies a change as it is in unicodeVersion, although x/text follows
// the compiler's version. Unicode never changes how an assigned character folds or
// composes, so it is enough to keep the newer characters away from x/text.
func inFixedUnicode(text []byte, change func([]byte) []byte) []byte {
	if norm.Version == unicodeVersion {
		return change(text)
	}
	assigned := rangetable.Assigned(unicodeVersion)
	var changed []byte
	start := 0
	for at, r := range string(text) {
		// The first unassigned character is U+0378.
		if r >= 0x378 && !unicode.Is(assigned, r) {
			changed = append(changed, change(text[start:at])...)
			changed = utf8.AppendRune(changed, r)
			start = at + utf8.RuneLen(r)
		}
	}
	if start == 0 {
		return change(text)
	}
	return append(changed, change(text[start:])...)
}

// IsASCII reports whether the text is all ASCII, which is already in NFC.
func IsASCII(text []byte) bool {
	var seen uint64
	for le := binary.LittleEndian; len(text) >= 32; text = text[32:] {
		seen |= le.Uint64(text) | le.Uint64(text[8:]) | le.Uint64(text[16:]) | le.Uint64(text[24:])
	}
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}
