package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/internal/testkit/cable"
)

// framed is the text of the document that the page of runs shows. It is empty until that has
// loaded, because only then does the page adapt its links and commands.
const framed = `($("report").contentDocument?.readyState === "complete" ? $("report").contentDocument.body.innerText : "")`

// rowOf is the row of the run with a label.
func rowOf(label string) string {
	return `[...$("runs").children].find((row) => row.innerText.startsWith(` + quoted(label) + `))`
}

func buttonOf(label, text string) string {
	return `[...` + rowOf(label) + `.querySelectorAll("button")].find((button) => button.textContent === "` + text + `")`
}

// aim waits until an element would take a click, and returns where the mouse finds it.
func (b tab) aim(element string) (x, y float64) {
	b.Helper()
	b.until(`(() => { try { return ` + element + `.checkVisibility() && !` + element + `.ariaDisabled } catch {} })()`)
	var point [2]float64
	must(0, json.Unmarshal([]byte(b.eval(`const target = `+element+`;
		target.scrollIntoView({block: "center"});
		await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
		const box = target.getClientRects()[0]; // A link may wrap.
		const frame = target.ownerDocument.defaultView.frameElement?.getBoundingClientRect() ?? {x: 0, y: 0};
		return [frame.x + box.x + box.width / 2, frame.y + box.y + box.height / 2]`)), &point))
	return point[0], point[1]
}

func (b tab) click(element string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.aim(element)))
}

// doubleClick lets the page act on the first click before the second comes, as a person does.
func (b tab) doubleClick(element, firstHasActed string) {
	b.Helper()
	x, y := b.aim(element)
	b.do(chromedp.MouseClickXY(x, y))
	b.until(firstHasActed)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (b tab) untilFramed(text string) {
	b.Helper()
	b.until(framed + `.includes(` + quoted(text) + `)`)
}

func (b tab) compare(first, second string) {
	b.Helper()
	b.eval(`for (const tick of $("runs").querySelectorAll(":checked")) tick.click()`)
	b.click(rowOf(first) + `.querySelector("input")`)
	b.click(rowOf(second) + `.querySelector("input")`)
	b.click(`$("compare")`)
}

// keepRun imports a run file under a label, and returns its id.
func (s *server) keepRun(t *testing.T, label, file string) string {
	t.Helper()
	return path.Base(s.call("POST /v1/runs/import?branch=main&label="+label, file, asOwner).want(t, 201, "").header.Get("Location"))
}

func TestPageOfRuns(t *testing.T) {
	b := openTab(t, "about:blank")
	file := run(t, "bench", "run", "--workload", "300,200,50", "--method", "auto-bytes", "--link", "loopback", "--trials", "1", "-o", "-")
	for name, test := range map[string]func(t *testing.T, b tab, file string){
		"form": theFormStartsWhatWasChosen, "list": theListFollowsTheServer, "addresses": theViewFollowsTheAddress, "token": aSharedAddressAsksForTheToken,
	} {
		t.Run(name, func(t *testing.T) {
			b := tab{t, b.ctx}
			b.do(chromedp.EmulateViewport(1100, 900))
			test(t, b, file)
		})
	}
}

func theFormStartsWhatWasChosen(t *testing.T, b tab, file string) {
	s := startServer(t)
	s.call("PUT /v1/sets/a", numbers(0, 50)).want(t, 201, "")
	s.call("PUT /v1/sets/b", numbers(40, 60)).want(t, 201, "")
	b.do(chromedp.Navigate(s.url + "/runs"))
	b.until(rowOf("The published"))

	// A field at fault is named while it shows, and does not count once it is hidden.
	b.choose("what", "sizes")
	b.eval(`$("sizes").querySelector("input").value = -1`)
	b.click(`$("start")`)
	b.wantText("alert", "“Mine” needs another value")
	b.choose("what", "sets")
	b.until(`$("set-names").options[1]?.value === "b"`)
	for id, value := range map[string]string{"set-mine": "a", "set-theirs": "b", "trials": "2", "own-link": "2ms,500Mbit", "label": "<i>x</i>", "branch": "topic"} {
		b.choose(id, value)
	}
	b.click(`$("methods").querySelector("[value=hashes]")`)
	b.click(`$("links").querySelector("[value=loopback]")`)
	b.doubleClick(`$("start")`, rowOf("<i>x</i>"))
	b.untilFramed("<i>x</i>")
	s.call("GET /v1/runs", "").want(t, 200, `^{"runs":\[{[^{]*`+regexp.QuoteMeta(
		`{"workloads":[{"sets":["a","b"]}],"methods":["hashes"],"links":["loopback","2ms,500Mbit"],"trials":2,`)+`[^{]*"branch":"topic"[^{]*{"id":"published"`)
	b.want(`return /a and b, on loopback.*\d:\d\d.* · topic/s.test(`+rowOf("<i>x</i>")+`.innerText)`, "true")

	var command string
	must(0, json.Unmarshal([]byte(b.eval(`return $("report").contentDocument.body.textContent.match(/setmeet bench submit.*run\.json/)[0]`)), &command))
	repeat := exec.Command("sh", "-c", command)
	repeat.Dir = t.TempDir()
	if said, err := repeat.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", command, err, said)
	}

	b.choose("label", "from a file")
	b.do(chromedp.SetUploadFiles(chromedp.ID("import-file"), []string{writeFile(t, file)}))
	b.untilFramed("from a file")
}

func theListFollowsTheServer(t *testing.T, b tab, file string) {
	s := startServer(t)
	link := cable.To(t, strings.TrimPrefix(s.url, "http://"))
	s.keepRun(t, "older", file)
	newer := s.keepRun(t, "newer", file)
	b.do(chromedp.Navigate("http://" + link.Address + "/runs#report=" + newer))
	b.untilFramed("newer")

	link.Cut()
	eventually(t, "a failed poll", func() bool {
		link.Reset()
		return b.eval(`return $("list-trouble").textContent.includes("cannot be fetched")`) == "true"
	})
	link.Mend()
	link.Reset()
	long := s.startRun(t, strings.Replace(longRun, "{", `{"label": "long", `, 1))
	b.until(rowOf("long") + `?.innerText.includes("running") && !$("list-trouble").textContent`)

	// The run ends just before Cancel is clicked, and Delete does not take that button's place.
	x, y := b.aim(buttonOf("long", "Cancel"))
	s.call("POST "+long+"/cancel", "").want(t, 200, "")
	b.do(chromedp.MouseClickXY(x, y))
	b.until(rowOf("long") + `?.innerText.includes("cancelled")`)
	b.do(chromedp.MouseClickXY(x, y))
	b.want(`return $("alert").hidden`, "true")

	b.doubleClick(buttonOf("newer", "Delete"), `!`+rowOf("newer"))
	b.until(`!$("report").checkVisibility() && $("downloads").hidden && $("status").textContent.includes("not on the server")`)
	b.click(buttonOf("older", "Report"))
	b.untilFramed("older")
	s.call("GET /v1/runs", "").want(t, 200, `"label":"long".*"label":"older"`)
}

func theViewFollowsTheAddress(t *testing.T, b tab, file string) {
	s := startServer(t)
	s.keepRun(t, "first", file)
	second := s.keepRun(t, "second", strings.Replace(file, `"bytes_sent":`, `"bytes_sent":9`, 1))
	s.keepRun(t, "unlike", strings.ReplaceAll(file, "auto-bytes", "other"))
	b.do(chromedp.EmulateViewport(375, 667), chromedp.Navigate(s.url+"/runs"))
	b.click(buttonOf("first", "Report"))
	// The published report may have the same word, and it goes when the row is marked.
	b.until(rowOf("first") + `.ariaCurrent`)
	b.untilFramed("first")
	// A link to a section adds no step to the browser's history, since that would outlive the frame.
	steps := b.eval(`return history.length`)
	b.click(`$("report").contentDocument.querySelector("nav a:last-of-type")`)
	b.until(`$("report").contentWindow.scrollY > 0`)
	b.want(`return [history.length, $("report").contentWindow.location.hash]`, `[`+steps+`,""]`)
	b.compare("first", "second")
	b.untilFramed("1 regression")
	b.want(`const {top} = $("report").getBoundingClientRect(); return [top >= 0 && top < innerHeight / 3, document.documentElement.scrollWidth <= innerWidth]`, "[true,true]")

	downloads := t.TempDir()
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}))
	b.click(`$("downloads").querySelector("[value=json]")`)
	eventually(t, "the verdict's download", func() bool {
		names := must(filepath.Glob(filepath.Join(downloads, "comparison-*.json")))
		if len(names) != 1 {
			return false
		}
		content, _ := os.ReadFile(names[0]) // The browser may be replacing it.
		return strings.Contains(string(content), `"verdict": "regression"`)
	})

	b.compare("first", "unlike")
	b.until(`!$("alert").hidden && $("alert").innerText.includes("cannot be compared") && !$("report").checkVisibility()`)
	b.eval(`history.back()`)
	b.untilFramed("1 regression")
	b.want(`return $("alert").hidden`, "true")
	b.do(chromedp.Reload())
	b.untilFramed("1 regression")
	b.eval(`history.back()`)
	b.until(framed + `.includes("first") && !` + framed + `.includes("regression")`)

	b.click(`$("history")`)
	b.untilFramed("4 runs")
	b.eval(`$("history-branch").value = "main"; $("history-branch").dispatchEvent(new Event("change", {bubbles: true}))`)
	b.untilFramed("3 runs of the branch main")
	b.click(`$("report").contentDocument.querySelector("a[href$='#report=` + second + `']")`)
	b.until(`location.hash === "#report=` + second + `" && ` + framed + `.includes("second")`)

	// A run that is deleted elsewhere leaves the screen too.
	s.call("DELETE /v1/runs/"+second, "").want(t, 204, "")
	b.until(`!$("report").checkVisibility() && $("status").textContent.includes("not on the server")`)
}

func aSharedAddressAsksForTheToken(t *testing.T, b tab, file string) {
	s := startServer(t, "--public", "--token", "full")
	id := s.keepRun(t, "private", strings.ReplaceAll(file, "300,200,50", "a.txt and b.txt"))
	b.do(chromedp.Navigate(s.url + "/runs#report=" + id))
	b.until(`$("alert").innerText.includes("needs a token") && $("token").checkVisibility()`)
	b.want(`return [$("runs").children.length, !$("report").checkVisibility()]`, "[1,true]")
	b.choose("token", "full")
	b.click(`$("use-token")`)
	b.untilFramed("a.txt and b.txt")
	b.until(`$("runs").children.length === 2 && $("alert").hidden`)
}
