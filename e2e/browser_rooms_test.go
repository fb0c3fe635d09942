package e2e

import (
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// beside opens a page in another tab of the same browser, which is quicker than starting another.
func (b tab) beside(url string) (other tab, closeTab func()) {
	b.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.Cleanup(closeTab)
	other = tab{b.TB, ctx}
	other.do(chromedp.Navigate(url))
	return other, closeTab
}

// getLink opens a room for the page's side.
func (b tab) getLink() string {
	b.Helper()
	b.eval(`$("run").click()`)
	b.until(`!$("invitation").hidden`)
	return strings.Trim(b.eval(`return $("invitation-link").value`), `"`)
}

// findShared presses the page's main button, and waits for a result or a failure.
func (b tab) findShared() {
	b.Helper()
	b.eval(`$("run").click(); await new Promise(setTimeout)`)
	b.until(`$("working").hidden`)
}

// awaitRoomsEnd waits until the server has forgotten a room, which is a moment after both sides have left.
func (s *server) awaitRoomsEnd(t *testing.T, link string) {
	t.Helper()
	request := "GET /v1/rooms/" + path.Base(link)
	eventually(t, "the room's end", func() bool { return strings.Contains(s.call(request, "").body, "no such room: it has been used") })
}

const hostIsWaiting = `$("room-state")?.textContent.includes("waits until")`

func TestTwoPeopleMeetInThePage(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--public", "--token", "t")
	tap := startTap(t, s)
	host := openPage(t, tap.url)
	host.eval(`document.querySelector("[value=person]").click(); $("fold").click()`)

	// A first row is not sent as the key's names unless the host says that it is a header.
	host.pick("file", writeNamed(t, "bare.csv", "1,ann@confidential.example\n2,bob@confidential.example\n"))
	host.tick("preview", "ann@confidential.example")
	host.findShared()
	host.wantText("alert", "first row a header?")
	host.wantText("consent-label", "“ann@confidential.example” is a heading")
	host.eval(`$("no-header").click()`)
	host.getLink()
	// The second half of a double click may land on another button, since the page moves.
	host.want(`$("cancel").dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 })); return $("invitation").hidden`, "false")

	host.pick("file", writeNamed(t, "customers.csv", "id,email\n1,Ann@confidential.example\n2,bob@confidential.example\n"))
	host.tick("preview", "email")
	host.wantText("learns", "This server", "can be guessed", "No key leaves either side")
	host.want(`$("consent").click(); return [1, 2].map(() => ($("no-header").click(), $("consent").checked))`, "[false,false]")
	host.until(`$("consent-text").textContent.startsWith("“email” is")`)
	host.eval(`$("consent").click()`)
	link := host.getLink()

	guest, _ := host.beside(link + "/")
	guest.until(hostIsWaiting)
	guest.wantText("theirs", "has a table", "The key is email", "Case is ignored", "can be guessed", "No key leaves either side")
	guest.want(`return [[...$("method").options].map(({ value }) => value), $("fetch-theirs").checkVisibility()]`, `[["auto","auto-bytes"],false]`)

	// A mistake of the guest's leaves the link usable.
	guest.pick("file", writeNamed(t, "broken.csv", "email,name\na,b,c\n"))
	guest.findShared()
	guest.wantText("alert", "broken.csv cannot be read")
	guest.pick("file", writeNamed(t, "readers.csv", "name,Email\nAnn,ann@confidential.example\nCy,cy@confidential.example\n"))
	guest.findShared()
	guest.wantText("subject", "readers.csv, by Email", "Your host, by email", "Case is ignored")
	guest.wantText("records", "Ann,ann@confidential.example")
	guest.wantText("room-over", "one comparison")
	host.until(`$("working").hidden`)
	host.wantText("records", "1,Ann@confidential.example")
	for _, b := range []tab{host, guest} {
		b.wantText("headline", "1 key in common")
		b.wantText("visit-runs", "2 and 2 keys")
		b.wantText("ladder", "hello", "You sent", "They sent")
		b.wantText("cost-card", "naive, estimated")
	}
	host.want(`return [$("invitation").hidden, $("run").disabled, broken]`, "[true,false,[]]")
	if requests, frames := tap.heard(); strings.Contains(requests+frames, "confidential") || !strings.Contains(frames, "key_rules") {
		t.Errorf("a key crossed, or the tap heard no room: %q", frames)
	}

	s.awaitRoomsEnd(t, link)
	guest.do(chromedp.Reload())
	guest.until(`!$("alert").hidden`)
	guest.wantText("alert", "no longer works")
	guest.do(chromedp.Navigate(link[:len(link)-1]))
	guest.until(`$("alert-title")?.textContent === "This link is damaged."`)
}

func TestThePageMeetsTheCommand(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token", "t")

	// A guest needs no token.
	command := invite(t, "--token", "t", "--share-keys", s.url, writeFile(t, "fig\npear\n"))
	b := openTab(t, command.url)
	b.until(hostIsWaiting)
	b.wantText("learns", "lets you fetch theirs")
	b.pick("file", writeFile(t, "pear\nplum\n"))
	b.eval(`$("fetch-theirs").click()`)
	b.findShared()
	command.want(t, 0, "pear\n", "")
	b.eval(`$("part-theirs").click()`)
	b.until(`$("records").textContent === "fig"`)

	// A guest who is still choosing a file is told that the host has left.
	command = invite(t, "--token", "t", s.url, writeTree(t, "a.jpg", "a"))
	b.do(chromedp.Navigate(command.url))
	b.until(hostIsWaiting)
	b.wantText("room-state", "has a folder")
	b.pick("file", writeFile(t, "pear\n"))
	b.findShared()
	b.wantText("alert", "do not suit each other")
	must(0, command.cmd.Process.Kill())
	_ = command.cmd.Wait()
	b.until(`!$("alert").hidden && $("room-over").checkVisibility()`)
	b.wantText("alert", "no longer works")

	b.do(chromedp.Navigate("about:blank"))
	b.visit(s.url)
	b.eval(`document.querySelector("[value=person]").click(); $("share-keys").click()`)
	b.wantText("learns", "can fetch all your keys")
	b.pick("file", writeFile(t, "fig\npear\n"))
	b.findShared()
	b.wantText("alert", "needs a token")
	b.choose("token", "t")

	// A link ends with the wait, and with a change of the side that it stands for.
	for _, end := range []string{"cancel", "fold"} {
		link := b.getLink()
		b.eval(`$("` + end + `").click()`)
		b.wantText("status", "link no longer works")
		s.awaitRoomsEnd(t, link)
	}
	if got := run(t, "intersect", "--only-theirs", writeFile(t, "PEAR\n"), b.getLink()); got != "fig\n" {
		t.Errorf("the command got %q", got)
	}
	b.until(`$("records").textContent === "pear"`)
}

func TestThePageSaysWhyARoomEnded(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := openPage(t, s.url)
	b.eval(`document.querySelector("[value=person]").click()`)
	b.pick("file", writeFile(t, "fig\n"))
	link := b.getLink()
	b.eval(`const socket = new WebSocket(` + quoted(link) + `.replace("http", "ws") + "/intersect", "setmeet.v1");
		socket.onmessage = () => socket.close()`)
	b.until(`$("working").hidden`)
	b.wantText("alert", "The other side has left")

	b.visit(startServer(t, "--room-expiry", "1s").url)
	b.eval(`document.querySelector("[value=person]").click()`)
	b.pick("file", writeFile(t, "fig\n"))
	b.findShared()
	b.wantText("alert", "Nobody came in time")
	b.want(`return [$("invitation").hidden, $("run").disabled]`, "[true,false]")
}
