package records

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

func TestANameDecidesTheFormat(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options
		code    failure.Code
	}{
		{"a.txt", Options{}, ""},
		{"csv", Options{}, ""},
		{"a.csv/b", Options{}, ""},
		{"a.csv", Options{}, failure.NeedsKey},
		{"A.TSV.XZ", Options{Raw: true}, failure.NeedsKey},
		{"a.csv.gz", Options{Lines: true}, ""},
		{"a.csv", Options{Key: "a"}, ""},
		{"a.jsonl", Options{}, failure.NeedsKey},
		{"a.ndjson", Options{Key: "a"}, ""},
		{"a.parquet", Options{}, failure.NeedsKey},
		{"a.XLSX", Options{}, failure.NeedsKey},
		{"a.jsonl.zst", Options{Lines: true}, ""},
		{"a.tar.bz2", Options{Lines: true}, failure.NotText},
		{"a.tgz", Options{Raw: true}, failure.NotText},
	} {
		_, err := formatOf(c.options, c.name)
		if (err == nil) != (c.code == "") || err != nil && (refusal{code: c.code}).mismatch(err) != "" {
			t.Errorf("%s with %+v: got %v, want %q", c.name, c.options, err, c.code)
		}
	}
	format, _ := formatOf(Options{Key: "1", NoHeader: true}, "a.tsv")
	if got, err := readAs(format, strings.NewReader("a,b\tc\n")); err != nil || got.keys[0] != "a,b" {
		t.Errorf("a TSV has the keys %q, %v", got.keys, err)
	}
}

func TestRefusedOptions(t *testing.T) {
	for options, says := range map[Options]string{
		{Trim: true, NoTrim: true}:               "--trim cannot go with --no-trim",
		{Raw: true, IgnoreCase: true}:            "--raw compares exact bytes",
		{Key: "a", Lines: true}:                  "--lines cannot go with --key",
		{Key: "1", Header: true, NoHeader: true}: "--header cannot go with --no-header",
		{Key: "a", NoHeader: true}:               "only numbers",
		{Key: "a,"}:                              "not a list of columns",
		{Key: "a", Quote: "single"}:              "double, none",
		{Key: "a", Delimiter: "ab"}:              "one ASCII character",
		{Key: "a", Skip: -1}:                     "--skip",
		{Ragged: true}:                           "need --key",
		{By: "content", IgnoreCase: true}:        "are for --by path or both",
	} {
		refusal{options, "", failure.BadOption, 0, says}.check(t)
	}
}

func TestSides(t *testing.T) {
	for _, c := range []struct {
		shared, their Options
		theirName     string
		mine, theirs  Options
	}{
		{Options{Key: "1", Header: true, Skip: 1, Encoding: "gbk"}, Options{}, "t.csv", Options{Key: "1", Header: true, Skip: 1, Encoding: "gbk"}, Options{Key: "1", Header: true}},
		{Options{Key: "1", Header: true}, Options{}, "list", Options{Key: "1", Header: true}, Options{Key: "1"}},
		{Options{Key: "1", NoHeader: true}, Options{Key: "a"}, "t.csv", Options{Key: "1", NoHeader: true}, Options{Key: "a"}},
		{Options{Key: "a", Ragged: true}, Options{Lines: true}, "t.csv", Options{Key: "a", Ragged: true}, Options{Lines: true}},
		{Options{Lines: true, Quote: "none"}, Options{Key: "a"}, "t.csv", Options{Lines: true}, Options{Key: "a", Quote: "none"}},
		{Options{Key: "a", Quote: "none"}, Options{Quote: "double"}, "t.csv", Options{Key: "a", Quote: "none"}, Options{Key: "a", Quote: "double"}},
	} {
		if mine, theirs := Sides(c.shared, c.their, "m.csv", c.theirName); mine != c.mine || theirs != c.theirs {
			t.Errorf("%+v and %+v: got %+v and %+v", c.shared, c.their, mine, theirs)
		}
	}
}

func TestColumnsFollowAStoredSetsOrder(t *testing.T) {
	const table = "First,Last,Town\nAnn,Lee,Elm\n"
	for key, want := range map[string]string{
		"first,LAST": "Lee,Ann", "last,first": "Lee,Ann", "1,2": "Ann,Lee", "last,town": "Lee,Elm", "town,last": "", "first,2": "",
	} {
		format, _ := Options{Key: key, Header: true}.Format(Input{})
		format, err := format.WithRulesOf("text/1+trim+columns2", []string{"Last", "First"})
		if want == "" {
			if problem := (refusal{code: failure.KeyRules, says: `"Last", "First"`}).mismatch(err); problem != "" {
				t.Errorf("%s: %s", key, problem)
			}
		} else if got, _ := readAs(format, strings.NewReader(table)); err != nil || !slices.Equal(got.keys, []string{want}) {
			t.Errorf("%s: got %q, %v", key, got.keys, err)
		}
	}
}

func TestTheManualHasEveryOption(t *testing.T) {
	manual, err := os.ReadFile("../../docs/inputs.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, option := range AllOptions {
		if !strings.Contains(string(manual), "`--"+option.Name) || option.Their != "" && !strings.Contains(string(manual), "`--their-"+option.Name) {
			t.Errorf("docs/inputs.md lacks a flag for %s", option.Name)
		}
	}
}

func TestARefusalNamesWhoseRulesTheyAre(t *testing.T) {
	format, err := Options{IgnoreCase: true}.Format(Input{})
	if err != nil {
		t.Fatal(err)
	}
	for owner, asked := range map[string]Format{"the set": format, "the host": format.ForGuest(), "the other side": format.ForChannel()} {
		_, err := asked.WithRulesOf("text/1+trim", nil)
		if err == nil || !strings.HasPrefix(err.Error(), owner+" tells upper case from lower") {
			t.Errorf("%s: got %v", owner, err)
		}
	}
}
