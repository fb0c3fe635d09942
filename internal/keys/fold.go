package keys

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file does what cases.Fold of x/text does, which a test holds it to. That package
// would add its tables of languages to the browser's module, and it swaps Cherokee's cases.

// specialFolds are the letters of NFD that do not fold to the lower case of their capital.
var specialFolds = map[rune]string{
	'ß': "ss", 'ẞ': "ss", 'ı': "ı", 'ŉ': "ʼn", 'ẚ': "aʾ", 'և': "եւ",
	'ﬀ': "ff", 'ﬁ': "fi", 'ﬂ': "fl", 'ﬃ': "ffi", 'ﬄ': "ffl", 'ﬅ': "st", 'ﬆ': "st",
	'ﬓ': "մն", 'ﬔ': "մե", 'ﬕ': "մի", 'ﬖ': "վն", 'ﬗ': "մխ",
}

// fold is Unicode's canonical caseless match (D145).
func fold(text []byte) []byte {
	text = norm.NFD.Bytes(text)
	folded := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError {
			folded = append(folded, text[:size]...) // A path need not be UTF-8.
		} else {
			folded = appendFolded(folded, r)
		}
		text = text[size:]
	}
	return compose(folded)
}

func appendFolded(folded []byte, r rune) []byte {
	if r < utf8.RuneSelf {
		return append(folded, byte(unicode.ToLower(r)))
	}
	if special, ok := specialFolds[r]; ok {
		return append(folded, special...)
	}
	capital := unicode.ToUpper(r)
	// Cherokee had only capitals at first, so it folds to them.
	if 'Ꭰ' <= capital && capital <= 'Ᏽ' {
		return utf8.AppendRune(folded, capital)
	}
	return utf8.AppendRune(folded, unicode.ToLower(capital))
}
