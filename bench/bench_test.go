package bench_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench"
)

func TestMisuseIsAnError(t *testing.T) {
	measure := func(request bench.Request, options bench.Options) error {
		plan, err := bench.NewPlan(request, options)
		if err != nil {
			return err
		}
		_, err = plan.Measure(t.Context(), nil)
		return err
	}
	sets := func(names ...string) bench.Request {
		return bench.Request{Workloads: []bench.Workload{{Sets: names}}, Links: []string{"loopback"}}
	}
	_, mergeNone := bench.Merge()
	_, mergeKinds := bench.Merge(&bench.Run{Kind: bench.Lock}, &bench.Run{Kind: bench.Intersect})
	_, againstInBrowser := bench.NewPlan(bench.Request{}, bench.Options{Against: "http://server.invalid", Browser: true})
	for _, c := range []struct {
		err  error
		want string
	}{
		{measure(sets("a", "b"), bench.Options{}), "no way to read them"},
		{measure(sets("a"), bench.Options{}), "names two"},
		{againstInBrowser, "--against takes no --link, no --external and no --peer wasm"},
		{mergeNone, "no runs"},
		{mergeKinds, "both the lock and intersections; --site can"},
		{bench.AddToSite(t.TempDir()), "no runs"},
		{bench.NewReport(new(bench.Run)).Write(io.Discard, "pdf"), `no format "pdf"`},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
}

func TestARunHasEveryFormat(t *testing.T) {
	run, err := bench.Published()
	if err != nil {
		t.Fatal(err)
	}
	report := bench.NewReport(run)
	for format, want := range map[bench.Format]string{
		bench.Text:     "Bytes\n-----",
		bench.HTML:     "<svg",
		bench.Markdown: "negentropy is go-nostr's",
		bench.CSV:      "workload,method,",
		bench.Benchfmt: "BenchmarkIntersect/",
		bench.JSON:     `{"format":`,
	} {
		var out bytes.Buffer
		if err := report.Write(&out, format); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s lacks %q: %v", format, want, err)
		}
	}
}
