package keys

import (
	"bytes"
	"testing"
	"unicode"
)

var allRules = map[string]Rules{
	"raw/1":            {Raw: true},
	"text/1":           {},
	"text/1+fold":      {Fold: true},
	"text/1+trim":      {Trim: true},
	"text/1+fold+trim": {Fold: true, Trim: true},
}

func TestDescriptors(t *testing.T) {
	for descriptor, rules := range allRules {
		if parsed, err := Parse(descriptor); err != nil || parsed != rules || rules.Descriptor() != descriptor {
			t.Errorf("%s parses to %+v, %v; %+v is %s", descriptor, parsed, err, rules, rules.Descriptor())
		}
	}
	for _, descriptor := range []string{"", "text/2", "raw/1+fold", "text/1+trim+fold", "text/1+stem"} {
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
	} {
		text := []byte(c.text)
		if key, ok := allRules[c.rules].Key(text); string(key) != c.key || ok == c.none || string(text) != c.text {
			t.Errorf("%s of %+q = %+q, %v, leaving %+q; want %+q", c.rules, c.text, key, ok, text, c.key)
		}
	}
}

func TestEveryCaseOfALetterHasOneKey(t *testing.T) {
	fold := func(text string) []byte {
		key, _ := Rules{Fold: true}.Key([]byte(text))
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
