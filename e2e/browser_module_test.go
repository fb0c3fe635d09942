package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/internal/workload"
)

func startFruitServer(t *testing.T, args ...string) *server {
	return startServer(t, append(args, "--token", "t", "--read-token", "reader", "-i", "fruit="+writeFile(t, "pear\näpfel\nfig\n"),
		"photos="+filepath.Dir(writeFile(t, "photo")))...)
}

func TestModuleFromAnotherOrigin(t *testing.T) {
	site := httptest.NewServer(http.FileServer(http.Dir("../frontend/testdata")))
	defer site.Close()
	b := openTab(t, site.URL)
	script := `const setmeet = await import("%s/setmeet.js"); return (await import("/module.mjs")).check(setmeet, "%[1]s").catch((e) => e.message)`
	b.want(fmt.Sprintf(script, startFruitServer(t, "--allow-origin", site.URL).url), `"passed"`)
	if got := b.eval(fmt.Sprintf(script, startFruitServer(t).url)); !strings.Contains(got, "with --allow-origin "+site.URL) {
		t.Errorf("without leave, got %s", got)
	}
}

func TestWasmReplaysTheNativeTranscripts(t *testing.T) {
	t.Parallel()
	need(t, "install Node.js", "node")
	runner := filepath.Join(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))), "lib", "wasm", "go_js_wasm_exec")
	cmd := exec.Command("go", "test", "-exec", `env -i "PATH=`+os.Getenv("PATH")+`" bash `+runner, "-v", "-run", "^TestTranscripts|^TestLines$", "../intersect", "../internal/records")
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestTranscripts/coded") {
		t.Errorf("%v: %s", err, out)
	}
}

// BenchmarkBrowser has a tab and the command, on one core and without assembly,
// take turns with a file of 1e6 lines against one server.
func BenchmarkBrowser(b *testing.B) {
	const n = 1_000_000
	portable := filepath.Join(b.TempDir(), "setmeet")
	must(0, exec.Command("go", "build", "-tags", "purego", "-o", portable, "../cmd/setmeet").Run())
	for _, common := range []int{0, n / 2, n - n/200, n} {
		b.Run(fmt.Sprint("common=", common), func(b *testing.B) {
			mine, theirs, _ := workload.Workload{Mine: n, Theirs: n, Common: common}.Elements(1)
			file, s := hexLines(b, mine), startServer(b, "a="+hexLines(b, theirs))
			page := openPage(b, s.url)
			page.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{file}))
			var wasm, native time.Duration
			for b.Loop() {
				start := time.Now()
				page.want(`const { intersect } = await import("/setmeet.js");
					return (await intersect($("file").files[0], "/v1/sets/a", { blobs: true })).matches.size`, fmt.Sprint(65*common))
				wasm, start = wasm+time.Since(start), time.Now()
				cmd := exec.Command(portable, "intersect", file, s.url+"/v1/sets/a")
				if common == 0 {
					cmd.Args = append(cmd.Args, "-v") // or it would not read the file again, as the tab does
				}
				cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1", "BLAKE3_PUREGO=1")
				must(0, cmd.Run())
				native += time.Since(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(wasm.Seconds()/float64(b.N), "tab-s")
			b.ReportMetric(native.Seconds()/float64(b.N), "native-s")
			b.ReportMetric(float64(wasm)/float64(native), "ratio")
		})
	}
}
