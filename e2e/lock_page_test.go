//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/cable"
)

// A test whose tab holds a short lease runs alone. Beside other browsers on two cores, a tab
// can go unscheduled for long enough to lose its lease.

// show minimizes the tab's window, which hides the tab, or brings it back.
func (b tab) show(visible bool) {
	b.Helper()
	state := map[bool]browser.WindowState{true: browser.WindowStateNormal, false: browser.WindowStateMinimized}[visible]
	window := must(chromedp.Call(b.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{}))
	must(chromedp.Call(b.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}}))
	b.until(fmt.Sprint("document.hidden !== ", visible))
}

// hold returns once the tab is inside, where it stays until its signal aborts or, if it is deaf, for good.
func (b tab) hold(url string, ttl int, deaf bool) {
	b.Helper()
	b.eval(fmt.Sprintf(`const { lock } = await import("/setmeet.js");
		await new Promise((inside, fail) => lock(%q, { ttl: %d }, (grant) => new Promise((leave) => {
			window.grant = grant;
			grant.signal.onabort = %v ? null : leave;
			inside();
		})).catch(fail))`, url, ttl, deaf))
}

func TestATabThatGoesAwayWithTheToken(t *testing.T) {
	s := newScene(t)
	b := openTab(t, s.url+"/runs")
	passes := func(b tab, ttl int, deaf bool, goAway func()) {
		t.Helper()
		b.hold(s.lock, ttl, deaf)
		fence := b.eval("return grant.fence")
		next := s.start(s.lock, `test $SETMEET_FENCE -gt `+fence+` && echo >entered`)
		if s.awaitMembers(2); s.read("entered") != "" {
			t.Error("the command entered beside the tab")
		}
		goAway()
		s.want(next, 0, "")
		s.want(s.start(s.lock, "rm entered"), 0, "")
	}
	// With an hour's lease, only a release will do.
	passes(b, 3_600_000, false, func() { b.show(false) })
	b.show(true)
	passes(b, 4000, true, func() { b.show(false) })
	b.want("return grant.signal.reason.code", `"lost"`)
	b.show(true)
	passes(b, 4000, false, func() { b.do(chromedp.Navigate(s.url + "/healthz")) })

	ctx, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	second := tab{t, ctx}
	second.do(chromedp.Navigate(s.url + "/runs"))
	passes(second, 4000, false, closeTab)
}

func TestATabMendsItsLinkOrGetsOut(t *testing.T) {
	s := newScene(t)
	line := cable.To(t, strings.TrimPrefix(s.url, "http://"))
	b := openTab(t, "http://"+line.Address+"/runs")
	b.hold("/v1/locks/a", 8000, false)
	line.Reset()
	eventually(t, "a reset end", func() bool { return strings.Contains(s.call("GET /v1/locks/a", "").body, `"epoch":2,"state":"open"`) })
	s.want(s.start(s.lock, "", "-n"), 1, "")
	b.want("return grant.signal.aborted", "false")
	line.Cut()
	s.want(s.start(s.lock, ""), 0, "")
	b.want("return grant.signal.reason.code", `"lost"`)
}

func TestATabIsToldOfARevokedLease(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	b := openTab(t, s.url+"/runs")
	b.eval(`const { lock } = await import("/setmeet.js");
		await new Promise((inside) => {
			lock("/v1/locks/a", { ttl: 3600000 }, ({ signal }) => new Promise((leave) => {
				signal.onabort = leave;
				inside();
			})).catch((error) => { window.code = error.code; });
		})`)
	s.call("DELETE /v1/locks/a", "").want(t, 204, "")
	b.until(`window.code === "lost"`)
}

func TestTheLockPage(t *testing.T) {
	s := startServer(t, "--public", "--token", "t")
	b := openTab(t, s.url+"/lock")
	b.until(`$("state").textContent.startsWith("1 peer")`)
	b.eval(`$("add-five").click(); document.querySelector("[value=never]").click()`)
	b.until(`document.querySelectorAll("#tree .own").length === 6 && !document.querySelector("#tree :is(.inside, .waiting, .unknown)")`)
	b.until(`document.querySelectorAll("#edges [visibility=visible]").length === 5 && document.querySelectorAll("#tree .token").length === 1`)

	// While one is inside, the others queue behind it.
	b.eval(`$("take").click()`)
	b.until(`$("take").textContent === "Release it" && /fence is \d+/.test($("fence").textContent)`)
	b.eval(`document.querySelector("[value=fast]").click()`)
	b.until(`$("queue").querySelectorAll(".waiting").length === 5 && $("queue").querySelector(".peer").matches(".inside")`)
	b.eval(`$("take").click()`)
	b.until(`/for [1-9]\d+ requests/.test($("counted").textContent)`)
	b.want(`const [counted, expected] = [...$("costs").querySelectorAll("dd")].map((dd) => dd.textContent).filter(Boolean);
		return [counted > 0 && counted <= 6, expected]`, `[true,"2.28"]`)

	b.show(false)
	eventually(t, "the tab away", func() bool {
		return strings.Contains(s.call("GET /v1/locks/demo-tabs", "").body, `"members":[],"away":1`)
	})
	other := openTab(t, s.url+"/lock")
	other.until(`$("state").textContent.startsWith("1 peer · 1 tab away")`)
	b.show(true)
	b.until(`$("state").textContent.startsWith("7 peers · epoch") && $("alert").hidden`)
	other.until(`document.querySelectorAll("#tree .peer:not(.own, .unknown)").length === 6`)
}

func TestTheLockPageUnderAPrefix(t *testing.T) {
	s := startServer(t, "--public", "--token", "t")
	// Every path outside the prefix is a 404.
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	front := httptest.NewServer(http.StripPrefix("/tools/setmeet", proxy))
	t.Cleanup(front.Close)
	base := front.URL + "/tools/setmeet/"

	b := openTab(t, base+"lock")
	b.until(`$("state").textContent.startsWith("1 peer")`)
	b.eval(`$("take").click()`)
	b.until(`$("take").textContent === "Release it"`)
	b.want(fmt.Sprintf(`return [...document.querySelectorAll("[href], [src]")].map((e) => e.href ?? e.src).filter((to) => !to.startsWith(%q))`, base), "[]")
	b.eval(`$("take").click()`)
	run(t, "lock", "-w", "60", base+"v1/locks/demo-tabs", "--", "true")
}

func TestTheLockPageWhenThingsGoWrong(t *testing.T) {
	s := startServer(t)
	const still = `document.querySelector("[value=never]").click()`
	const isInside = `$("take").textContent === "Release it"`
	const queued = `$("queue").querySelectorAll(".waiting").length`
	b := openTab(t, s.url+"/lock")
	b.eval(still + `; window.counts = new Set();
		new MutationObserver(() => counts.add($("counted").textContent)).observe($("counted"), { childList: true })`)
	holder := openTab(t, s.url+"/lock")
	holder.eval(still + `; $("take").click()`)
	holder.until(isInside)

	b.eval(`$("take").click()`)
	holder.until(queued + ` === 1`)
	b.eval(`$("take").click()`)
	b.wantText("fence", "left the queue")
	holder.until(queued + ` === 0`)
	holder.want(`return `+isInside, "true")

	// The reset after a holder has gone gives the waiter a token that no message brought.
	b.eval(`$("take").click()`)
	holder.until(queued + ` === 1`)
	holder.do(chromedp.Navigate("about:blank"))
	b.until(isInside + ` && $("queue").querySelector(".inside.own")`)
	b.want(`return [...counts].filter((text) => text.includes("-"))`, "[]")

	s.call("DELETE /v1/locks/demo-tabs", "").want(t, 204, "")
	b.until(`!$("lost").hidden`)
	b.wantText("lost", "You have lost the lock", "the server has ended every membership")

	var member *client.Mutex
	for range 32 {
		member = must(must(client.New(s.url, client.Options{})).Mutex("demo-full", client.MutexOptions{TTL: 30 * time.Second}))
		defer member.Close()
		_, _, err := member.Lock(t.Context())
		must(0, err)
		must(0, member.Unlock())
	}
	b.do(chromedp.Navigate(s.url + "/lock?name=full"))
	b.until(`$("full").innerText.includes("joins as soon as") && $("take").disabled`)
	must(0, member.Close())
	b.until(`!$("take").disabled`)
	b.eval(`$("take").click()`)
	b.until(isInside)
}
