package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"github.com/setmeet/setmeet/internal/workload"
)

// A timedTab calls one server's module with a file, against that server's set "a".
type timedTab struct {
	tab
	url, file string
	// These are the first call in each page, and the second.
	first, again timings
}

// timings are seconds on the clock, and of CPU time in all the browser's processes.
type timings struct{ clock, cpu []float64 }

// measure loads a new page, and calls the module twice.
func (b *timedTab) measure(wantSize int) {
	b.do(chromedp.Navigate(b.url + "/healthz"))
	b.eval(`document.body.append(Object.assign(document.createElement("input"), { type: "file", id: "file" }))`)
	b.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{b.file}))
	for _, times := range []*timings{&b.first, &b.again} {
		before := b.cpuTimes()
		times.clock = append(times.clock, b.call(wantSize))
		spent := 0.0
		for process, seconds := range b.cpuTimes() {
			spent += seconds - before[process]
		}
		times.cpu = append(times.cpu, spent)
	}
}

func (b *timedTab) cpuTimes() map[int64]float64 {
	byProcess := map[int64]float64{}
	for _, process := range must(chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, cdp.Empty{})).ProcessInfo {
		byProcess[process.ID] = process.CPUTime
	}
	return byProcess
}

func (b *timedTab) call(wantSize int) (seconds float64) {
	return must(strconv.ParseFloat(b.eval(fmt.Sprintf(`const { intersect } = await import("/setmeet.js");
		const start = performance.now();
		const { matches } = await intersect($("file").files[0], "/v1/sets/a", { blobs: true });
		if (matches.size !== %d) throw new Error("the matches have " + matches.size + " bytes");
		return (performance.now() - start) / 1000`, wantSize)), 64))
}

func medianOf(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medianRatio compares each time with the one that was taken beside it, so that a change of load cancels.
func medianRatio(before, after []float64) float64 {
	var ratios []float64
	for i := range before {
		ratios = append(ratios, before[i]/after[i])
	}
	return medianOf(ratios)
}

// BenchmarkBrowser has this program's module and the release's take turns in one tab
// with a file of 1e6 lines. Each meets its own server.
func BenchmarkBrowser(b *testing.B) {
	const n = 1_000_000
	const lineSize = 65
	program := releasedProgram(b)
	for _, common := range []int{0, n / 2, n - n/200, n} {
		b.Run(fmt.Sprint("common=", common), func(b *testing.B) {
			mine, theirs, _ := workload.Workload{Mine: n, Theirs: n, Common: common}.Elements(1)
			file := hexLines(b, mine)
			set := "a=" + hexLines(b, theirs)
			old := startCommand(b, exec.Command(program, "serve", "--listen", "127.0.0.1:0", "--data", b.TempDir(), set))
			page := openTab(b, "about:blank")
			released := timedTab{tab: page, url: old.url, file: file}
			current := timedTab{tab: page, url: startServer(b, set).url, file: file}
			for b.Loop() {
				released.measure(lineSize * common)
				current.measure(lineSize * common)
			}
			b.ReportMetric(0, "ns/op")
			reportTimings(b, "first", released.first, current.first)
			reportTimings(b, "again", released.again, current.again)
		})
	}
}

func reportTimings(b *testing.B, call string, released, current timings) {
	b.ReportMetric(medianOf(current.clock), call+"-s")
	b.ReportMetric(medianRatio(released.clock, current.clock), call+"-ratio")
	b.ReportMetric(medianOf(current.cpu), call+"-cpu-s")
	b.ReportMetric(medianRatio(released.cpu, current.cpu), call+"-cpu-ratio")
}
