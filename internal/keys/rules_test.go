package keys

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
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
		{rules: "text/1", text: "caf\xe9", key: "caf\xe9"},
		{rules: "text/1", text: "", none: true},
		{rules: "text/1+trim", text: "\t\u00a0a b\u3000 ", key: "a b"},
		{rules: "text/1+trim", text: " \t", none: true},
		{rules: "text/1+fold", text: "@AZ[`az{", key: "@az[`az{"},
		{rules: "text/1+fold", text: "Stra\u00dfe", key: "strasse"},
		{rules: "text/1+fold", text: "ΟΔΟΣ οδος", key: "οδοσ οδοσ"},
		{rules: "text/1+fold", text: "E\u0301\u212a", key: "\u00e9k"},
		{rules: "text/1+fold", text: "CAF\xc9", key: "caf\xc9"},
		{rules: "text/1+fold", text: "\uab70\u13f8", key: "\u13a0\u13f0"},
		{rules: "raw/1", text: " Cafe\u0301\r", key: " Cafe\u0301\r"},
		{rules: "raw/1", text: "", key: ""},
		{rules: "text/1+fold+columns2", text: `"A","B,""C"`, key: `a,"b,""c"`},
		{rules: "text/1+fold+columns2", text: "a,", none: true},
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
	for r := range rune(unicode.MaxRune) {
		other := unicode.SimpleFold(r)
		if other == r {
			continue
		}
		if key := fold(string(r)); !bytes.Equal(key, fold(string(other))) || !bytes.Equal(key, fold(string(key))) {
			t.Errorf("%U has the key %+q, which has %+q; %U has %+q", r, key, fold(string(key)), other, fold(string(other)))
		}
	}
}
