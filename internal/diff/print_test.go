package diff

import (
	"encoding/json"
	"testing"
)

func TestASpreadsheetRunsNoCell(t *testing.T) {
	for value, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "\"'\t=1\"", "-2+3": "'-2+3", "+e1": "'+e1", "-1e1+A1": "'-1e1+A1", "a;=1": `"a;=1"`,
		"-1.5e-3": "-1.5e-3", "+442079460000": "+442079460000", "-1,5": `"-1,5"`, "-": "-", "a=b": "a=b",
	} {
		if got := string(appendCSVCell(nil, []byte(value))); got != ","+want {
			t.Errorf("%q is written as %s", value, got)
		}
	}
}

func TestJSONKeepsEveryCharacter(t *testing.T) {
	var all []rune
	for r := range rune(0x3000) {
		all = append(all, r)
	}
	text := string(all) + "\ufffd😀"
	var got string
	if err := json.Unmarshal(appendJSONString(nil, []byte(text)), &got); err != nil || got != text {
		t.Errorf("got %q, %v", got, err)
	}
}
