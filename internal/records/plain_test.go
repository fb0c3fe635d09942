package records

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Plain text has a faster way through Split. One accent at the end sends the same lines the other way.
func TestPlainLinesReadAsOthersDo(t *testing.T) {
	t.Parallel()
	oddities := []string{"", "", "", "\n", " ", "\t", "\r", "\r\n", "\x00", "\x7f", "\xff", "É", "\ufeff"}
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := "first\n"
		for range rng.IntN(12) {
			text += strings.Repeat("aB", rng.IntN(1<<rng.IntN(8))) + "Z\n"
		}
		at := rng.IntN(len(text))
		text = text[:at] + oddities[rng.IntN(len(oddities))] + text[at:]
		options := []Options{{}, {IgnoreCase: true}, {NoTrim: true}, {Raw: true}}[seed%4]
		got, err := read(options, text)
		want, wantErr := read(options, text+"é\n")
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("%+v of %q: got %v, want %v", options, text, err, wantErr)
		}
		if err == nil && (!slices.Equal(append(got.keys, "é"), want.keys) || !slices.Equal(append(got.records, "é\n"), want.records)) {
			t.Fatalf("%+v of %q: got %q, want %q", options, text, got.keys, want.keys)
		}
	}
}
