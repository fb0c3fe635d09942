package api_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/bench"
)

const smallLockRun = `{"format":1,"kind":"lock","started":"2026-01-02T03:04:05Z",
"locks":[{"peers":2,"load":"light","method":"direct","samples":[{"seconds":1,"entries":9,"hand_overs":4,"messages":8}]}]}`

// edited returns smallRun with each old text replaced by the new one that follows it.
func edited(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(smallRun) }

// repeated returns n items for a JSON list, each with a comma after it and its number in place of #.
func repeated(n int, item string) string {
	var list strings.Builder
	for i := range n {
		list.WriteString(strings.ReplaceAll(item, "#", fmt.Sprint(i)) + ",")
	}
	return list.String()
}

// keep imports a run file, and returns its path.
func (s *service) keep(t *testing.T, query, file string, headers ...string) string {
	t.Helper()
	got := s.call("POST /v1/runs/import"+query, file, headers...).want(t, 201, `"status":"done"`)
	location := got.header.Get("Location")
	got.want(t, 201, `"id":"`+path.Base(location)+`"`)
	return location
}

func TestABadRunFileIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	before := func(list, items string) string { return edited(`"`+list+`":[`, `"`+list+`":[`+items) }
	for _, c := range []struct{ file, want string }{
		{"", "not a run file"},
		{"<html>", "not a run file"},
		{smallRun[:200], "not a run file"},
		{edited(`"format":1`, `"format":99`), "update setmeet"},
		{edited(`"intersect"`, `"other"`), "no cells of its kind"},
		{edited(`"seed":1`, `"seed":"1"`), "damaged"},
		{edited(`"started":"2026-01-02T03:04:05Z",`, ""), "date"},
		{edited(`"abc"`, `"a\u001b[2J"`), "cannot be printed"},
		{edited(`"seed":1`, `"label":"`+strings.Repeat("x", 201)+`"`), "label may have"},
		{edited(`"seed":1`, `"notes":["`+strings.Repeat("x", 20_001)+`"]`), "a note, beyond"},
		{edited(`"seed":1`, `"locks":[{}]`), "both kinds"},
		{edited(`"any"`, `"a\nb"`), "one short line"},
		{edited(`"auto"`, `""`), "cannot name a method"},
		{edited(`"link":"loopback"`, `"link":"wan"`), "does not list"},
		{edited(`"workload":"30,20,5"`, `"workload":"x"`), "does not list"},
		{edited(`"native"`, `"other"`), "the peer"},
		{edited(`:107`, `:-107`), "impossible figure -107"},
		{edited(`"latency_ms":1`, `"latency_ms":1e308`), "impossible figure"},
		{edited(`"latency_ms":1`, `"latency_ms":1e-308`), "impossible figure"},
		{edited(`"common":5`, `"common":21`), "impossible figure"},
		{before("links", `{"name":"loopback"},`), "twice"},
		{before("links", repeated(32, `{"name":"#"}`)), "33 links, beyond"},
		{before("workloads", repeated(200, `{"name":"#"}`)), "201 workloads, beyond"},
		{before("cells", repeated(32, `{"method":"#"}`)), "33 methods, beyond"},
		{before("cells", repeated(5000, `{}`)), "5001 cells, beyond"},
		{before("cells", repeated(50, `{"samples":[`+repeated(999, `{}`)+`{}]}`)), "50001 samples, beyond"},
		{before("samples", repeated(1000, `{}`)), "in one cell, beyond"},
		{before("samples", repeated(100_000, `{}`)), "more values"},
		{edited(`"seed":1`, `"notes":[`+repeated(200, `"`+strings.Repeat("<", 19_000)+`"`)+`""]`), "larger than the limit"},
		{strings.Replace(smallLockRun, "light", "heavy", 1), "the load"},
		{strings.Replace(smallLockRun, `"entries":9`, `"entries":0`, 1), "damaged"},
	} {
		s.call("POST /v1/runs/import", c.file).want(t, 422, c.want)
	}
	huge := compressed("zstd", smallRun+strings.Repeat(" ", bench.UntrustedRunMax))
	s.call("POST /v1/runs/import", huge, "Content-Encoding: zstd").want(t, 413, "16 MiB")
	s.call("POST /v1/runs/import?branch=a%0Ab", smallRun).want(t, 422, "cannot be printed")
	s.call("GET /v1/runs", "").want(t, 200, `^{"runs":\[{"id":"published"`)
}

func TestAnImportedRunIsKeptWhole(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(smallRun))
	published := string(must(bench.Published()).JSON())
	for sent, file := range map[string]string{utf16: smallRun, "\ufeff" + smallRun: smallRun, smallLockRun: smallLockRun, published: published} {
		got := s.call("GET "+s.keep(t, "", sent)+"/report?format=json", "").body
		if got != string(must(bench.ParseRun([]byte(file))).JSON()) {
			t.Errorf("sent %.100q, and got %.300q", sent, got)
		}
	}
}

func TestAnImportedRunsTextStaysText(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	const markup = "<script>x</script>"
	file := edited("30,20,5", markup, "auto", markup, "loopback", markup, "abc", markup, "any", markup)
	run := s.keep(t, "?branch=%3Cscript%3E&testbed=%3Cscript%3E&label=%3Cscript%3E", file)
	for _, route := range []string{run + "/report", run + "/compare/" + path.Base(run), "/v1/history?branch=%3Cscript%3E"} {
		got := s.call("GET "+route, "").want(t, 200, "&lt;script")
		if strings.Contains(got.body, "<script") || !strings.Contains(got.header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s could run a script", route)
		}
	}
}

func TestVisitorsSeeAnImportOnlyIfItsSetsWereGenerated(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Public: true, Token: "full", ReadToken: "read"})
	s.call("POST /v1/runs/import", smallRun).want(t, 401, "")
	s.call("POST /v1/runs/import", smallRun, "Authorization: Bearer read").want(t, 403, "")
	ownFiles := edited("30,20,5", "customers.txt and leads.txt")
	for _, c := range []struct {
		query, file string
		status      int
	}{
		{"", smallRun, 200},
		{"", smallLockRun, 200},
		{"", string(must(bench.Published()).JSON()), 200},
		{"", ownFiles, 401},
		{"?public", ownFiles, 200},
		{"?public=false", smallRun, 401},
	} {
		s.call("GET "+s.keep(t, c.query, c.file, "Authorization: Bearer full"), "").want(t, c.status, "")
	}
}

func TestAComparisonHasThreeFormatsAndEveryThreshold(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	before := s.keep(t, "", smallRun)
	after := s.keep(t, "", edited(":107", ":150", `"messages":3`, `"messages":4`))
	route := "GET " + after + "/compare/" + path.Base(before)
	s.call(route, "").want(t, 200, `(?s)^<!doctype html>.*2 regressions`)
	s.call(route+"?format=md", "").want(t, 200, `(?s)^#.*2 regressions`)
	s.call(route+"?format=json", "").want(t, 200, `"verdict": "regression"`)
	s.call(route+"?format=json&threshold=bytes=50", "").want(t, 200, `"verdict": "regression"`)
	s.call(route+"?format=json&threshold=bytes=50,messages=50", "").want(t, 200, `"verdict": "pass"`)
	s.call(route+"?format=json&threshold=bytes=50&threshold=messages=50", "").want(t, 200, `"verdict": "pass"`)
	s.call(route+"?format=csv", "").want(t, 422, "format")
}

func TestAHistorySurvivesADamagedRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, api.Config{Data: dir})
	damaged := path.Base(s.keep(t, "?branch=b", smallRun))
	whole := path.Base(s.keep(t, "?branch=b", smallRun))
	must(0, os.Truncate(filepath.Join(dir, "runs", damaged+".run"), 100))
	s.call("GET /v1/history?branch=b", "").want(t, 200, `(?s)1 run of.*leaves out 1 run that the server cannot read.*href="runs/`+whole+`/report"`)
}

func TestAHistorySaysHowManyOlderRunsItLeavesOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	storeRun(dir, "first", time.Now())
	// A run's id is its file's name, so copies spare a thousand flushes of the disk.
	file := must(os.ReadFile(filepath.Join(dir, "runs", "first.run")))
	for i := range 1000 {
		must(0, os.WriteFile(filepath.Join(dir, "runs", fmt.Sprint("copy", i, ".run")), file, 0o600))
	}
	s := serve(t, api.Config{Data: dir})
	s.call("GET /v1/history", "").want(t, 200, `(?s)1,?000 runs.*leaves out 2 older runs`) // One is the published run.
	s.call("GET /v1/history?format=json", "").want(t, 200, `"left_out": {\s*"older": 2\s*}`)
}

func TestOpenAPIDescribesRunsAsTheyAre(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{External: map[string]string{"mine": "python3 secret.py"}})
	text := s.call("GET /openapi.json", "").want(t, 200, `"/v1/history".*"/v1/runs/import".*"/v1/runs/{id}/cancel"`).body
	if strings.Contains(text, "secret.py") {
		t.Error("the description has an external method's command")
	}
	var document struct {
		Components struct{ Schemas map[string]*huma.Schema }
	}
	must(0, json.Unmarshal([]byte(text), &document))
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	for name, schema := range document.Components.Schemas {
		schema.PrecomputeMessages()
		schemas.Map()[name] = schema
	}
	for _, c := range []struct {
		schema, value string
		fits          bool
	}{
		{"Run", smallRun, true},
		{"Run", smallLockRun, true},
		{"Run", string(must(bench.Published()).JSON()), true},
		{"Run", edited(":107", `:"107"`), false},
		{"NewRun", `{"methods": ["auto", "mine"], "links": ["wan", "20ms,100Mbit"], "workloads": ["high", {"mine": 5}, {"sets": ["a", "b"]}]}`, true},
		{"NewRun", `{"kind": "lock", "methods": ["direct"], "workloads": ["8-saturated"]}`, true},
		{"NewRun", `{"methods": ["magic"]}`, false},
		{"NewRun", `{"links": ["moon"]}`, false},
	} {
		var value any
		must(0, json.Unmarshal([]byte(c.value), &value))
		var result huma.ValidateResult
		huma.Validate(schemas, schemas.Map()[c.schema], huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
		if fits := len(result.Errors) == 0; fits != c.fits {
			t.Errorf("%.100s as a %s: %.300v", c.value, c.schema, fmt.Sprint(result.Errors))
		}
	}
}
