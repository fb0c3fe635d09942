package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/setmeet/setmeet/bench"
)

const (
	shortRun = `{"workloads": [{"mine": 300, "theirs": 200, "common": 50}], "links": ["loopback"], "trials": 2, "label": "<b>x</b>"}`
	longRun  = `{"workloads": [{"mine": 1000, "theirs": 1000}], "links": ["mobile"], "trials": 1000}`
)

func (s *server) startRun(t *testing.T, body string) string {
	t.Helper()
	return s.call("POST /v1/runs", body).want(t, 202, `"id":"\w+","status":"queued"`).header.Get("Location")
}

func (s *server) awaitRun(t *testing.T, path, text string) {
	t.Helper()
	eventually(t, path+" read "+text, func() bool { return strings.Contains(s.call("GET "+path, "").body, text) })
}

func TestARunThatDiesLeavesTheServerUp(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/task"); err != nil {
		t.Skip("needs /proc to find the worker")
	}
	s := startServer(t)
	run := s.startRun(t, longRun)
	s.awaitRun(t, run, `"doing"`)
	for _, path := range must(filepath.Glob("/proc/" + strconv.Itoa(s.cmd.Process.Pid) + "/task/*/children")) {
		for child := range strings.FieldsSeq(string(must(os.ReadFile(path)))) {
			must(0, syscall.Kill(must(strconv.Atoi(child)), syscall.SIGKILL))
		}
	}
	s.awaitRun(t, run, "signal: killed")
	s.awaitRun(t, s.startRun(t, shortRun), `"done"`)
}

func TestBadRunsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--public", "--token", "t", "-i", "folded="+writeFile(t, "a"))
	const owner = "Authorization: Bearer t"
	for body, want := range map[string]string{
		`{"against": "http://127.0.0.1:1"}`:                           "unknown field",
		`{"kind": "other"}`:                                           "no kind",
		`{"suite": "all"}`:                                            "no suite",
		`{"methods": ["magic"]}`:                                      "no method",
		`{"links": ["127.0.0.1:1"]}`:                                  "no link",
		`{"trials": -1}`:                                              "trials",
		`{"trials": "3"}`:                                             "trials cannot be this string",
		`{"trials": 1000}`:                                            "sessions, beyond",
		`{"workloads": ["../x"]}`:                                     "no workload",
		`{"workloads": [null]}`:                                       "workload",
		`{"workloads": [{"files": ["a", "b"]}]}`:                      "a workload is",
		`{"workloads": [{"mine": 1, "theirs": 1, "common": 2}]}`:      "no more in common",
		`{"workloads": [{"mine": 9000000000000000000, "theirs": 1}]}`: "beyond the limit",
		`{"workloads": [{"mine": 999999, "theirs": 1, "key_bytes": 4096}]}`: "beyond the limit",
		`{"workloads": [{"sets": ["folded", "none"]}]}`:                     "no set named",
		`{"workloads": [{"sets": ["folded", "sample-1k"]}]}`:                "different key rules",
	} {
		s.call("POST /v1/runs", body, owner).want(t, 422, want)
	}
	s.call("POST /v1/runs", "{", owner).want(t, 400, "not JSON")
	s.call("POST /v1/runs", strings.Repeat(" ", 1<<17), owner).want(t, 413, "for a run")
	s.call("POST /v1/runs", "{}").want(t, 401, "token")
	s.call("DELETE /v1/runs/published", "").want(t, 401, "token")
	s.call("GET /v1/runs", "").want(t, 200, `^{"runs":\[{"id":"published"[^{]*{[^{]*}}\]}`)
	eventually(t, "a full queue", func() bool { return s.call("POST /v1/runs", longRun, owner).status == 429 })
}

func TestBenchInABrowser(t *testing.T) {
	s := startServer(t)
	b := openPage(t, s.url)
	b.choose("size", "3")
	b.press("run")
	saved := b.download("save-run", "run.json")
	if got := run(t, "bench", "report", "--format", "csv", writeFile(t, saved)); !strings.Contains(got, ",auto,real,wasm,1000,100000,250,1,") || !strings.Contains(got, ",naive,real,wasm,") {
		t.Errorf("the page's run is\n%s", got)
	}

	s.call("POST /v1/runs/import", saved).want(t, 201, "")

	r := must(bench.ParseUntrustedRun([]byte(run(t, "bench", "run", "--peer", "wasm", "--workload", "900,800,700", "--link", "lan", "--trials", "1", "-o", "-"))))
	bytes := map[string]int64{}
	for _, c := range r.Cells {
		bytes[c.Method+" "+c.Peer] = c.Samples[0].BytesSent + c.Samples[0].BytesReceived
	}
	if len(r.Cells) != 10 || bytes["paper wasm"] != bytes["paper native"] || bytes["naive wasm"] < 1700*32 || r.Machine.Browser == "" {
		t.Errorf("got %v in %q", bytes, r.Machine.Browser)
	}
}
