package keys

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

var allRules = map[string]Rules{
	"raw/1":                {Raw: true},
	"text/1":               {},
	"text/1+fold":          {Fold: true},
	"text/1+trim":          {Trim: true},
	"text/1+fold+trim":     {Fold: true, Trim: true},
	"raw/1+columns12":      {Raw: true, Columns: 12},
	"text/1+fold+columns2": {Fold: true, Columns: 2},
	"files/1+content":      {Files: ByContent},
	"files/1+path+raw":     {Files: ByPath, Raw: true},
	"files/1+both+fold":    {Files: ByBoth, Fold: true},
}

func TestDescriptors(t *testing.T) {
	for descriptor, rules := range allRules {
		if parsed, err := Parse(descriptor); err != nil || parsed != rules || rules.Descriptor() != descriptor {
			t.Errorf("%s parses to %+v, %v; %+v is %s", descriptor, parsed, err, rules, rules.Descriptor())
		}
	}
	for _, descriptor := range []string{"", "text/2", "raw/1+fold", "text/1+trim+fold", "text/1+stem", "text/1+columns1", "files/1", "files/1+", "text/1+path", "files/1+path+columns2"} {
		if _, err := Parse(descriptor); err == nil {
			t.Errorf("%q was accepted", descriptor)
		}
	}
}

// Stored sets depend on these values: a change needs a new descriptor.
func TestKeys(t *testing.T) {
	for _, c := range []struct {
		rules, text, key string
		none             bool
	}{
		{rules: "text/1", text: " Caf\u00e9 ", key: " Caf\u00e9 "},
		{rules: "text/1", text: "Cafe\u0301", key: "Caf\u00e9"},
		{rules: "text/1", text: "\ufb01n", key: "\ufb01n"},
		{rules: "text/1", text: "", none: true},
		{rules: "text/1+trim", text: "\t\u00a0a b\u3000 ", key: "a b"},
		{rules: "text/1+trim", text: " \t", none: true},
		{rules: "text/1+fold", text: "@AZ[`az{", key: "@az[`az{"},
		{rules: "text/1+fold", text: "az{@AZ[`az{@AZ[`", key: "az{@az[`az{@az[`"},
		{rules: "text/1+fold", text: "Stra\u00dfe", key: "strasse"},
		{rules: "text/1+fold", text: "ΟΔΟΣ οδος", key: "οδοσ οδοσ"},
		{rules: "text/1+fold", text: "E\u0301\u212a", key: "\u00e9k"},
		{rules: "text/1+fold", text: "\uab70\u13f8", key: "\u13a0\u13f0"},
		{rules: "raw/1", text: " Cafe\u0301\r", key: " Cafe\u0301\r"},
		{rules: "raw/1", text: "", key: ""},
		{rules: "text/1+fold+columns2", text: `"A","B,""C"`, key: `a,"b,""c"`},
		{rules: "text/1+fold+columns2", text: "A,", key: "a,"},
		{rules: "text/1+fold+columns2", text: `"", "b"`, key: ",b"},
		{rules: "text/1+fold+columns2", text: ",", none: true},
		{rules: "text/1", text: "\ufeffa\r\n", key: "a"},
		{rules: "text/1", text: "\u200ba", key: "\u200ba"},
		{rules: "text/1", text: "x" + strings.Repeat("\u0301", 31), key: "x" + strings.Repeat("\u0301", 30) + "\u034f\u0301"},
		{rules: "files/1+both+fold", text: strings.Repeat("0f", 32) + "  A/E\u0301", key: strings.Repeat("0f", 32) + "  a/\u00e9"},
	} {
		text := []byte(c.text)
		if key, ok, _ := allRules[c.rules].Key(text); string(key) != c.key || ok == c.none || string(text) != c.text {
			t.Errorf("%s of %+q = %+q, %v, leaving %+q; want %+q", c.rules, c.text, key, ok, text, c.key)
		}
	}
}

func TestEveryCaseOfALetterHasOneKey(t *testing.T) {
	fold := func(text string) []byte {
		key, _, _ := Rules{Fold: true}.Key([]byte(text))
		return key
	}
	assigned := rangetable.Assigned(unicodeVersion)
	for r := range rune(unicode.MaxRune) {
		other := unicode.SimpleFold(r)
		if other == r || !unicode.Is(assigned, r) || !unicode.Is(assigned, other) {
			continue
		}
		if key := fold(string(r)); !bytes.Equal(key, fold(string(other))) || !bytes.Equal(key, fold(string(key))) {
			t.Errorf("%U has the key %+q, which has %+q; %U has %+q", r, key, fold(string(key)), other, fold(string(other)))
		}
	}
}

// The sum is that of the keys which Go 1.26 makes, with its Unicode 15.0.0. Sets that were
// stored depend on them, so it must be the same under every compiler.
func TestKeysDoNotDependOnTheCompiler(t *testing.T) {
	if testing.Short() {
		t.Skip("it goes through all of Unicode")
	}
	sum := sha256.New()
	for _, rules := range []Rules{{}, {Fold: true, Trim: true}} {
		m := Maker{Rules: rules}
		// No plane above the third has a character that changes or combines.
		for r := range rune(0x40000) {
			for _, text := range []string{string(r), "a" + string(r) + "\u0323\u0301", string(r) + string(r) + string(r+1)} {
				m.Reset(rules)
				sum.Write(m.normalize([]byte(text)))
			}
		}
	}
	if got := hex.EncodeToString(sum.Sum(nil)[:8]); got != "6bef96b5bc8c82d2" {
		t.Errorf("under Unicode %s, the sum is %s", norm.Version, got)
	}
}

func TestAnInvisibleMarkAtTheEndOfATrimmedKeyIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"\u202aA-100\u202c": true, "A-200\u200b": true, " \u200e a": true, "a \ufeff ": true, "a\u00ad": true, "a\x00": true, "\x1b[1ma": true,
		"a\u200d": true, "caf\u00e9\u200c": true, "A-1\ufe0f": true, "\u2066a\u2069": true, "\u200b": true, "a\x1a": true, "a\U000e0001": true, "a\u180b": true,
		"a\u200d\u200d": true, "a\u200b\ufe0f": true, "a\U000e0061\U000e0062": true, "a\U000e0100": true, "\U0001d173a": true, "\u845b\U000e0100": false,
		"a\u200bb": false, "\u2764\ufe0f": false, "\u0d05\u0d35\u0d28\u0d4d\u200d": false, "\u0645\u06cc\u200c": false, "\u06001": false,
		"\U0001f3f4\U000e0067\U000e0062\U000e007f": false, "\U0001f468\u200d\U0001f3a8": false,
	} {
		for _, rules := range []Rules{{Trim: true}, {Trim: true, Columns: 2}} {
			line := text
			if rules.Columns > 0 {
				line = "x," + text
			}
			if _, _, err := rules.Key([]byte(line)); (err != nil) != refused {
				t.Errorf("%s of %+q: got %v", rules.Descriptor(), line, err)
			}
		}
		if key, _, err := (Rules{}).Key([]byte(text)); err != nil || string(key) != text {
			t.Errorf("without trimming, %+q is %+q, %v", text, key, err)
		}
	}
}

func TestWhatIsNoKeyIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"text/1", "caf\xe9"}, {"text/1+fold+columns2", "a"}, {"text/1+fold+columns2", "a,b,c"},
		{"text/1+fold+columns2", `a,"b`}, {"text/1+fold+columns2", "a\nb,c"}, {"files/1+content", "photo.jpg"},
	} {
		if key, _, err := allRules[c[0]].Key([]byte(c[1])); err == nil {
			t.Errorf("%s of %q is %q", c[0], c[1], key)
		}
	}
}

func TestStoredKeys(t *testing.T) {
	for _, c := range []struct {
		rules, text string
		want        []string
	}{
		{"text/1+fold", "A\r\n", []string{"a\r\n", "a"}},
		{"text/1", "\n", []string{"\n"}},
		{"text/1+trim", "a\u200b", []string{"a\u200b"}},
		{"raw/1", "a\n", []string{"a\n"}},
		{"text/1+fold+columns2", "\"a\n\",b\n", []string{"\"a\n\",b"}},
	} {
		if got, err := allRules[c.rules].StoredKeys([]byte(c.text)); err != nil || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", c.want) {
			t.Errorf("%s of %q: got %q, %v", c.rules, c.text, got, err)
		}
	}
}

func TestRequests(t *testing.T) {
	const refused = ""
	for _, c := range []struct {
		request                         Request
		stored, own, replacing, adopted string
	}{
		{Request{}, "text/1", "text/1+trim", "text/1", "text/1"},
		{Request{}, "text/1+fold+trim", "text/1+trim", "text/1+fold+trim", "text/1+fold+trim"},
		{Request{}, "raw/1", "text/1+trim", "text/1", "raw/1"},
		{Request{Trim: Yes}, "text/1+fold", "text/1+trim", "text/1+fold+trim", refused},
		{Request{Trim: No}, "text/1+trim", "text/1", "text/1", refused},
		{Request{Fold: No}, "text/1+fold+trim", "text/1+trim", "text/1+trim", refused},
		{Request{Fold: Yes}, "text/1", "text/1+fold+trim", "text/1+fold", refused},
		{Request{Raw: true}, "text/1+fold", "raw/1", "raw/1", refused},
		{Request{Columns: 2}, "text/1+fold", "text/1+trim+columns2", "text/1+fold+columns2", refused},
		{Request{}, "files/1+content", "text/1+trim", "text/1+trim", refused},
		{Request{Files: true}, "files/1+both+fold", "files/1+content", "files/1+content", "files/1+both+fold"},
		{Request{Files: true, By: ByPath}, "files/1+both+fold", "files/1+path", "files/1+path+fold", refused},
		{Request{Files: true, By: ByPath}, "text/1+trim", "files/1+path", "files/1+path", refused},
	} {
		name := func(rules Rules, err error) string {
			if err != nil {
				return refused
			}
			return rules.Descriptor()
		}
		stored, _ := Parse(c.stored)
		got := [3]string{name(c.request.Rules()), name(c.request.Replacing(stored)), name(c.request.Adopt(c.stored))}
		if want := [3]string{c.own, c.replacing, c.adopted}; got != want {
			t.Errorf("%+v and %s: got %q, want %q", c.request, c.stored, got, want)
		}
	}
}

func TestFileKeys(t *testing.T) {
	const empty = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262" // BLAKE3's own test vector
	var hasher FileHasher
	for by, want := range map[By]string{ByContent: empty, ByPath: "d/\u00e9\r", ByBoth: empty + "  d/\u00e9\r"} {
		key, err := hasher.Key(Rules{Files: by}, "d/e\u0301\r", strings.NewReader(""))
		if listed, _, _ := (Rules{Files: by}).Key(key); err != nil || string(key) != want || string(listed) != want {
			t.Errorf("by %v: got %q and %q, %v", by, key, listed, err)
		}
	}
}

func TestALongTextHasTheKeyOfTheWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("the texts are long")
	}
	letters := []string{"A", "\u0301", "\u0323", "\u0345", "\u0344", "\u0390", "\uac01", "\u1100", "\u1161", "\u11a8", "\u0dd9", "\u0dcf", "\u0f73", "\u00df", "\xe2", "\u3160", "\uff9e"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text []byte
		for len(text) < 5*pieceSize {
			text = append(text, strings.Repeat(letters[random.IntN(len(letters))], 1+random.IntN(2)*random.IntN(40))...)
		}
		// Most of these runs have nowhere to cut.
		run := strings.Repeat(letters[int(seed)%len(letters)]+"\u0316", pieceSize/2)
		text = slices.Insert(text, random.IntN(len(text)), []byte(run)...)
		var m Maker
		if !bytes.Equal(m.inPieces(text, fold), fold(text)) || !bytes.Equal(m.inPieces(text, compose), norm.NFC.Bytes(text)) {
			t.Errorf("seed %d", seed)
		}
	}
}

// The parts are made and quoted where they end up, so no part may damage another or an earlier key.
func TestACompositeKeyIsItsPartsAsCSV(t *testing.T) {
	pieces := []string{"", "A", ",", `"`, "\n", " ", "e\u0301", "\U0001d160", strings.Repeat("\u00c9", pieceSize/2+1)}
	for _, folds := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 2))
		m := Maker{Rules: Rules{Trim: true, Fold: folds}}
		var got [][]byte
		var want []string
		for range 100 {
			var cells [][]byte
			var parts []string
			for range 2 + random.IntN(2) {
				cell := ""
				for range random.IntN(4) {
					cell += pieces[random.IntN(len(pieces))]
				}
				cells = append(cells, []byte(cell))
				part := norm.NFC.String(strings.TrimSpace(cell))
				if folds {
					part = strings.ToLower(part)
				}
				if strings.ContainsAny(part, ",\"\n") {
					part = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
				}
				parts = append(parts, part)
			}
			key, err := m.Cells(cells)
			if err != nil {
				t.Fatal(err)
			}
			if strings.Join(parts, "") == "" {
				parts = nil
			}
			got = append(got, key)
			want = append(want, strings.Join(parts, ","))
		}
		for i := range got {
			if string(got[i]) != want[i] {
				t.Fatalf("key %d is %.80q, want %.80q", i, got[i], want[i])
			}
		}
	}
}

func TestFoldingIsThatOfXText(t *testing.T) {
	assigned := rangetable.Assigned(unicodeVersion)
	rangetable.Visit(assigned, func(r rune) {
		if r >= 0x20000 || unicode.Is(unicode.Cherokee, r) {
			return
		}
		text := []byte(string(r) + "\xff")
		if got, want := fold(text), norm.NFC.Bytes(cases.Fold().Bytes(norm.NFD.Bytes(text))); !bytes.Equal(got, want) {
			t.Errorf("%U folds to %+q, want %+q", r, got, want)
		}
	})
}
