package records

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const header = "id,E-mail Address,note\n"
	const clean = header + "01001,a@x,\"one, \"\"two\"\"\nthree\"\n1001,,5\" disk\n7,b@x,\n"
	saved := map[string]string{
		"clean":             clean,
		"no last end":       strings.TrimSuffix(clean, "\n"),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"mixed ends":        strings.NewReplacer("note\n", "note\r\n", "disk\n", "disk\r").Replace(clean),
		"byte-order mark":   keys.ByteOrderMark + clean,
		"blank rows":        "\n,,\n" + strings.ReplaceAll(clean, "\n7", "\n\n,,\n \n\"\",\"\"\n7") + ",,\n",
		"short row":         strings.ReplaceAll(clean, "b@x,", "b@x"),
		"blank cells after": strings.ReplaceAll(clean, "disk", `disk,, ,""`),
		"padded keys":       strings.NewReplacer("a@x", " a@x\u00a0", "7,", "7 ,").Replace(clean),
		"joined by cat":     strings.Replace(clean, "\n7", "\n"+keys.ByteOrderMark+strings.ToUpper(header)+"7", 1),
		"title":             "Export\n\"Of May,,\n\n" + clean,
		"padded title":      "Export,,\n,,\n" + clean,
		"title as a name":   "E-mail address\n" + clean,
		"title of details":  "Made,by,me\nOn,the,first\n\n" + clean,
		"all quoted":        strings.NewReplacer("id,E-mail Address", `"id", "E-mail Address"`, "01001,a@x", `"01001","a@x" `).Replace(clean),
		"typed with spaces": strings.ReplaceAll(strings.ReplaceAll(clean, ",", ", "), ",  ", ", "),
		"other spelling":    strings.Replace(clean, "E-mail Address", " e-MAIL\u00a0 address", 1),
	}
	for _, separator := range []string{";", "\t", "|"} {
		saved[separator] = strings.NewReplacer(", ", ", ", ",", separator).Replace(clean)
	}
	saved["sep="] = "sep=:\n" + strings.ReplaceAll(saved[";"], ";", ":")
	for name, text := range saved {
		for options, want := range map[Options][]string{
			{Key: "e-mailaddress"}:     {"a@x", noKey, "b@x"},
			{Key: "2", Header: true}:   {"a@x", noKey, "b@x"},
			{Key: "ID"}:                {"01001", "1001", "7"},
			{Key: "E-mail Address, 1"}: {"a@x,01001", ",1001", "b@x,7"},
		} {
			if options.Header && strings.Contains(name, "title") {
				options.Skip = strings.Count(strings.TrimSuffix(text, clean), "\n")
			}
			got, err := read(options, text)
			if err != nil || !slices.Equal(got.keys, want) || !bytes.Contains(got.header.Text, []byte("note")) ||
				!strings.Contains(text, strings.TrimSpace(got.records[0])) || !strings.HasSuffix(got.records[2], "\n") {
				t.Errorf("%q by %s: records %q, keys %q, %v", name, options.Key, got.records, got.keys, err)
			}
		}
		if got, _ := read(Options{Key: "note"}, text); len(got.keys) == 0 || !strings.HasSuffix(got.keys[0], "\"two\"\nthree") {
			t.Errorf("%q: the notes are %q", name, got.keys)
		}
	}
}

const strayQuotes = "sku\titem\nA1\t\"Open box\nA2\tcable\nA3\tscreen 12\"\nA4\tplug\n"

func TestTables(t *testing.T) {
	for _, c := range []struct {
		options Options
		text    string
		want    []string
	}{
		// Keys.
		{Options{Key: "a,b"}, "a,b\n1,11\n11,1\n\"1,1\",1\n1,\"1,1\"\n", []string{"1,11", "11,1", `"1,1",1`, `1,"1,1"`}},
		{Options{Key: "a,b"}, "a,b,c\n1,,x\n,1,x\n, ,x\n1\n", []string{"1,", ",1", noKey, "1,"}},
		{Options{Key: "n"}, "id,n\n\",\",\n1,a\n", []string{noKey, "a"}},
		{Options{Key: "a", IgnoreCase: true}, "a,b\n X ,1\n ,2\n", []string{"x", noKey}},
		{Options{Key: "a", NoTrim: true}, "a,b\n X ,1\n ,2\n ,\n", []string{" X ", " "}},
		{Options{Key: "b", NoTrim: true}, "a, b\n1, x\n", []string{"x"}},
		{Options{Key: "a", Raw: true}, "a,b\r\n\"e\u0301\r\n\",\xff\r\n", []string{"e\u0301\r\n"}},
		{Options{Key: "b", Zero: true}, "a,b\x001,x\ny\x00", []string{"x\ny"}},
		{Options{Key: "a"}, "a,b\n1,x\x00\n", []string{"1"}},

		// Columns.
		{Options{Key: "2024"}, "id,2024\n1,x\n", []string{"x"}},
		{Options{Key: "03"}, "school,01,02,03\nElm,a,b,c\n", []string{"c"}},
		{Options{Key: `"2"`}, "school,1,2,3\nElm,a,b,c\n", []string{"b"}},
		{Options{Key: "#2", Header: true}, "school,1,2,3\nElm,a,b,c\n", []string{"a"}},
		{Options{Key: "2", Header: true}, "1,2\na,b\n1,2\n", []string{"b", "2"}},
		{Options{Key: `"a,b"`}, "\"a,b\",c\n1,2\n", []string{"1"}},
		{Options{Key: "ID"}, "id,ID\n1,2\n", []string{"2"}},

		// Separators.
		{Options{Key: "name"}, "name\nDoe, J.\n\"Roe; R.\"\n\"Big\" Al\n", []string{"Doe, J.", "Roe; R.", `"Big" Al`}},
		{Options{Key: "1", Header: true}, "name\na\nb\nc|d\ne, f\n", []string{"a", "b", "c|d", "e, f"}},
		{Options{Key: "email"}, "email\na;;\nb;;\n", []string{"a", "b"}},
		{Options{Key: "price", Delimiter: ";"}, "price\n1,50\n", []string{"1,50"}},
		{Options{Key: "2", NoHeader: true}, "1;2\n3;4,5\n", []string{"2", "4,5"}},
		{Options{Key: "2", NoHeader: true}, "", nil},
		{Options{Key: "1", NoHeader: true, Delimiter: ";"}, "1,5;2\n", []string{"1,5"}},
		{Options{Key: "b", Delimiter: "tab"}, "a\tb", nil},
		{Options{Key: "1", Header: true}, "id;price;note\n1;1,50;\n2;2,50;x\n3;3,50;\n", []string{"1", "2", "3"}},

		// Headers and widths.
		{Options{Key: "1", Header: true}, "id,email,,,\n1,a,q,r,s\n2,b,q,r,s\n", []string{"1", "2"}},
		{Options{Key: "email", Ragged: true}, "email,name\na,Lee, Ann\n", []string{"a"}},
		{Options{Key: "email"}, "Report,May\nSorted by,Email\n\nemail,name,city\na,A,X\n", []string{"a"}},
		{Options{Key: "email"}, "Customers, Email\nname;email\nA;a\n", []string{"a"}},
		{Options{Key: "email"}, "Exported,May\nid,email\n1,a\n", []string{"a"}},
		{Options{Key: "email", Skip: 2}, "By,me\nOn,Monday\nid,email\n1,a\n", []string{"a"}},
		{Options{Key: "email"}, "kind,email,phone,first,second\nemail,a,1,email,phone\n", []string{"a"}},
		{Options{Key: "email"}, "kind,email\nemail,a\nphone,b\n", []string{"a", "b"}},
		{Options{Key: "id"}, "id,\"n\rx\"\n1,a\n" + keys.ByteOrderMark + "\"2\",b\n", []string{"1", "2"}},

		{Options{Key: "email"}, "email,channel\n\na,email\n\nb,sms\n", []string{"a", "b"}},
		{Options{Key: "email", Header: true}, "email,channel,\na,email,vip\n", []string{"a"}},
		{Options{Key: "email"}, "Email,,\nid,email,x\n1,a,b\n", []string{"a"}},
		{Options{Key: "email"}, "List;May;;;\nid;email;a;b;c\n1;a;;;\n", []string{"a"}},
		{Options{Key: "email"}, "id,email\n1, a,\n2, b,\n", []string{"a", "b"}},
		{Options{Key: "a"}, "a,b\r1\r2,x\r", []string{"1", "2"}},

		// Quotes.
		{Options{Key: "sku", Quote: "none"}, strayQuotes, []string{"A1", "A2", "A3", "A4"}},
		{Options{Key: "sku", Quote: "double"}, strayQuotes, []string{"A1", "A4"}},
		{Options{Key: "id"}, "id,address\n1,\"12 Elm St\nSpringfield, IL\"\n", []string{"1"}},
		{Options{Key: "id"}, "id,letter\n1,\"Dear Ann,\n\nThanks,\nBob\"\n", []string{"1"}},
		{Options{Key: "id"}, "id,json\n1,\"{\n\"\"a\"\":1,\n\"\"b\"\":2,\n\"\"c\"\":3}\"\n", []string{"1"}},
		{Options{Key: "id"}, "note,id\n\"two\nlines\",1\n", []string{"1"}},
		{Options{Key: "id"}, "id,name,city\n1,\"Lee, Ann\"\n", []string{"1"}},
		{Options{Key: "id"}, "path,id\n\"C:\\dir\\\",1\n", []string{"1"}},
	} {
		if got, err := read(c.options, c.text); err != nil || !slices.Equal(got.keys, c.want) {
			t.Errorf("%+v of %q: got %q, %v", c.options, c.text, got.keys, err)
		}
	}
}

func TestRefusedTables(t *testing.T) {
	rows := strings.Repeat("1,\"x\ny\"\n", 200_000)
	email := Options{Key: "email"}
	swallowing := func(row string) string { return "a,b,c\n1,\"Open,y\n" + strings.Repeat(row, 20) + "1,12\",y\n" }
	for _, r := range []refusal{
		{email, "name,email\nLee, Ann,a\n", failure.WideRow, 2, "3 cells and the header 2, so its key may be in another column; put quotes"},
		{email, "name,email,\nBob,b,\nLee, Ann,a,\n", failure.WideRow, 3, "--ragged"},
		{email, "email,a,b,c\n1,2,3,4,,5,\n", failure.WideRow, 2, ""},
		{email, "\"email\"\t\"site\"\n\"1\"\t\"a\"\t\"north\"\n", failure.WideRow, 2, ""},
		{email, "id,note,email\n1,\"27\\\", black\",a\n", failure.WideRow, 2, ""},
		{email, "email\na\nb,Bob\nc\n", failure.WideRow, 3, "--delimiter"},
		{email, "email\na\tAnn\nb\tBob\n", failure.WideRow, 2, ""},
		{Options{Key: "a"}, "a,b\n" + rows + "1,2,3\n", failure.WideRow, 400_002, ""},
		{Options{Key: "2", NoHeader: true}, "Lee, Ann,a\nBob,b\nCy,c\n", failure.WideRow, 1, "most have 2"},
		{Options{Key: "1", Header: true}, "Export\n\nid, email\n1, a\n", failure.WideRow, 3, "--skip"},
		{Options{Key: "2", Header: true}, "Export,,\n,,\nid,email,x\n1,a,b\n", failure.WideRow, 3, "--skip"},

		{email, "id,email\n1|a\n2|b\n", failure.Delimiter, 2, `by '|', and their header by ','`},
		{email, "email;name\n\"a\",\"Ann\"\nb,Bob\n", failure.Delimiter, 2, "--delimiter"},
		{email, "name,email,note\nLee, Ann,a,\nBob,b,hi\nCy,c,\n", failure.WideRow, 2, "--ragged"},
		{email, "email,channel\na,email,x\nb,sms\n", failure.WideRow, 2, ""},
		{email, "id,note,email\n1,call\rback,a\n", failure.LineEnds, 2, "carriage return"},
		{email, "email,note\na,call\rback\n", failure.LineEnds, 3, "carriage return"},

		{Options{Key: "a"}, swallowing("1,x,\"\"\n"), failure.Quote, 2, ""},
		{Options{Key: "a"}, swallowing("1, x, y\n"), failure.Quote, 2, ""},
		{Options{Key: "a"}, swallowing("1,x\n"), failure.Quote, 2, ""},
		{Options{Key: "1", NoHeader: true}, "0, x, y\n0, x, y\n1, \"Open, y\n2, 12\", y\n", failure.Quote, 3, ""},
		{Options{Key: "sku"}, strayQuotes, failure.Quote, 2, "3 lines that look like rows; pass --quote double"},
		{Options{Key: "a"}, "a,b,c\n1,2,3\n1,\"Open,3\n1,12\",3\n", failure.Quote, 3, "--quote none"},
		{Options{Key: "a"}, "a;b;c\r\"x;2;3\r\r1;2;3\r1;2\r1;2;3\ry\";2;3\r", failure.Quote, 2, ""},
		{Options{Key: "a"}, "a,\"b\n1,2\n3,4\"\n5,6\n", failure.Quote, 1, ""},
		{Options{Key: "a"}, "a\n\"Open\ncable\n12\"\n", failure.Quote, 2, ""},
		{email, "id,email\n\"1,a\"\n", failure.Quote, 2, "too few cells"},
		{Options{Key: "id"}, "id,\"n\n1,a\n2,b\n", failure.Quote, 1, "not closed"},
		{Options{Key: "1", Header: true}, "id,\"n\n1,a\n2,b\n", failure.Quote, 1, "not closed"},
		{Options{Key: "a"}, "a,b\n" + rows + "2,\"open\n3,z\n", failure.Quote, 400_002, "not closed"},
		{Options{Key: "a"}, "Title\na,b\n2,\"open\n" + rows, failure.Quote, 3, "not closed"},
		{Options{Key: "b"}, "a,b\n\"say \\\"x\\\", y\",1\n", failure.Quote, 2, "not closed"},

		{email, "id,email\n1,a\nemail,id\nb,2\n", failure.Header, 3, "second header"},
		{email, "id,email,name\n1,a,A\nplan,Email,ID\npro,b,2\n", failure.Header, 3, "second header"},
		{email, "id,email\n1,a\nid;email\n2;b\n", failure.Header, 3, "second header"},
		{Options{Key: "1", Header: true}, "id,2023,2024\n1,a,b\n2024,id,2023\n", failure.Header, 3, "second header"},
		{email, "email\na\nemail\nb\n", failure.Header, 3, "the header again"},
		{email, "1,a\n2,b\nid,email\n", failure.Header, 3, "--skip"},
		{email, "a,Ann,\nb,Bob,\nemail,name,note\nz,Zed,vip\n", failure.Header, 3, "--skip"},
		{email, "id,address,channel\n1,a,email\n2,b,sms\n", failure.Header, 2, "check --key"},
		{email, "email,channel,\na,email,vip\n", failure.Header, 1, "so does the next row"},
		{email, "", failure.Header, 0, "no header"},
		{email, "email" + strings.Repeat(",", columnsMax) + "\n", failure.Header, 1, "limit of 65536 columns"},
		{Options{Key: "1", NoHeader: true}, "1," + strings.Repeat("x", headSize) + "\n", failure.Header, 0, "--delimiter"},

		{Options{Key: "1"}, "a,b\n", failure.NeedsHeader, 0, "pass --header or --no-header"},
		{Options{Key: "2", Header: true}, "school,1,2,3\n", failure.Column, 0, "column 2, or column 3"},
		{Options{Key: "mail"}, "Title\nid;email\n1;a\n2;b\n", failure.Column, 0, `no column "mail"; the columns are "id", "email"`},
		{Options{Key: "3", Header: true}, "id,email\n", failure.Column, 0, `no column "3"`},
		{Options{Key: "3", NoHeader: true}, "1,3\n", failure.Column, 0, "its rows have 2"},
		{Options{Key: "id"}, "id,id\n", failure.Column, 0, "columns 1 and 2 are both"},
		{Options{Key: "1", Header: true}, "a,b;c\n1,2;3\n", failure.Delimiter, 0, "--delimiter"},

		{Options{Key: "größe"}, "id,gr\xf6\xdfe\n", failure.Encoding, 1, "--encoding"},
		{email, "email,name\na,A\nb,M\xfcller\n", failure.Encoding, 3, "--encoding"},
		{email, "email,name\na\u200e,A\n", failure.InvisibleMark, 2, "--no-trim"},
		{Options{Key: "a"}, "PK\x03\x04\x14\x00", failure.NotText, 0, "save it as CSV"},
		{email, "e\x00m\x00\n\x00", failure.NotText, 1, "--encoding utf-16le"},
		{Options{Key: "1", NoHeader: true}, "a\x00,\x00b\x00\n\x00", failure.NotText, 1, "--encoding utf-16le"},
	} {
		r.check(t)
	}
}

func TestTablesAgainstEncodingCSV(t *testing.T) {
	pieces := []string{"x", "é", ",", ";", "\t", "\"", "\n", " ", strings.Repeat("y", 100)}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		cell := func() (text string) {
			for range random.IntN(6) {
				text += pieces[random.IntN(len(pieces))]
			}
			return text
		}
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rune(",;\t"[seed%3])
		w.UseCRLF = seed%2 == 0
		_ = w.Write([]string{"a", "b", "c", "d"})
		var want []string
		for i := range random.IntN(1 << random.IntN(15)) {
			row := []string{cell(), cell(), fmt.Sprint(i), cell()}
			_ = w.Write(row)
			if row[1] == "" {
				row[1] = noKey
			}
			want = append(want, row[1])
		}
		w.Flush()
		got, err := read(Options{Key: "b", NoTrim: true, Quote: "double"}, text.String())
		if err != nil || !slices.Equal(got.keys, want) || string(got.header.Text)+strings.Join(got.records, "") != text.String() {
			t.Fatalf("seed %d: got %d keys, want %d; %v", seed, len(got.keys), len(want), err)
		}
	}
}

func TestPreview(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\n":                             `{[["a"] ["b"]] 0 ""}`,
		"List;May;;;\na;b;c;d;e\n1;2;;;":     `{[["a" "b" "c" "d" "e"] ["1" "2"]] 1 ";"}`,
		"List;2026-03-01;;;\na;b;c\n1;2;3\n": `{[["a" "b" "c"] ["1" "2" "3"]] 1 ";"}`,
		"id;town;\nx;K;old\ny;B;new\n":       `{[["id" "town"] ["x" "K" "old"]] 0 ";"}`,
		"Export\n\nid,town\n1,K\n2,B\n":      `{[["id" "town"] ["1" "K"]] 2 ","}`,
	} {
		p, err := Options{}.Preview("", strings.NewReader(text), 2)
		if got := fmt.Sprintf("{%q %d %q}", p.Rows, p.Skip, p.Delimiter); got != want || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestABatchEndsWithARow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	var want []string
	text.WriteString("note,id\n")
	for text.Len() < 20*batchSize {
		lines := []int{1, 1, 2, 3, 3000}[random.IntN(5)]
		id := fmt.Sprint(len(want))
		start := []string{"", " ", keys.ByteOrderMark}[random.IntN(3)]
		end := []string{"\n", "\r\n"}[random.IntN(2)]
		text.WriteString(start + `"` + strings.Repeat("say \"\"so\"\"\n", lines) + `",` + id + end)
		text.WriteString(`5" disk,x` + id + end)
		want = append(want, id, "x"+id)
	}
	got, err := read(Options{Key: "id"}, text.String())
	if err != nil || !slices.Equal(got.keys, want) {
		t.Errorf("got %d keys, want %d: %v", len(got.keys), len(want), err)
	}
}
