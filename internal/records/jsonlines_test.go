package records

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

func readNamed(o Options, name, text string) (reading, error) {
	format, err := formatOf(o, name)
	if err != nil {
		return reading{}, err
	}
	return readAs(format, strings.NewReader(text))
}

func TestKeysOfJSONLines(t *testing.T) {
	cases := []struct {
		key, text string
		want      []string
	}{
		{"id", `{"id":12345678901234567890123}` + "\n" + `{"id":1.50}` + "\n" + `{"id":true}`, []string{"12345678901234567890123", "1.50", "true"}},
		{"id", `{"id":null,"a":0}` + "\n{}\n" + `{"id":null,"a":{"b":""}}` + "\n" + `{"id":" ","a":[]}` + "\n" + `{"id":"x","bad":"\ud800"}`, []string{noKey, noKey, "x"}},
		{"id", `{"\u0069d":"\u00e9\"\ud83d\ude00"}` + "\n" + `{"id":"a\r\nb"}`, []string{"é\"😀", "a\nb"}},
		{"user.email", `{"a":[{"user":{"email":"no"}}],"user":{"x":{},"email":"a"}}` + "\n" + `{"user.email":"b"}` + "\n" + `{"user":1}`, []string{"a", "b", noKey}},
		{"b,a", `{"a":"x,y","b":1}` + "\n" + `{"a":2}`, []string{`1,"x,y"`, ",2"}},
		{"E-Mail", `{"e-mail":"a"}`, []string{"a"}},
		{"id", `{"ID":1,"id":2}` + "\n" + `{"ID":3}`, []string{"2", noKey}},
		{"id", "\ufeff{\"id\":1}\r\n\r\n  { \"id\" : 2 }\t\r\ufeff{\"id\":3}\n", []string{"1", "2", "3"}},
	}
	for _, c := range cases {
		for _, name := range []string{"a.jsonl", ""} {
			got, err := readNamed(Options{Key: c.key}, name, c.text)
			if err != nil || !slices.Equal(got.keys, c.want) {
				t.Errorf("%q of %q named %q: got %q, %v", c.key, c.text, name, got.keys, err)
			}
		}
	}
}

func TestJSONLinesArePrintedAsWritten(t *testing.T) {
	got, err := readNamed(Options{Key: "2024"}, "a.ndjson", "\ufeff{\"2024\": 1}\r\n\n{\"b\":2}")
	want := []string{"{\"2024\": 1}\r\n", "{\"b\":2}\n"}
	if err != nil || !slices.Equal(got.records, want) || got.header.Text != nil {
		t.Errorf("got %q under %q, %v", got.records, got.header.Text, err)
	}
}

func TestAFieldMayFirstComeLate(t *testing.T) {
	early := strings.Repeat(`{"other":"`+strings.Repeat("x", 1000)+"\"}\n", 2*headSize/1000)
	got, err := readNamed(Options{Key: "id"}, "a.jsonl", early+`{"id":7}`)
	if err != nil || got.keys[len(got.keys)-1] != "7" {
		t.Errorf("got %d keys, %v", len(got.keys), err)
	}
	got, err = readNamed(Options{Key: "id"}, "a.jsonl", "\n")
	if err != nil || len(got.keys) > 0 {
		t.Errorf("an empty file: got %q, %v", got.keys, err)
	}
}

func TestRefusalsOfJSONLines(t *testing.T) {
	id := Options{Key: "id"}
	const first = `{"id":1}` + "\n"
	for _, r := range []refusal{
		{id, first + `{"id":2,"a":"cut`, failure.Damaged, 2, "does not end"},
		{id, strings.Repeat(first, 200_000) + `{"id":2,}`, failure.Damaged, 200_001, "not JSON from byte"},
		{id, first + `{"id":2}{"id":3}`, failure.Damaged, 2, "more after"},
		{id, "{\n  \"id\": 1\n}\n", failure.Damaged, 1, "jq -c"},
		{id, `[{"id":1}]`, failure.Damaged, 1, "not a JSON object"},
		{id, first + `{"id":[1]}`, failure.CellType, 2, `"id" holds a list`},
		{id, `{"id":{"a":1}}`, failure.CellType, 1, `"id" holds an object`},
		{id, first + `{"id":"\ud800"}`, failure.Encoding, 2, `"id"`},
		{id, first + "{\"id\":\"\xe9\"}", failure.Encoding, 2, "UTF-8"},
		{id, `{"id":"a\u0000"}`, failure.NotText, 1, "NUL"},
		{id, `{"id":1,"id":2}`, failure.Column, 1, "two fields"},
		{Options{Key: "a.b"}, `{"a":{"b":1},"a.b":2}`, failure.Column, 1, "two fields"},
		{id, `{"user":{"id":1},"n":2}`, failure.Column, 0, `the columns are "user.id", "n"`},
		{id, `{"ID":1,"Id":2}`, failure.Column, 0, "could be"},
		{id, strings.Repeat(`{"":`, 5000), failure.LongRecord, 1, "path"},
		{Options{Key: "id", Skip: 1}, first, failure.BadOption, 0, "--skip"},
		{Options{Key: "id", Sheet: "a"}, first, failure.BadOption, 0, "--sheet"},
	} {
		_, err := readNamed(r.options, "a.jsonl", r.text)
		problem := r.mismatch(err)
		if problem != "" {
			t.Errorf("%.60q: %s", r.text, problem)
		}
	}
}

func TestATitleInJSONLeavesATableOne(t *testing.T) {
	got, err := read(Options{Key: "id"}, "{\"id\":\"export\"}\nid,a\n1,x\n")
	if err != nil || !slices.Equal(got.keys, []string{"1"}) {
		t.Errorf("got %q, %v", got.keys, err)
	}
}

func TestPreviewOfJSONLinesHasAllTheirCells(t *testing.T) {
	text := `{"id":1,"user":{"name":"A\"n"}}` + "\n" + `{"tags":[1, "a"],"id":null,"user":null}` + "\n" + `{"id":3}`
	preview, err := Options{}.Preview("a.jsonl", strings.NewReader(text), 3)
	want := [][]string{{"id", "user.name", "tags"}, {"1", `A"n`, ""}, {"", "", `[1,"a"]`}}
	if err != nil || !reflect.DeepEqual(preview.Rows, want) {
		t.Errorf("got %q, %v", preview.Rows, err)
	}
}

func TestASheetIsForTheSidesThatAreWorkbooks(t *testing.T) {
	cases := []struct{ myName, theirName, their, wantMine, wantTheirs string }{
		{"a.xlsx", "b.xlsx", "", "s", "s"},
		{"a.xlsx", "b.xlsx", "t", "s", "t"},
		{"a.xlsx", "b.csv", "", "s", ""},
		{"a.csv", "b.xlsx", "", "", "s"},
		{"standard input", "b.xlsx", "t", "s", "t"},
	}
	for _, c := range cases {
		mine, theirs := Sides(Options{Key: "id", Sheet: "s"}, Options{Sheet: c.their}, c.myName, c.theirName)
		if mine.Sheet != c.wantMine || theirs.Sheet != c.wantTheirs {
			t.Errorf("%+v: got %q and %q", c, mine.Sheet, theirs.Sheet)
		}
	}
}
