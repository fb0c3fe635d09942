package keys

import (
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// pieceSize is about how much of a long text is changed at once.
const pieceSize = 16 << 10

// inPieces folds or composes a text, and spares a long one the several copies that this makes.
// It cuts only before a character that nothing combines with, so the result is the same.
// A long text's result is in the Maker's memory.
func (m *Maker) inPieces(text []byte, change func([]byte) []byte) []byte {
	if len(text) <= pieceSize {
		return inFixedUnicode(text, change)
	}
	start := len(m.buffer)
	m.buffer = slices.Grow(m.buffer, roomFor(text))
	var pending []byte
	for len(text) > 0 {
		// Where nothing can be cut, doubling keeps the time linear.
		end := min(max(pieceSize, len(pending)), len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		pending = append(pending, text[:end]...)
		text = text[end:]
		cut := lastCut(pending)
		// This is a run of combining marks. Decomposing it changes no key, and puts a U+034F
		// after every 30 marks, before which it can be cut.
		if cut == 0 {
			pending = inFixedUnicode(pending, norm.NFD.Bytes)
			cut = lastCut(pending)
		}
		m.buffer = append(m.buffer, inFixedUnicode(pending[:cut], change)...)
		pending = append(pending[:0], pending[cut:]...)
	}
	m.buffer = append(m.buffer, inFixedUnicode(pending, change)...)
	return m.buffer[start:]
}

// lastCut returns the last place where a text can be cut, or 0.
func lastCut(text []byte) int {
	at := len(text) - 1
	for at > 0 && !beginsAfresh(text[at:]) {
		at--
	}
	return at
}

func beginsAfresh(text []byte) bool {
	r, size := utf8.DecodeRune(text)
	if r == utf8.RuneError && size == 1 {
		return false
	}
	// Some letters, such as U+3160, combine with nothing and yet count among the 30 marks.
	endsRun := norm.NFC.FirstBoundary(text[:size]) == 0
	return endsRun && norm.NFC.Properties(text).BoundaryBefore() && norm.NFD.Properties(text).BoundaryBefore()
}

// roomFor returns a size that the text's key is likely to fit in. A key can be three
// times as long as its text, and a buffer that grew to that would leave copies behind.
func roomFor(text []byte) int {
	if IsASCII(text) {
		return len(text)
	}
	size := 0
	for len(text) > 0 {
		character := norm.NFD.Properties(text)
		length := max(character.Size(), 1) // The size is 0 where the text ends inside a character.
		size += max(length, len(character.Decomposition()))
		text = text[length:]
	}
	return size + size/16
}
