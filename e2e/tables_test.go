package e2e

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

// A folder is where a test's programs write their files.
type folder struct {
	t   testing.TB
	dir string
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) read(name string) string { return string(must(os.ReadFile(f.path(name)))) }

// try returns all that a program prints, and whether it succeeded.
func (f folder) try(program string, args ...string) (string, bool) {
	cmd := exec.Command(program, args...)
	cmd.Dir = f.dir
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (f folder) run(program string, args ...string) string {
	f.t.Helper()
	out, ok := f.try(program, args...)
	if !ok {
		f.t.Fatalf("%s %q: %s", program, args, out)
	}
	return out
}

func (f folder) duckdb(script string) {
	f.t.Helper()
	f.run(need(f.t, "install DuckDB", "duckdb"), "-init", os.DevNull, "-c", "SET TimeZone = 'UTC'; "+script)
}

// office has LibreOffice save a file in another format.
func (f folder) office(format, name string) {
	f.t.Helper()
	f.run(need(f.t, "install LibreOffice", "soffice"), "-env:UserInstallation=file://"+f.path("profile"), "--headless", "--convert-to", format, name)
}

// want runs a command line that has setmeet in it. An answer that ends in a line end is all of
// its output, and any other is a part of its error.
func (f folder) want(command, answer string) {
	f.t.Helper()
	got, ok := f.try("sh", "-c", command)
	if ok != strings.HasSuffix(answer, "\n") || ok && got != answer || !strings.Contains(got, answer) {
		f.t.Errorf("%s: got %q, want %q", command, got, answer)
	}
}

// wantCells checks that a table's rows are printed with the cells of its program's own CSV.
func (f folder) wantCells(table, export string) {
	f.t.Helper()
	got := must(csv.NewReader(strings.NewReader(f.run("setmeet", "intersect", "--key", "id", table, export))).ReadAll())
	want := must(csv.NewReader(strings.NewReader(f.read(export))).ReadAll())
	if len(got) != len(want) {
		f.t.Fatalf("%s has %d rows, and %s has %d", table, len(got), export, len(want))
	}
	for i := range want {
		if !slices.Equal(got[i], want[i]) {
			f.t.Fatalf("%s has the row\n%q, and %s has\n%q", table, got[i], export, want[i])
		}
	}
}

const everyType = `CREATE TABLE t AS SELECT * FROM (VALUES
	(1, true, 127::TINYINT, 4294967295::UINTEGER, 18446744073709551615::UBIGINT, 9007199254740993, 1.1::FLOAT, 1e15::DOUBLE,
		0.5::DECIMAL(3,3), 12.30::DECIMAL(18,2), 12345678901234567890123456789.000000001::DECIMAL(38,9), 'a,"b"' || chr(10) || 'é',
		DATE '2024-02-29', TIME '01:02:03.5', TIMETZ '01:02:03+00', TIMESTAMP '2024-02-29 13:14:15.25', TIMESTAMPTZ '2024-02-29 13:14:15+02',
		TIMESTAMP_NS '1969-12-31 23:59:59.999999999', TIMESTAMP_MS '2001-01-01', UUID '00112233-4455-6677-8899-aabbccddeeff', 'x'::ENUM('x', 'y')),
	(2, false, -128, 0, 0, -9223372036854775808, 0.0001, 1e16, -0.005, -0.01, -1.5, ' spaced ',
		'0044-03-15 (BC)', '24:00:00', NULL, 'infinity', '-infinity', NULL, NULL, NULL, 'y'),
	(3, NULL, NULL, NULL, NULL, NULL, 'nan', 0.00001, NULL, NULL, NULL, '', 'infinity', NULL, NULL, '12345-01-01', NULL, NULL, NULL, NULL, NULL),
	(4, NULL, NULL, NULL, NULL, NULL, '-inf', '-0.0', 0, 0, 0, NULL, '0001-01-01', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) AS v(id);
	INSERT INTO t (id, col6, col7, col11) SELECT i, i / 8, sin(i) * 10 ^ (i % 40 - 20), 'text ' || i % 50 FROM range(5, 5000) AS r(i);`

func TestParquetHasTheCellsOfDuckDBsCSV(t *testing.T) {
	t.Parallel()
	f := folder{t, t.TempDir()}
	script := everyType + "COPY t TO 't.csv';"
	var files []string
	for _, codec := range []string{"uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"} {
		for _, version := range []string{"V1", "V2"} {
			name := codec + version + ".parquet"
			script += "COPY t TO '" + name + "' (COMPRESSION " + codec + ", PARQUET_VERSION " + version + ", ROW_GROUP_SIZE 2048);"
			files = append(files, name)
		}
	}
	f.duckdb(script)
	for _, name := range files {
		f.wantCells(name, "t.csv")
	}
}

func TestParquetAndJSONLinesOnEverySide(t *testing.T) {
	t.Parallel()
	f := folder{t, t.TempDir()}
	f.duckdb(`CREATE TABLE t AS FROM (VALUES (9007199254740993, {email: 'a@x'}), (2, {email: 'b@x'}), (3, NULL), (NULL, {email: 'n@x'}), (NULL, NULL)) AS v(id, who);
		COPY t TO 't.parquet'; COPY t TO 't.jsonl' (FORMAT json); COPY (FROM t LIMIT 0) TO 'none.parquet';
		COPY (SELECT id, [1] AS tags, 'x'::BLOB AS photo, INTERVAL 1 DAY AS wait FROM t) TO 'odd.parquet';
		COPY (SELECT 'id' AS id, 'x' AS x) TO 'names.parquet';
		COPY (SELECT repeat('x', 1000000) AS id FROM range(1)) TO 'long.parquet' (COMPRESSION zstd);`)
	must(0, os.WriteFile(f.path("t.csv"), []byte("id;mail\n9007199254740993;a@x\n9007199254740992;c@x\n"), 0o600))
	const shared = "id,who.email\n9007199254740993,a@x\n"
	f.want("setmeet intersect -k id -d ';' t.parquet t.csv", shared)
	f.want("cat t.parquet | setmeet intersect -k who.email --their-key mail - t.csv", shared)
	f.want("gzip -k t.parquet; setmeet intersect -k 1 --their-header t.parquet.gz t.csv", shared)
	f.want("setmeet intersect -vk id t.jsonl t.csv", "{\"id\":2,\"who\":{\"email\":\"b@x\"}}\n{\"id\":3,\"who\":null}\n{\"id\":null,\"who\":{\"email\":\"n@x\"}}\n")
	f.want("setmeet intersect -vk id t.parquet none.parquet", shared+"2,b@x\n3,\n,n@x\n")
	f.want("setmeet intersect -vck id t.parquet none.parquet", "4\n")
	f.want("setmeet diff -k id t.parquet t.jsonl >/dev/null 2>&1 && echo same", "same\n")
	f.want("setmeet intersect -k id names.parquet names.parquet", "id,x\nid,x\n")
	f.want("setmeet intersect t.parquet t.csv", "--key")
	f.want("setmeet intersect -k mail t.csv t.parquet", `the columns are "id", "who.email"; name its columns with --their-key`)
	f.want("head -c 300 t.parquet >cut.parquet; setmeet intersect -k id cut.parquet t.csv", "cut.parquet: it is cut short")

	// A column that has no text matters only where it is needed.
	f.want("setmeet intersect -k id odd.parquet t.csv", `"tags" holds lists`)
	f.want("setmeet intersect -ck photo odd.parquet odd.parquet", `"photo" holds binary values`)
	f.want("setmeet intersect -ck wait odd.parquet odd.parquet", `"wait" holds values of the type INTERVAL`)
	f.want("setmeet intersect -ck id odd.parquet odd.parquet", "3\n")
	f.want("setmeet diff -k id odd.parquet odd.parquet", "--ignore-columns")
	f.want("setmeet diff -k id --ignore-columns tags,photo,wait odd.parquet odd.parquet >/dev/null 2>&1 && echo same", "same\n")

	s := startServer(t, "--max-upload", "100kB")
	for _, name := range []string{"t.parquet", "t.jsonl"} {
		remote := f.run("setmeet", "intersect", "--rsh", serveproc.LoopbackShell, "-k", "mail", "--their-key", "who.email", "t.csv", "host:"+f.path(name))
		if remote != "id;mail\n9007199254740993;a@x\n" {
			t.Errorf("against a remote %s: got %q", name, remote)
		}
		s.call("PUT /v1/sets/"+name+"?key=id", f.read(name)).want(t, 201, `"count":3,.*"keyless_rows":1`)
		f.run("setmeet", "sets", "put", "-k", "who.email", s.url+"/v1/sets/"+name, name)
		s.wantElements(t, name, "a@x\nb@x\nn@x\n")

		file := must(os.Open(f.path(name)))
		defer file.Close()
		set, err := must(client.New(s.url, client.Options{})).Put(t.Context(), "go", client.Upload{Lines: file, Format: client.Format{Key: "id,who.email"}})
		if err != nil || set.Count != 4 {
			t.Errorf("the client put %s as %+v, %v", name, set, err)
		}
	}
	f.run("setmeet", "sets", "push", "-k", "id", s.url+"/v1/sets/odd", "none.parquet")
	f.run("setmeet", "sets", "push", "-k", "id", s.url+"/v1/sets/odd", "odd.parquet")
	s.wantElements(t, "odd", "9007199254740993\n2\n3\n")
	f.want("setmeet diff -qk id --ignore-columns tags,photo,wait odd.parquet "+s.url+"/v1/sets/odd || echo $?", "1\n") // A row has no key.
	h := invite(t, "-ck", "id", s.url, f.path("odd.parquet"))
	f.run("setmeet", "intersect", "t.csv", h.url)
	h.want(t, 0, "1\n", "no key is sent")

	s.call("PUT /v1/sets/t.parquet?key=id", f.read("long.parquet")).want(t, 413, `"code":"expands"`)
	s.call("PUT /v1/sets/t.parquet?key=id", f.read("cut.parquet")).want(t, 422, `"code":"damaged"`)
	s.wantElements(t, "t.parquet", "a@x\nb@x\nn@x\n")
}

func TestWorkbookHasTheCellsOfLibreOfficesCSV(t *testing.T) {
	t.Parallel()
	f := folder{t, t.TempDir()}
	must(0, os.WriteFile(f.path("book.fods"), must(os.ReadFile("testdata/book.fods")), 0o600))
	f.office("xlsx", "book.fods")
	// Every sheet in UTF-8, with the cells as they are shown.
	f.office("csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true,false,false,-1", "book.xlsx")
	got := f.run("setmeet", "intersect", "--sheet", "kinds", "-k", "id", "book.xlsx", "book-Kinds.csv")
	if got != f.read("book-Kinds.csv") || strings.Count(got, "\n") < 20 {
		t.Errorf("got\n%s\nwant\n%s", got, f.read("book-Kinds.csv"))
	}

	const people = "name,since\nAnn,2024-02-29\n"
	f.want("setmeet intersect -k since --their-key value --sheet People --their-sheet 1 book.xlsx book.xlsx", people)
	f.want("setmeet diff -k id --sheet Kinds book-Kinds.csv book.xlsx >/dev/null 2>&1 && echo same", "same\n")
	f.want("setmeet intersect -k id book-Kinds.csv book.xlsx", `several sheets hold data: "Kinds", "People"; pick one with --their-sheet`)
	f.want("setmeet intersect -k id --sheet Kinds book-Kinds.csv book-Kinds.csv", "not a workbook")
	remote := f.run("setmeet", "intersect", "--rsh", serveproc.LoopbackShell, "-ck", "name", "--sheet", "People", "book-People.csv", "host:"+f.path("book.xlsx"))
	if remote != "2\n" {
		t.Errorf("against a remote workbook: got %q", remote)
	}
	s := startServer(t)
	s.call("PUT /v1/sets/people?key=name", f.read("book.xlsx")).want(t, 422, `"code":"sheet"`)
	f.run("setmeet", "sets", "put", "-k", "name", "--sheet", "People", s.url+"/v1/sets/people", "book.xlsx")
	s.wantElements(t, "people", "Ann\nBob\n")
}

func TestPageTakesJSONLinesAndRefusesParquet(t *testing.T) {
	f := folder{t, t.TempDir()}
	const ann = `{"id":1,"user":{"email":"ann@example.com"}}`
	must(0, os.WriteFile(f.path("events.jsonl"), []byte(ann+"\n"+`{"id":2,"user":{}}`), 0o600))
	must(0, os.WriteFile(f.path("events.parquet"), []byte("PAR1\x15\x00\xff\xfe"), 0o600))
	s := startServer(t, "people="+writeFile(t, "ann@example.com\n"))
	b := openPage(t, s.url)
	b.choose("set", "people")
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{f.path("events.jsonl")}))
	b.until(`$("preview").checkVisibility() && $("preview").textContent.includes("user.email")`)
	b.eval(`document.getElementsByName("column")[1].click()`)
	b.press("run")
	b.want(`return $("records").textContent`, quoted(ann))
	b.wantText("range", "1 to 1 of 1")

	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{f.path("events.parquet")}))
	b.until(`$("alert").textContent.includes("a Parquet file, which a browser cannot read")`)
	b.press("run")
	b.wantText("alert", "a Parquet file, which a browser cannot read")
}
