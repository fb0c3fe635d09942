package e2e

import (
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
	b.until(`$("set").value || !$("alert").hidden`)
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
	s := startServer(t, "--public")
	b := openPage(t, s.url)
	for method, headline := range map[string]string{"auto-bytes": "25,000 keys", "paper": "25,000 keys", "stable": "At most 25,00"} {
		b.choose("method", method)
		b.press("run")
		b.wantText("headline", headline)
		b.wantText("cost-card", "times fewer bytes", "Both were run", "7.2 MB")
		b.wantText("ladder", "hello", "100,000", "25,00")
	}

	// A million records, with the page alive throughout.
	b.choose("method", "auto")
	b.choose("set", "sample-1m")
	b.choose("size", "12")
	b.choose("overlap", "12")
	b.eval(`$("run").click()`)
	b.until(`$("phase").textContent.startsWith("Hashing") && $("progress").value > 0 && $("progress").value < 1`)
	b.until(`$("range").textContent === "1 to 12 of 999,000"`)
	b.want(`return document.querySelectorAll("*").length < 1000`, "true")
	b.until(`$("phase").textContent.includes("naive")`)
	b.press("cancel")
	b.want(`return [$("alert").hidden, $("status").textContent, broken]`, `[true,"Cancelled.",[]]`)
}

func TestPageKeepsAFileToItself(t *testing.T) {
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
	b.wantText("cost-card", "naive, computed")
	b.wantText("records", "img src=x onerror")
	b.want(`return [document.querySelectorAll("main img").length, broken]`, "[0,[]]")
	b.choose("search", "2999-CONF")
	b.until(`$("range").textContent === "1 to 1 of 1"`)

	downloads := t.TempDir()
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}))
	for id, want := range map[[2]string]string{{"save-matches", "shared"}: hostile + "\r\n" + lines(2000, 3000), {"save-rest", "rest"}: lines(0, 2000)} {
		b.press(id[0])
		eventually(t, "the download", func() bool {
			got, _ := os.ReadFile(filepath.Join(downloads, "keys-"+id[1]+".txt"))
			return string(got) == want
		})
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
	b.press("run")
	b.wantText("alert", "not answering", "Check that it is running")
}

func TestPageTakesTablesAndFolders(t *testing.T) {
	photos := t.TempDir()
	must(0, os.CopyFS(photos, fstest.MapFS{"2024/kept.jpg": {Data: []byte("kept")}, "new.jpg": {Data: []byte("new")}}))
	s := startServer(t, "towns="+writeFile(t, "Köln\n"), "backup="+filepath.Dir(writeFile(t, "kept")))
	b := openPage(t, s.url)
	b.choose("set", "towns")
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{writeFile(t, "Export\nid;town\n1;K\xf6ln\n2;Bonn\n")}))
	b.eval(`$("encoding").value = "windows-1252"; $("encoding").dispatchEvent(new Event("change"))`)
	b.until(`$("preview").checkVisibility() && $("preview").textContent.includes("Köln")`)
	b.eval(`document.getElementsByName("column")[1].click()`)
	b.press("run")
	b.wantText("records", "1;Köln")
	b.wantText("range", "1 to 1 of 1")

	// What can be read in two ways is refused, in the page's own terms.
	table := filepath.Join(t.TempDir(), "towns.csv")
	must(0, os.WriteFile(table, []byte("town,note\nK\xf6ln,big, old\n"), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{table}))
	b.until(`$("preview").checkVisibility() && $("preview").textContent.includes("note")`)
	b.press("run")
	b.wantText("alert", "named as a table", "Choose the key's columns")
	b.eval(`document.getElementsByName("column")[0].click()`)
	b.press("run")
	b.wantText("alert", "Line 2: the row has 3 cells", "Rows may be wider")
	b.eval(`document.activeElement.click()`)
	b.press("run")
	b.wantText("records", "Köln,big, old")

	b.eval(`$("upload-panel").open = true`)
	b.do(chromedp.SetUploadFiles(chromedp.ID("upload-file"), []string{table}))
	b.choose("upload-name", "stored")
	b.press("upload")
	b.wantText("alert", "named as a table")
	b.choose("upload-key", "town")
	b.press("upload")
	b.wantText("alert", "Line 2: it is not UTF-8", "Choose the file's encoding")
	b.want(`return document.activeElement.id`, `"upload-encoding"`)

	// As the system drops it, with the folder's entries behind it.
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{photos}, DragOperationsMask: 1}
		must(chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: 20, Y: 20, Data: data}))
	}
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

func TestAssetsAreCompressedAndCacheable(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token", "t")
	for path, kind := range map[string]string{"/": "text/html", "/setmeet.js": "text/javascript", "/peer/setmeet.wasm": "application/wasm"} {
		got := s.call("GET "+path, "", "Accept-Encoding: gzip").want(t, 200, "")
		if !strings.HasPrefix(got.header.Get("Content-Type"), kind) || got.header.Get("Content-Encoding") != "gzip" || len(got.body) > 1_300_000 ||
			!strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d bytes with %v", path, len(got.body), got.header)
		}
		s.call("GET "+path, "", "If-None-Match: "+got.header.Get("ETag")).want(t, 304, "")
	}
	s.call("GET /peer/setmeet.wasm", "", "Accept-Encoding: identity").want(t, 200, `\A\x00asm`)
}
