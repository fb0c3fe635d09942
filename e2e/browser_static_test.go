package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestTheDemoOfAStaticSite(t *testing.T) {
	t.Parallel()
	runFile := filepath.Join(t.TempDir(), "run.json")
	site := t.TempDir()
	run(t, "bench", "run", "--workload", "100,100,50", "--method", "auto", "--link", "loopback", "--trials", "1", "-o", runFile)
	run(t, "bench", "report", runFile, "--site", site)
	files := httptest.NewServer(http.StripPrefix("/reports/", http.FileServer(http.Dir(site))))
	t.Cleanup(files.Close)

	b := openTab(t, files.URL+"/reports/")
	follow := func(text string) {
		t.Helper()
		address := b.eval(`return [...document.links].find((link) => link.textContent === ` + quoted(text) + `).href`)
		b.do(chromedp.Navigate(address[1 : len(address)-1]))
	}
	follow("Live demo")
	b.until(`$("places").hidden`)
	b.choose("second", "1000")
	b.choose("size", "3")
	b.findShared()
	b.wantText("headline", "250 keys in common")
	b.wantText("cost-card", "Both were run")
	b.want(`return [...document.querySelectorAll("[hidden]")].filter((part) => part.checkVisibility()).map((part) => part.id)`, "[]")

	b.press("choose-second")
	b.want(`return [$("file").checkVisibility(), document.activeElement.id]`, `[true,"second-file"]`)
	b.pick("file", writeNamed(t, "customers.csv", "id,email\n1,Ann@example.com\n2,bob@example.com\n"))
	b.tick("preview", "email")
	b.pick("second-file", writeNamed(t, "readers.csv", "address;name\nann@example.com;Ann\ncy@example.com;Cy\n"))
	b.tick("second-preview", "address")
	b.eval(`$("fold").click()`)
	b.findShared()
	b.wantText("subject", "customers.csv, by email", "readers.csv, by address", "Case is ignored")
	b.wantText("records", "1,Ann@example.com")
	if got := b.download("save-theirs", "readers-only-theirs.csv"); got != "address;name\ncy@example.com;Cy\n" {
		t.Errorf("the second file's own rows are %q", got)
	}
	b.want(`return performance.getEntriesByType("resource").filter((got) => got.responseStatus !== 200).map((got) => got.name)`, "[]")

	follow("Diff")
	b.until(`document.querySelectorAll("input[type=file]").length === 2`)
	follow("Benchmarks")
	b.want(`return document.title`, `"Benchmarks of setmeet"`)

	b.do(chromedp.Navigate("file://" + filepath.ToSlash(filepath.Join(site, "demo", "index.html"))))
	b.until(`document.body.innerText.includes("only from a web server")`)
}
