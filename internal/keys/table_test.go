package keys

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func scanTable(flags Flags, text string) (records, keys, warnings []string, err error) {
	format, err := flags.Format(false)
	if err != nil {
		return nil, nil, nil, err
	}
	return scan(format, strings.NewReader(text))
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,E-mail Address,note\n01001,a@x,\"one, \"\"two\"\"\nthree\"\n1001,,5\" disk\n7,b@x,\n"
	saved := map[string]string{
		"clean":             clean,
		"no last end":       strings.TrimSuffix(clean, "\n"),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":   bom + clean,
		"blank rows":        "\n,,\n" + strings.ReplaceAll(clean, "\n7", "\n\n,,\n \n\"\",\"\"\n7") + ",,\n",
		"ragged":            strings.ReplaceAll(strings.ReplaceAll(clean, "b@x,", "b@x"), ",,5\" disk", ",,,,x"),
		"title":             "Export\n\"Of May,,\n\n" + clean,
		"padded title":      "Export,,\n,,\n" + clean,
		"title as a name":   "E-mail address\n" + clean,
		"all quoted":        strings.NewReplacer("id,E-mail Address", `"id", "E-mail Address"`, "01001,a@x", `"01001","a@x" `).Replace(clean),
		"typed with spaces": strings.ReplaceAll(strings.ReplaceAll(clean, ",", ", "), ",  ", ", "),
		"other spelling":    strings.Replace(clean, "E-mail Address", " e-MAIL\u00a0 address", 1),
	}
	for _, separator := range []string{";", "\t", "|"} {
		saved[separator] = strings.NewReplacer(", ", ", ", ",", separator).Replace(clean)
	}
	saved["sep="] = "sep=:\n" + strings.ReplaceAll(saved[";"], ";", ":")
	for name, text := range saved {
		for key, want := range map[string][]string{
			"e-mailaddress":     {"a@x", "NULL", "b@x"},
			"2":                 {"a@x", "NULL", "b@x"},
			"ID":                {"01001", "1001", "7"},
			"E-mail Address, 1": {"a@x,01001", "NULL", "b@x,7"},
		} {
			records, keys, warnings, err := scanTable(Flags{Key: key}, text)
			if err != nil || warnings != nil && (key != "2" || !strings.Contains(name, "title")) || !slices.Equal(keys, want) || !strings.Contains(records[0], "note") || !strings.Contains(text, strings.TrimSpace(records[1])) {
				t.Errorf("%q by %s: records %q, keys %q, %v, %v", name, key, records, keys, warnings, err)
			}
		}
		if _, keys, _, _ := scanTable(Flags{Key: "note"}, text); len(keys) == 0 || !strings.HasSuffix(keys[0], "\"two\"\nthree") {
			t.Errorf("%q: the notes are %q", name, keys)
		}
	}
}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		flags Flags
		text  string
		want  []string
	}{
		{Flags{Key: "a,b"}, "a,b\n1,11\n11,1\n\"1,1\",1\n1,\"1,1\"\n", []string{"1,11", "11,1", `"1,1",1`, `1,"1,1"`}},
		{Flags{Key: "name"}, "name\nDoe, J.\n\"Roe; R.\"\n\"Big\" Al\n", []string{"Doe, J.", "Roe; R.", `"Big" Al`}},
		{Flags{Key: "1"}, "name\na\nb\nc\nd\ne, f\n", []string{"a", "b", "c", "d", "e, f"}},
		{Flags{Key: "2", NoHeader: true}, "1;2\n3;4,5\n", []string{"2", "4,5"}},
		{Flags{Key: "2", NoHeader: true}, "", nil},
		{Flags{Key: "1", NoHeader: true, Delimiter: ";"}, "1,5;2\n", []string{"1,5"}},
		{Flags{Key: "b", Delimiter: "tab"}, "a\tb", nil},
		{Flags{Key: "1"}, "id;price;note\n1;1,50;\n2;2,50;x\n3;3,50;\n4;4,50;x\n", []string{"1", "2", "3", "4"}},
		{Flags{Key: "1"}, "id,email,,,\n1,a,q,r,s\n2,b,q,r,s\n", []string{"1", "2"}},
		{Flags{Key: "3"}, "Exported,May\nid,email,x\n1,a,q\n2,b,r\n", []string{"q", "r"}},
		{Flags{Key: "email"}, "Report,May\nSorted by,Email\n\nemail,name,city\na,A,X\n", []string{"a"}},
		{Flags{Key: "email"}, "Customers, Email\nname;email\nA;a\n", []string{"a"}},
		{Flags{Key: "email"}, "email\na\nfoo,email\nb\n", []string{"a", "foo,email", "b"}},
		{Flags{Key: "email"}, "email\na;;\nb;;\n", []string{"a", "b"}},
		{Flags{Key: "email"}, "name,id, email\nA,1, a\n", []string{"a"}},
		{Flags{Key: "id"}, "id,n\r1,a\r2,b\r\n", []string{"1", "2"}},
		{Flags{Key: "id"}, "id,\"n\rx\"\n1,a\n" + bom + "2,b\n", []string{"1", "2"}},
		{Flags{Key: "n"}, "id,n\n\",\",\n1,a\n", []string{"NULL", "a"}},
		{Flags{Key: "2024"}, "id,2024\n1,x\n", []string{"x"}},
		{Flags{Key: `"a,b"`}, "\"a,b\",c\n1,2\n", []string{"1"}},
		{Flags{Key: "ID"}, "id,ID\n1,2\n", []string{"2"}},
		{Flags{Key: "a", IgnoreCase: true, Trim: true}, "a,b\n X ,1\n ,2\n", []string{"x", "NULL"}},
		{Flags{Key: "a", Raw: true}, "a,b\r\n\"e\u0301\r\n\",1\r\n", []string{"e\u0301\r\n"}},
		{Flags{Key: "b", Zero: true}, "a,b\x001,x\ny\x00", []string{"x\ny"}},
	} {
		if _, keys, _, err := scanTable(c.flags, c.text); err != nil || !slices.Equal(keys, c.want) {
			t.Errorf("%+v of %q: got %q, %v", c.flags, c.text, keys, err)
		}
	}
}

func TestADoubtfulHeaderGetsAWarning(t *testing.T) {
	for _, c := range [][3]string{
		{"1", "name\nDoe, J\nRoe, R\n", "line 2 is taken for the header"},
		{"email", "Sorted by,Email\nemail,name,city\na,A,X\n", "though line 1"},
	} {
		if _, _, warnings, _ := scanTable(Flags{Key: c[0]}, c[1]); len(warnings) != 1 || !strings.Contains(warnings[0], c[2]) {
			t.Errorf("%q: got %q", c, warnings)
		}
	}
}

func TestTableErrors(t *testing.T) {
	rows := strings.Repeat("1,\"x\ny\"\n", 200_000)
	for _, c := range []struct {
		flags      Flags
		text, want string
	}{
		{Flags{Key: "mail"}, "Title\nid;email\n1;a\n2;b\n", `no column "mail"; the columns are "id", "email"`},
		{Flags{Key: "3"}, "id,email\n", `no column "3"`},
		{Flags{Key: "3", NoHeader: true}, "1,3\n", "its rows have 2"},
		{Flags{Key: "id"}, "id,id\n", "columns 1 and 2 are both"},
		{Flags{Key: "id"}, "", "no header"},
		{Flags{Key: "id"}, "id,\"n\n1,a\n2,b\n", "line 1 has a quote"},
		{Flags{Key: "1", NoHeader: true}, "1," + strings.Repeat("x", HeadSize) + "\n", "--delimiter"},
		{Flags{Key: "1"}, "a,b;c\n1,2;3\n", "--delimiter"},
		{Flags{Key: "größe"}, "id,gr\xf6\xdfe\n", "--encoding"},
		{Flags{Key: "a"}, "a,b\n" + rows + "2,\"open\n3,z\n", "line 400002 has a quote that is not closed"},
		{Flags{Key: "a"}, "Title\na,b\n2,\"open\n" + rows, "line 3 has a quote"},
		{Flags{Key: "a"}, "a,b\n\"x\ny\",\"open\n", "line 3 has a quote"},
		{Flags{Key: "b"}, "a,b\n\"say \\\"x\\\", y\",1\n", "line 2 has a quote"},
		{Flags{Key: "a"}, "PK\x03\x04\x14\x00", "save the sheet as CSV"},
		{Flags{}, "\xd0\xcf\x11\xe0\xa1", "Excel"},
		{Flags{}, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"},
		{Flags{Key: "a"}, "a\x00\n\x00", "--encoding utf-16le"},
		{Flags{By: "content"}, strings.Repeat("0", 64) + "\nphoto.jpg\n", `line 2: "photo.jpg" is not the key of a file`},
	} {
		if _, _, _, err := scanTable(c.flags, c.text); !errors.As(err, new(BadInput)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v of %.40q: got %v, want %q", c.flags, c.text, err, c.want)
		}
	}
	format, _ := Flags{Key: "a"}.Format(false)
	endlessCell := io.MultiReader(strings.NewReader("a\n1\n\""+strings.Repeat("x\n", 4096)), endless{})
	if _, _, _, err := scan(format, endlessCell); !errors.Is(err, ErrLongLine) || !strings.HasPrefix(err.Error(), "line 3 has a quote") {
		t.Errorf("got %v", err)
	}
}

func TestTablesAgainstEncodingCSV(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t"[seed%3]), seed%2 == 0
		var want []string
		for i := range 1 + random.IntN(1<<random.IntN(15)) {
			row := []string{"a", "b", fmt.Sprint(i)}
			for c := range 2 * min(i, 1) {
				row[c] = ""
				for range random.IntN(6) {
					row[c] += []string{"x", "é", ",", ";", "\t", "\"", "\n", " ", strings.Repeat("y", 100)}[random.IntN(9)]
				}
			}
			if _ = w.Write(row); i > 0 {
				want = append(want, map[bool]string{true: "NULL"}[row[1] == ""]+row[1])
			}
		}
		w.Flush()
		records, keys, _, err := scanTable(Flags{Key: "b"}, text.String())
		if err != nil || !slices.Equal(keys, want) || strings.Join(records, "") != text.String() {
			t.Fatalf("seed %d: got %d keys, want %d; %v", seed, len(keys), len(want), err)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("b,1", "sep=;\ra;b\r\"x\"\"\" ;\"\r")
	f.Add("1", "\ufeffTitle\n\"a\" b,c\n\n1,\"2\n")
	f.Fuzz(func(t *testing.T, key, text string) {
		records, _, _, _ := scanTable(Flags{Key: key}, text)
		for _, record := range records {
			if !strings.Contains(text, record[:len(record)-1]) {
				t.Errorf("the record %q was never written", record)
			}
		}
	})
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
