package tocsv

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

// workbookOf returns a workbook as a library writes one. A cell's style is its built-in format's number.
func workbookOf(shared string, sheets ...string) []byte {
	const (
		space     = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		listing   = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">%s</Relationships>`
	)
	var file bytes.Buffer
	writer := zip.NewWriter(&file)
	add := func(name, content string) { must(io.WriteString(must(writer.Create(name)), content)) }
	var listed, related, styles string
	for i, rows := range sheets {
		listed += fmt.Sprintf(`<sheet name="Tab %c" sheetId="%d" r:id="s%d"/>`, 'A'+i, i+1, i)
		related += fmt.Sprintf(`<Relationship Id="s%d" Type="%s/worksheet" Target="/xl/worksheets/sheet%d.xml"/>`, i, relations, i)
		add(fmt.Sprintf("xl/worksheets/sheet%d.xml", i), "<worksheet"+space+"><sheetData>"+rows+"</sheetData></worksheet>")
	}
	for id := range 50 {
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, id)
	}
	add("[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`)
	add("_rels/.rels", fmt.Sprintf(listing, `<Relationship Id="b" Type="`+relations+`/officeDocument" Target="xl/workbook.xml"/>`))
	add("xl/workbook.xml", "<workbook"+space+` xmlns:r="`+relations+`"><sheets>`+listed+"</sheets></workbook>")
	add("xl/_rels/workbook.xml.rels", fmt.Sprintf(listing, related))
	add("xl/styles.xml", "<styleSheet"+space+"><cellXfs>"+styles+"</cellXfs></styleSheet>")
	add("xl/sharedStrings.xml", "<sst"+space+">"+shared+"</sst>")
	must(0, writer.Close())
	return file.Bytes()
}

func fromWorkbook(file []byte, sheet string) (string, error) {
	var text strings.Builder
	err := jobOf(file, &text).Workbook(context.Background(), sheet)
	return text.String(), err
}

func TestCellsThatOtherProgramsWrite(t *testing.T) {
	for cell, want := range map[string]string{
		`<c><v>1234567890123456789</v></c>`:                           "1234567890123456789",
		`<c s="1"><v>-1234567890123456789</v></c>`:                    "-1234567890123456789",
		`<c><v>0.30000000000000004</v></c>`:                           "0.3",
		`<c s="14"><v>45351</v></c>`:                                  "2024-02-29",
		`<c s="31"><v>45351</v></c>`:                                  "2024-02-29",
		`<c s="22"><v>45351.75</v></c>`:                               "2024-02-29 18:00",
		`<c s="14"><v>1</v></c>`:                                      "1900-01-01",
		`<c s="14"><v>61</v></c>`:                                     "1900-03-01",
		`<c s="15"><v>45351</v></c>`:                                  "29-Feb-24",
		`<c s="14" t="d"><v>2024-02-29T00:00:00Z</v></c>`:             "2024-02-29",
		`<c s="2"><v>1.0049999999999999</v></c>`:                      "1.01",
		`<c s="44"><v>0</v></c>`:                                      `" $-   "`,
		`<c s="47"><v>0.00071</v></c>`:                                "01:01.3",
		`<c t="s"><v>0</v></c>`:                                       `"rich, text"`,
		`<c t="inlineStr"><is><t>007</t></is></c>`:                    "007",
		`<c t="str"><f>""</f><v></v></c><c r="C1" t="b"><v>0</v></c>`: ",,FALSE",
	} {
		got, err := fromWorkbook(workbookOf("<si><r><t>rich,</t></r><r><t> text</t></r></si>", "<row>"+cell+"</row>"), "")
		if err != nil || got != want+"\n" {
			t.Errorf("%s: got %q, %v", cell, got, err)
		}
	}
}

// These are the texts that LibreOffice exports.
func TestNumbersThatTheLibraryShowsWrongly(t *testing.T) {
	const phone = "[<=9999999]###-####;(###) ###-####"
	scratch := must(newScratchCell())
	for _, c := range []struct{ code, stored, want string }{
		{phone, "5551234567", "(555) 123-4567"},
		{phone, "5551234", "555-1234"},
		{`[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`, "45351.5", "45.4K"},
		{"+0;-0;0", "0", "0"},
		{"0;-0;;@", "0", ""},
		{`0;-0;"?"??`, "0", "?  "},
		{`"No. "General`, "123456789012", "No. 123456789012"},
		{"0.00;(0.00)", "-1.005", "(1.01)"},
		{`General;General;"-"`, "0.5", "0.5"},
		{"hh:mm:ss.000", "45351.5521", "13:15:01.440"},
		{"h:mm:ss.000 AM/PM", "45351.5521", "1:15:01.440 PM"},
		{"[H]:MM:SS.00", "1.50071", "36:01:01.34"},
	} {
		got, err := parseFormat(c.code).correct("the library's text", c.stored, calendar{}, scratch)
		if err != nil || got != c.want {
			t.Errorf("%s as %s: got %q, %v", c.stored, c.code, got, err)
		}
	}
}

func TestRowsKeepTheirNumbers(t *testing.T) {
	rows := `<row r="2"><c r="B2"><v>1</v></c></row><row r="3"/><row r="5"><c r="A5"><v>2</v></c></row><row><c><v>3</v></c></row>`
	got, err := fromWorkbook(workbookOf("", rows), "")
	if err != nil || got != "\n,1\n\n\n2,\n3,\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestChoiceOfASheet(t *testing.T) {
	const empty, one, two = `<row><c s="1"/></row>`, "<row><c><v>1</v></c></row>", "<row><c><v>2</v></c></row>"
	got, err := fromWorkbook(workbookOf("", empty, two, ""), "")
	if err != nil || got != "2\n" {
		t.Errorf("the only one with data: got %q, %v", got, err)
	}
	both := workbookOf("", one, empty, two)
	for _, sheet := range []string{"tab c", "3"} {
		got, err := fromWorkbook(both, sheet)
		if err != nil || got != "2\n" {
			t.Errorf("%s: got %q, %v", sheet, got, err)
		}
	}
	_, err = fromWorkbook(both, "")
	wantRefusal(t, "two with data", err, failure.Sheet, `"Tab A", "Tab C"; pick one with --sheet`)
	_, err = fromWorkbook(both, "4")
	wantRefusal(t, "a missing one", err, failure.Sheet, `"Tab A", "Tab B", "Tab C"`)
}

func TestRefusalsOfWorkbooks(t *testing.T) {
	const first = "<row><c><v>1</v></c></row>"
	whole := workbookOf("", first)
	long := "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>"
	const repeat = `<c t="s"><v>0</v></c>`
	for what, c := range map[string]struct {
		file []byte
		code failure.Code
		says string
	}{
		"a cut file":        {whole[:len(whole)-30], failure.Damaged, "cut short"},
		"broken XML":        {workbookOf("", first+"<row><c><v>2</c></row>"+first), failure.Damaged, "XML"},
		"a missing text":    {workbookOf("", first+"<row>"+repeat+"</row>"), failure.Damaged, "row 2"},
		"a missing style":   {workbookOf("", `<row><c s="99"><v>1</v></c></row>`), failure.Damaged, "style"},
		"rows out of order": {workbookOf("", first+`<row r="1"/>`), failure.Damaged, "wrong number"},
		"a long cell":       {workbookOf("", "<row><c><is>"+strings.Repeat("<r/>", 1<<19)+"</is></c></row>"), failure.Damaged, "longer"},
		"a bare formula":    {workbookOf("", first+`<row><c r="B2"><f>1+1</f><v/></c></row>`), failure.CellType, "column B holds a formula"},
		"an early date":     {workbookOf("", `<row><c s="14"><v>-693595</v></c></row>`), failure.CellType, "column A holds a date"},
		"a password":        {[]byte("\xd0\xcf\x11\xe0"), failure.NotText, "password"},
		"spaces":            {workbookOf("", strings.Repeat(" ", 33<<20)), failure.Expands, "32 MiB"},
		"many texts":        {workbookOf(strings.Repeat("<si/>", 1<<20), first), failure.Expands, "in memory"},
		"a text in a row":   {workbookOf(long, "<row>"+strings.Repeat(repeat, 1000)+"</row>"), failure.Expands, "in memory"},
		"a text in rows":    {workbookOf(long, strings.Repeat("<row>"+repeat+"</row>", 1000)), failure.Expands, "16 MiB"},
	} {
		_, err := fromWorkbook(c.file, "")
		wantRefusal(t, what, err, c.code, c.says)
	}
}
