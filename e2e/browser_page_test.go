package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func openPage(t testing.TB, url string) tab {
	t.Helper()
	b := openTab(t, "about:blank")
	b.visit(url)
	return b
}

// visit gathers errors and breaches of the page's policy in broken.
func (b tab) visit(url string) {
	b.Helper()
	b.do(chromedp.Navigate(url))
	b.until(`$("set").value || !$("alert").hidden || $("places").hidden`)
	b.eval(`window.broken = []; addEventListener("securitypolicyviolation", (e) => broken.push(e.violatedDirective)); addEventListener("error", (e) => broken.push(e.message))`)
}

func (b tab) choose(id, value string) {
	b.Helper()
	b.eval(`$("` + id + `").value = ` + quoted(value) + `; $("` + id + `").dispatchEvent(new Event("input", {bubbles: true}))`)
}

// press uses the keyboard, and waits for what that starts.
func (b tab) press(id string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.ID(id), kb.Enter))
	b.until(`$("working").hidden`)
}

// pick gives a file to a file input.
func (b tab) pick(id, path string) {
	b.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.ID(id), []string{path}))
}

// tick clicks the box of a column in a preview, once that shows it.
func (b tab) tick(preview, column string) {
	b.Helper()
	label := `[...$("` + preview + `").querySelectorAll("th label")].find((label) => label.textContent === ` + quoted(column) + `)`
	b.until(label)
	b.eval(label + `.click()`)
}

// drop lets go of a file or a folder over an element, as the system does.
func (b tab) drop(id, path string) {
	b.Helper()
	var at struct{ X, Y float64 }
	corner := b.eval(`$("` + id + `").scrollIntoView(); const { x, y } = $("` + id + `").getBoundingClientRect(); return { x: x + 9, y: y + 9 }`)
	must(0, json.Unmarshal([]byte(corner), &at))
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
		must(chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: at.X, Y: at.Y, Data: data}))
	}
}

// download presses a button, and returns the content of the file that it saves.
func (b tab) download(id, name string) string {
	b.Helper()
	downloads := b.TempDir()
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}))
	b.press(id)
	var content []byte
	eventually(b.TB, "the download of "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(downloads, name))
		return len(content) > 0
	})
	return string(content)
}

func writeNamed(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (b tab) wantText(id string, parts ...string) {
	b.Helper()
	text := b.eval(`return $("` + id + `").checkVisibility() && $("` + id + `").textContent`)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Errorf("#%s has %.300s, want %q; the alert is %s", id, text, part, b.eval(`return $("alert").innerText`))
		}
	}
}

func TestPageWorksOnTheFirstStart(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--public")
	b := openPage(t, s.url)
	for method, headline := range map[string]string{"auto-bytes": "25,000 keys", "paper": "25,000 keys", "stable": "At most 25,00"} {
		b.choose("method", method)
		b.press("run")
		b.wantText("headline", headline)
		b.wantText("cost-card", "times fewer bytes", "Both were run", "7.2 MB")
		b.wantText("ladder", "hello", "100,000", "25,00")
	}
	b.wantText("visit-runs", "auto, fewest bytes", "1984, exact", "1984, no proof", "naive")
	// 3.6 MB each way take 6 s at 5 Mbit/s, and the handshake and slow start add four round trips.
	b.choose("link", "mobile")
	b.wantText("costs", "Time on a mobile link", "6.4")

	// A million records, with the page alive throughout.
	b.choose("method", "auto")
	b.choose("set", "sample-1m")
	b.choose("size", "12")
	b.choose("overlap", "12")
	// The phases pass by themselves, so the page watches for them, and cancels amid the naive exchange.
	b.eval(`new MutationObserver(() => {
			const phase = $("phase").textContent;
			const isMidway = $("progress").value > 0 && $("progress").value < 1;
			if (isMidway && phase.startsWith("Hashing")) window.showedProgress = true;
			if (isMidway && phase.includes("naive")) $("cancel").click();
		}).observe($("phase"), { childList: true });
		$("run").click()`)
	b.until(`window.showedProgress`)
	b.until(`$("range").textContent === "1 to 12 of 999,000"`)
	b.want(`return document.querySelectorAll("*").length < 1000`, "true")
	b.until(`$("working").hidden`)
	b.want(`return [$("alert").hidden, $("status").textContent, $("status").clientWidth > 100, broken]`, `[true,"Cancelled.",true,[]]`)
}

func TestPageKeepsAFileToItself(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror="broken.push('ran')">`
	lines := func(first, end int) string { return strings.ReplaceAll(numbers(first, end), "\n", "-confidential\n") }
	s := startServer(t, "--token", "sécret")
	tap := startTap(t, s)
	b := openPage(t, tap.url)
	b.wantText("alert", "needs a token")
	b.choose("token", "sécret")
	b.press("token")
	b.until(`$("set").value && $("alert").hidden`)

	b.eval(`$("upload-panel").open = true`)
	b.do(chromedp.SetUploadFiles(chromedp.ID("upload-file"), []string{writeFile(t, hostile+"\n"+lines(2000, 5000))}))
	b.press("upload")
	b.wantText("set", "keys (3,001 keys)")
	b.eval(`$("upload-panel").open = true`)
	b.press("upload")
	b.wantText("alert", "already a set named keys")

	tap = startTap(t, s)
	b.visit(tap.url)
	b.eval(`$("token-panel").open = true`)
	b.choose("token", "sécret")
	b.press("token")
	b.until(`$("set").value`)
	b.choose("set", "keys")
	mine := writeFile(t, "\ufeff"+hostile+"\r\n"+lines(0, 3000))
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{mine}))
	b.press("run")
	b.wantText("headline", "1,001 keys in common")
	b.wantText("cost-card", "naive, computed", "not run")
	b.wantText("records", "img src=x onerror")
	b.want(`return [document.querySelectorAll("main img").length, broken]`, "[0,[]]")
	b.choose("search", "2999-CONF")
	b.until(`$("range").textContent === "1 to 1 of 1"`)

	if b.download("save-matches", "keys-shared.txt") != "\ufeff"+hostile+"\r\n"+lines(2000, 3000) {
		t.Error("the shared records are not as the file has them")
	}
	if b.download("save-rest", "keys-rest.txt") != "\ufeff"+lines(0, 2000) {
		t.Error("the other records are not as the file has them")
	}

	for _, method := range []string{"naive", "paper"} {
		b.choose("method", method)
		b.press("run")
		b.wantText("alert", "sends your keys")
	}
	if requests, frames := tap.heard(); strings.Contains(requests+frames, "confidential") || len(frames) < 1000 {
		t.Errorf("a key crossed, or nothing did: %d bytes of frames", len(frames))
	}
	b.eval(`$("consent").click()`)
	b.press("run")
	b.wantText("headline", "1,001 keys in common")
	if _, frames := tap.heard(); !strings.Contains(frames, "2500-confidential") {
		t.Error("the tap does not see the keys that are sent")
	}

	b.choose("method", "auto")
	must(0, os.Remove(mine))
	b.press("run")
	b.wantText("alert", "Your file cannot be read", "choose it again")
	s.kill()
	b.eval(`document.querySelector("[value=generate]").click()`)
	b.press("run")
	b.wantText("alert", "not answering", "Check that it is running")
}

func TestPageTakesTablesAndFolders(t *testing.T) {
	t.Parallel()
	photos := t.TempDir()
	must(0, os.CopyFS(photos, fstest.MapFS{"2024/kept.jpg": {Data: []byte("kept")}, "new.jpg": {Data: []byte("new")}}))
	s := startServer(t, "towns="+writeFile(t, "Köln\n"), "backup="+filepath.Dir(writeFile(t, "kept")))
	b := openPage(t, s.url)
	b.choose("set", "towns")
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{writeFile(t, "Export\nid;town\n1;K\xf6ln\n2;Bonn\n")}))
	b.tick("preview", "town")
	b.choose("encoding", "windows-1252")
	b.press("run")
	b.wantText("records", "1;Köln")
	b.wantText("range", "1 to 1 of 1")

	// What can be read in two ways is refused, in the page's own terms.
	table := filepath.Join(t.TempDir(), "towns.csv")
	must(0, os.WriteFile(table, []byte("town,note\nK\xf6ln,big, old\n"), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{table}))
	b.choose("encoding", "windows-1252")
	b.press("run")
	b.wantText("alert", "towns.csv is a table, and has no key", "Tick the key's columns")
	b.tick("preview", "town")
	b.press("run")
	b.wantText("alert", "Line 2: the row has 3 cells", "Rows may be wider")
	b.eval(`document.activeElement.click()`)
	b.press("run")
	b.wantText("records", "Köln,big, old")

	b.eval(`$("upload-panel").open = true`)
	b.do(chromedp.SetUploadFiles(chromedp.ID("upload-file"), []string{table}))
	b.choose("upload-name", "stored")
	b.press("upload")
	b.wantText("alert", "has no key")
	b.choose("upload-key", "town")
	b.press("upload")
	b.wantText("alert", "Line 2: it is not UTF-8", "Choose the file's encoding")
	b.want(`return document.activeElement.id`, `"upload-encoding"`)

	b.drop("mine", photos)
	b.until(`$("file-note").textContent.startsWith("2 files")`)
	b.press("run")
	b.wantText("alert", "holds text, not files")
	b.choose("set", "backup")
	b.press("run")
	b.wantText("records", "2024/kept.jpg")

	s.kill()
	b.eval(`document.getElementsByName("part")[1].click()`)
	b.until(`$("records").textContent === "new.jpg"`)
	b.want(`const clipboardData = new DataTransfer(); clipboardData.setData("text/plain", "key\n".repeat(1e5));
		$("text").dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
		return [$("file-name").textContent, broken]`, `["pasted.txt",[]]`)
}

func TestPageReadsATableAsTheUserPicks(t *testing.T) {
	t.Parallel()
	const header = "id;E-Mail;note\r\n"
	const ann = "1;Ann@example.com;\"two\r\nlines; \"\"quoted\"\"\"\r\n"
	const bob = "2;bob@example.com;12\" pipe,galvanised,threaded,delivered,invoiced\r\n"
	// No guess can tell the second title from a header.
	const titles = "Customer list;2026-03-01;;;\r\nby;Sales;Berlin\r\n"
	s := startServer(t, "-i", "people="+writeFile(t, "ann@example.com\nbob@example.com\n"))
	b := openPage(t, s.url)
	b.choose("set", "people")
	b.pick("file", writeNamed(t, "customers.csv", "\ufeff"+titles+header+ann+bob+"3;cy@example.com;\r\n"))
	b.until(`$("header-row").checkVisibility()`)
	b.choose("header-row", "2")
	b.tick("preview", "E-Mail")

	// The key outlasts a wrong separator, under which nothing is compared.
	b.choose("separator", "|")
	b.press("run")
	b.wantText("alert", "no column")
	b.choose("separator", "")
	b.press("run")
	b.want(`return [...document.getElementsByName("column")].map((box) => box.checked)`, "[false,true,false]")
	b.wantText("subject", "customers.csv, by E-Mail", "people", "Case is ignored")
	b.wantText("range", "1 to 2 of 2")
	if got := b.download("save-matches", "customers-shared.csv"); got != "\ufeff"+header+ann+bob {
		t.Errorf("the download is %q", got)
	}

	// On a phone, a long record and the table of runs still show whole.
	b.do(chromedp.EmulateViewport(320, 600))
	b.want(`return [document.documentElement, ...$("records").children, $("visit-runs").closest("div")]
		.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)`, "[]")

	b.choose("key", "id")
	b.want(`return [$("results").hidden, $("visit").hidden, document.getElementsByName("column")[0].checked]`, "[true,false,true]")
	b.choose("key", "")
	b.press("run")
	b.wantText("alert", "has no key")
	b.want(`return [$("results").hidden, broken]`, "[true,[]]")
}

func TestPageKeepsTheServersSets(t *testing.T) {
	t.Parallel()
	var args []string
	for i := range 205 {
		args = append(args, fmt.Sprintf("list-%03d=%s", i, writeFile(t, "fig\n")))
	}
	s := startServer(t, append(args, "--max-keys", "5")...)
	b := openPage(t, s.url)
	b.want(`return $("set").length`, "203")
	b.choose("set-name", "list-203")
	b.press("set-name")
	b.until(`$("set").value === "list-203"`)
	b.press("more-sets")
	b.until(`$("set").length === 208 && $("paging").hidden`)

	// A second click is no second upload, and a run that is started meanwhile is for the new set.
	b.eval(`document.querySelector("[value=paste]").click()`)
	b.choose("text", "pear\nplum")
	b.pick("upload-file", writeNamed(t, "zest.txt", "Pear\nfig\n"))
	b.eval(`for (const id of ["upload-fold", "upload-public", "upload-share-keys", "upload", "upload", "run"]) $(id).click()`)
	b.until(`$("subject").checkVisibility() && $("working").hidden`)
	b.wantText("subject", "zest", "Case is ignored")
	b.wantText("headline", "1 key in common")
	s.call("GET /v1/sets/zest", "").want(t, 200, `"public":true,"share_keys":true`)

	b.press("replace-set")
	b.pick("upload-file", writeFile(t, numbers(0, 9)))
	b.press("upload")
	b.wantText("alert", "more than this server takes")
	b.want(`return $("alert").textContent.includes("--")`, "false")
	b.pick("upload-file", writeFile(t, "Plum\n"))
	b.eval(`$("upload-fold").click()`)
	b.press("upload")
	s.call("GET /v1/sets/zest", "").want(t, 200, `"count":1,"key_rules":"text/1\+trim","public":true`)
	b.want(`return [$("results").hidden, $("alert").hidden]`, "[true,true]")

	s.call("PATCH /v1/sets/zest", `{"add": ["kiwi"]}`).want(t, 200, "")
	b.press("delete-set")
	b.press("really-delete")
	b.wantText("alert", "zest has changed")
	b.press("delete-set")
	b.press("really-delete")
	b.wantText("status", "Deleted zest")
	s.call("GET /v1/sets/zest", "").want(t, 404, "")

	// The set that a folder becomes is the one that the command would make of it.
	photos := filepath.Join(t.TempDir(), "photos")
	must(0, os.CopyFS(photos, fstest.MapFS{"2024/a.jpg": {Data: []byte("a")}, "b.jpg": {Data: []byte("b")}}))
	b.drop("theirs", photos)
	b.until(`$("upload-file-note").textContent.startsWith("2 files")`)
	b.choose("upload-by", "both")
	b.press("upload")
	b.wantText("status", "Stored photos, with 2 keys")
	if got := run(t, "intersect", photos, s.url+"/v1/sets/photos"); got != "2024/a.jpg\nb.jpg\n" {
		t.Errorf("the folder shares %q with its set", got)
	}
}

func TestAssetsAreCompressedAndCacheable(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token", "t")
	for path, kind := range map[string]string{"/": "text/html", "/setmeet.js": "text/javascript", "/peer/setmeet.wasm.gz": "application/wasm"} {
		got := s.call("GET "+path, "", "Accept-Encoding: gzip").want(t, 200, "")
		if !strings.HasPrefix(got.header.Get("Content-Type"), kind) || got.header.Get("Content-Encoding") != "gzip" ||
			!strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d bytes with %v", path, len(got.body), got.header)
		}
		s.call("GET "+path, "", "If-None-Match: "+got.header.Get("ETag")).want(t, 304, "")
	}
	s.call("GET /peer/setmeet.wasm", "", "Accept-Encoding: identity").want(t, 200, `\A\x00asm`)
}
