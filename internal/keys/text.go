package keys

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const bom = "\ufeff"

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
