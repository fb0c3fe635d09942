package e2e

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/api"
)

// mount returns the URL of a service under a prefix. A request outside the prefix fails the test.
func mount(t *testing.T) string {
	handler := must(api.NewHandler(t.Context(), api.Config{Data: t.TempDir(), Grace: -1, Logger: slog.New(slog.DiscardHandler)}))
	mux := http.NewServeMux()
	mux.Handle("/tools/setmeet/", http.StripPrefix("/tools/setmeet", handler))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/favicon.ico" {
			t.Errorf("%s %s is outside the prefix", r.Method, r.URL)
		}
		http.NotFound(w, r)
	})
	host := httptest.NewServer(mux)
	t.Cleanup(host.Close)
	t.Cleanup(func() { must(0, handler.Close()) })
	return host.URL + "/tools/setmeet"
}

func TestTheCommandUnderAPrefix(t *testing.T) {
	t.Parallel()
	url := mount(t)
	set := url + "/v1/sets/a"
	run(t, "sets", "put", set, writeFile(t, "apple\n"))
	run(t, "sets", "add", set, writeFile(t, "pear\n"))
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"sets", "get", set}, "apple\npear\n"},
		{[]string{"sets", "ls", url}, "a  2  "},
		{[]string{"intersect", writeFile(t, "pear\nplum\n"), set}, "pear\n"},
		{[]string{"lock", url + "/v1/locks/jobs", "--", "sh", "-c", "echo $SETMEET_LOCK"}, "jobs\n"},
	} {
		if got := run(t, c.args...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.args, got, c.want)
		}
	}
	run(t, "sets", "rm", set)
}

func TestThePagesUnderAPrefix(t *testing.T) {
	b := openPage(t, mount(t))
	b.press("run")
	b.wantText("headline", "25,000 keys")
	b.eval(`$("upload-panel").open = true`)
	b.do(chromedp.SetUploadFiles(chromedp.ID("upload-file"), []string{writeFile(t, "apple\n")}))
	b.choose("upload-name", "stored")
	b.press("upload")
	b.until(`$("set").value === "stored"`)
	b.want(`return broken`, `[]`)

	follow := func(link string) {
		t.Helper()
		target := b.eval(`return [...document.querySelectorAll("nav a")].find((a) => a.textContent === "` + link + `").href`)
		b.do(chromedp.Navigate(strings.Trim(target, `"`)))
	}
	follow("Lock")
	b.until(`$("state").textContent.startsWith("1 peer")`)

	follow("Benchmarks")
	const report = `$("report").contentDocument?.body?.innerText`
	b.until(report)
	b.choose("what", "sizes")
	b.choose("label", "under a prefix")
	b.eval(`for (const input of $("sizes").querySelectorAll("input")) input.value = 50; $("start").click()`)
	b.until(report + `?.includes("under a prefix")`)
}
