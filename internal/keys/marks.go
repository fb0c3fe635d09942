package keys

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/failure"
)

// Trimming removes white space and nothing else, and a descriptor's meaning cannot
// change. So an invisible character at the end of a trimmed key is an error: the key
// would look like another, and not match it.

// marks never show. They are listed here, so that they do not depend on the compiler.
var marks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0000, Hi: 0x001f, Stride: 1}, // control characters
	{Lo: 0x007f, Hi: 0x009f, Stride: 1},
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1}, // the soft hyphen
	{Lo: 0x034f, Hi: 0x034f, Stride: 1}, // the grapheme joiner
	{Lo: 0x061c, Hi: 0x061c, Stride: 1}, // the Arabic letter mark
	{Lo: 0x115f, Hi: 0x1160, Stride: 1}, // Hangul fillers
	{Lo: 0x17b4, Hi: 0x17b5, Stride: 1}, // Khmer's inherent vowels
	{Lo: 0x180b, Hi: 0x180f, Stride: 1}, // Mongolian variation selectors, and the vowel separator
	{Lo: 0x200b, Hi: 0x200f, Stride: 1}, // zero-width characters and direction marks
	{Lo: 0x202a, Hi: 0x202e, Stride: 1}, // direction embeddings
	{Lo: 0x2060, Hi: 0x206f, Stride: 1}, // the word joiner, and direction isolates
	{Lo: 0x3164, Hi: 0x3164, Stride: 1}, // a Hangul filler
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1}, // variation selectors
	{Lo: 0xfeff, Hi: 0xfeff, Stride: 1}, // the byte-order mark
	{Lo: 0xffa0, Hi: 0xffa0, Stride: 1}, // a Hangul filler
	{Lo: 0xfff9, Hi: 0xfffb, Stride: 1}, // annotation marks
}, R32: []unicode.Range32{
	{Lo: 0x1bca0, Hi: 0x1bca3, Stride: 1}, // shorthand's format controls
	{Lo: 0x1d173, Hi: 0x1d17a, Stride: 1}, // music's format controls
	{Lo: 0xe0001, Hi: 0xe007f, Stride: 1}, // tags
	{Lo: 0xe0100, Hi: 0xe01ef, Stride: 1}, // variation selectors of ideographs
}}

// shapers are the marks that change how the character before them is drawn, as in
// an emoji, a Japanese name, or at the end of a Persian or Malayalam word.
var shapers = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x17b4, Hi: 0x17b5, Stride: 1},
	{Lo: 0x180b, Hi: 0x180f, Stride: 1},
	{Lo: 0x200c, Hi: 0x200d, Stride: 1},
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
}, R32: []unicode.Range32{
	{Lo: 0x1bca0, Hi: 0x1bca3, Stride: 1},
	{Lo: 0x1d173, Hi: 0x1d17a, Stride: 1},
	{Lo: 0xe0020, Hi: 0xe007f, Stride: 1},
	{Lo: 0xe0100, Hi: 0xe01ef, Stride: 1},
}}

// HasPlainEnds reports whether a text begins and ends with a visible ASCII character.
// Then there is nothing to trim, and no mark to refuse.
func HasPlainEnds(text []byte) bool {
	const visible = '~' - '!'
	return len(text) > 0 && text[0]-'!' <= visible && text[len(text)-1]-'!' <= visible
}

func checkMarks(key []byte) error {
	first, _ := utf8.DecodeRune(key)
	if unicode.Is(marks, first) {
		return markError(key, "begins", first)
	}
	last, _ := utf8.DecodeLastRune(key)
	if !unicode.Is(marks, last) {
		return nil
	}
	// A mark cannot excuse the one after it, so it is the character before them all that counts.
	unshaped := bytes.TrimRightFunc(key, func(r rune) bool { return unicode.Is(shapers, r) })
	before, _ := utf8.DecodeLastRune(unshaped)
	canBeShaped := before >= utf8.RuneSelf && !unicode.IsSpace(before) && !unicode.In(before, marks, unicode.Latin, unicode.Greek, unicode.Cyrillic)
	if unicode.Is(shapers, last) && canBeShaped {
		return nil
	}
	return markError(key, "ends", last)
}

func markError(key []byte, where string, mark rune) error {
	return failure.New(failure.InvisibleMark, "the key %.100q %s with the invisible character %U", key, where, mark).
		Advise("remove it, or pass {no-trim} to make it part of the key, if no stored set is trimmed")
}
