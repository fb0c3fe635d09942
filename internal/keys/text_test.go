package keys

import (
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func TestLettersThatSkipNFCNeedNone(t *testing.T) {
	skipped := 0
	for r := range rune(unicode.MaxRune + 1) {
		text := []byte(string(r))
		if !hasOnlyComposedLetters(text) {
			continue
		}
		skipped++
		// A character with a boundary before it combines with none that precedes it.
		if !norm.NFC.IsNormal(text) || !norm.NFC.Properties(text).BoundaryBefore() {
			t.Errorf("NFC may change %U", r)
		}
	}
	if skipped != 0x300+0x80 {
		t.Errorf("%d characters skip NFC", skipped)
	}
}
