package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
	"github.com/setmeet/setmeet/intersect"
)

// A starter starts a service, each time on the same data.
type starter func(args ...string) *server

// TestContract holds both stores to the same behaviour. In the cluster, no two
// requests in a row go to the same replica.
func TestContract(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, starter){
		"routes": routes, "preconditions": preconditions, "concurrent changes": concurrentChangesLoseNothing,
		"versions": aSessionKeepsItsVersion, "runs": runsByREST, "locks": locksAndFences, "restart": aRestartLosesNothing,
		"layers": changesToALargeSet,
	} {
		t.Run(name+"/directory", func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			test(t, func(args ...string) *server { return startServer(t, append(args, "--data", dir)...) })
		})
		t.Run(name+"/cluster", func(t *testing.T) {
			t.Parallel()
			node := natstest.Lone(t)
			// Only these wait for the lease of a killed replica. The others must not lose one to a stall.
			lease := "1m"
			if name == "runs" || name == "restart" {
				lease = briefLease.String()
			}
			test(t, func(args ...string) *server {
				args = append(args, "--nats", node.URL(), "--nats-lease", lease)
				return &server{replicas: []*server{startServer(t, args...), startServer(t, args...)}}
			})
		})
	}
}

// files returns those of the sets, on every process's disk.
func (s *server) files() (all []string) {
	for _, replica := range s.replicas {
		all = append(all, replica.files()...)
	}
	if s.cmd != nil {
		var dir string
		for i, arg := range s.cmd.Args {
			if arg == "--data" {
				dir = s.cmd.Args[i+1]
			}
		}
		all = append(must(filepath.Glob(filepath.Join(dir, "sets", "*"))), must(filepath.Glob(filepath.Join(dir, "copies", "*")))...)
	}
	return all
}

func routes(t *testing.T, start starter) {
	s := start("file=" + writeFile(t, "b\na\nb\n"))
	const a = " /v1/sets/a"
	const form = "Content-Type: application/x-www-form-urlencoded"
	for _, step := range []struct {
		request, body, header string
		status                int
		want                  string
	}{
		{"GET" + a, "", "", 404, `no set named \\"a\\"`},
		{"PATCH" + a, `{}`, "", 404, "no set"},
		{"POST" + a + "/elements", "x", "", 404, "no set"},
		{"DELETE" + a, "", "", 404, "no set"},
		{"PUT" + a, "", "", 201, `"count":0,"key_rules":"text/1\+trim"`},
		{"GET" + a + "/elements", "", "", 200, `\A\z`},
		{"PUT" + a + "?ignore-case&trim=true", "\ufeff One\r\n\r\ntwo\nONE", "Content-Type: application/json", 200, `"count":2,"key_rules":"text/1\+fold\+trim"`},
		{"PATCH" + a, `{"add": [" Thrée ", "two", " "], "remove": ["ONE\r\n", "absent"]}`, "Content-Type: text/plain", 200, `"count":2`},
		{"POST" + a + "/elements?zero", "FOUR\x00two\x00", "", 200, `"count":3`},
		{"GET" + a + "/elements", "", "", 200, `\Atwo\nthrée\nfour\n\z`},
		{"HEAD" + a, "", "", 200, `\A\z`},
		{"GET /v1/sets", "", "", 200, `^{"sets":\[{"name":"a","count":3,.*{"name":"file","count":2,.*"read_only":true`},

		{"POST" + a + "/elements?raw=true", "x", "", 409, "made without --raw"},
		{"PUT" + a + "?raw&trim", "x", "", 422, "cannot go with"},
		{"PUT" + a + "?ignorecase=true", "x", "", 422, `"detail":"query.ignorecase: unknown`},
		{"PUT" + a + "?trim=maybe", "x", "", 422, "query.trim"},
		{"PUT" + a, "x", "Content-Encoding: br", 415, "zstd or gzip"},
		{"PUT" + a, "x", "Content-Encoding: gzip", 400, "Content-Encoding"},
		{"PUT" + a, "", "Content-Encoding: gzip", 400, "Content-Encoding"},
		{"PUT" + a, "", "Content-Encoding: zstd", 400, "Content-Encoding"},
		{"PUT" + a, "x", "Content-Range: bytes 5-5/6", 400, "cannot be resumed"},
		{"PATCH" + a, `{"add": ["x"], "add": ["y"]}`, "", 400, "duplicate"},
		{"PATCH" + a, `{"add": ["\ud800"]}`, "", 400, "surrogate"},
		{"PUT" + a, "plain text", "Content-Encoding: zstd", 400, "Content-Encoding"},
		{"PUT" + a, compressed("gzip", numbers(0, 9999))[:9000], "Content-Encoding: gzip", 400, "cut off"},
		{"PUT" + a, compressed("zstd", numbers(0, 9999))[:2000], "Content-Encoding: zstd", 400, "cut off"},
		{"PUT" + a, compressed("gzip", "x"), "", 415, "Content-Encoding: gzip"},
		{"PUT" + a, "--b\r\n\r\nx\r\n--b--", "Content-Type: multipart/form-data; boundary=b", 415, "is a form"},
		{"PATCH" + a, `{"add": ["x"]`, "", 400, "not JSON"},
		{"PATCH" + a, `{"add": ["x"]} {}`, "", 400, "not JSON"},
		{"PATCH" + a, "{\"add\": [\"\xe9\"]}", "", 400, "UTF-8"},
		{"PATCH" + a, `{"add": [7]}`, "", 422, "/add/0"},
		{"PATCH" + a, `{"add": [null]}`, "", 422, "null"},
		{"PATCH" + a, `{"delete": ["two"]}`, "", 422, "/delete"},
		{"PATCH" + a, `{"add": ["X"], "remove": ["x"]}`, "", 422, "both added and removed"},
		{"GET" + a + "/elements", "", "", 200, `\Atwo\nthrée\nfour\n\z`},

		{"PUT" + a, "\n \n", "", 409, `"code":"empty-upload"`},
		{"PUT" + a + "?key=a", "a,b\n", "", 409, "allow-empty"},
		{"PUT" + a, "onetwo", form, 422, "curl -d drops"},
		{"POST" + a + "/elements", "onetwo", form, 422, "curl -d drops"},
		{"PUT" + a, "a,b\n1,2\n", "Content-Type: text/csv; charset=utf-8", 422, `"code":"needs-key"`},
		{"PUT" + a + "?key=1", "a,b\n1,2\n", "", 422, "--no-header"},
		{"PUT" + a + "?key=a", "a,b\n1,2\n3,4,5\n", "", 422, `"detail":"line 3: .*--ragged.*"code":"wide-row","line":3`},
		{"PUT" + a, "x\ncaf\xe9\n", "", 422, `"code":"encoding","line":2`},
		{"PATCH" + a, `{"add": ["x\u200b"]}`, "", 422, `"code":"invisible-mark"`},
		{"GET" + a + "/elements", "", "", 200, `\Atwo\nthrée\nfour\n\z`},
		{"PUT" + a, "X \n", form, 200, `"count":1,"key_rules":"text/1\+fold\+trim"`},
		{"PUT" + a + "?allow-empty&ignore-case=false", "", "", 200, `"count":0,"key_rules":"text/1\+trim"`},

		{"PUT" + a + "?key=b&key=a&trim=false", "a,b\n1,2\n", "", 200, `"key_rules":"text/1\+columns2","key_columns":\["b","a"\]`},
		{"POST" + a + "/elements?key=a,b", "a,b\n3,4\n", "", 200, `"count":2,.*"key_columns":\["b","a"\]`},
		{"GET" + a + "/elements", "", "", 200, `\A2,1\n4,3\n\z`},
		{"PATCH" + a, `{"add": ["3"]}`, "", 422, "not a key of 2 columns"},
		{"PUT" + a + "?zero", "a\x00a\n\x00b\r\x00c\x00", "", 200, `"count":4,"key_rules":"text/1","public"`},
		{"PATCH" + a, `{"remove": ["a\n", "b\r", "c\n"]}`, "", 200, `"count":1`},
		{"GET" + a + "/elements", "", "", 200, `\Aa\n\z`},
		{"PUT" + a, "\xff\xfea\x00\n\x00", "", 200, `"count":1`},
		{"PATCH" + a, `{"add": ["b\nc"]}`, "", 200, `"count":2`},
		{"GET" + a + "/elements", "", "", 409, "zero=true"},
		{"GET" + a + "/elements?zero=true", "", "", 200, `\Aa\x00b\nc\x00\z`},
		{"GET" + a + "/intersect", "", "", 426, "WebSocket"},
		{"DELETE" + a, "", "", 204, `\A\z`},
		{"GET" + a + "/elements", "", "", 404, "no set"},

		{"GET /v1/sets/file/elements", "", "", 200, `\Ab\na\n\z`},
		{"PUT /v1/sets/file", "x", "", 409, "read-only"},
		{"DELETE /v1/sets/file", "", "", 409, "read-only"},
		{"PUT /v1/sets/..%2Flock", "x", "", 400, "cannot name a set"},
		{"PUT /v1/sets/..", "x", "", 400, "cannot name a set"},
		{"GET /v1/sets/" + strings.Repeat("n", 101), "", "", 400, "cannot name a set"},
		{"POST /v1/sets", "", "", 405, "no route"},
		{"GET /v2", "", "", 404, "no route"},
	} {
		s.call(step.request, step.body, strings.FieldsFunc(step.header, func(rune) bool { return false })...).want(t, step.status, step.want)
	}
}

func preconditions(t *testing.T, start starter) {
	s := start()
	s.call("PUT /v1/sets/a", "x", "If-Match: *").want(t, 412, "If-Match")
	old := s.call("PUT /v1/sets/a", "x", "If-None-Match: *").want(t, 201, "").header.Get("ETag")
	s.call("PUT /v1/sets/a", "y", "If-None-Match: *").want(t, 412, "If-None-Match")
	for _, path := range []string{"", "/elements"} {
		if got := s.call("GET /v1/sets/a"+path, "", `If-None-Match: "other", W/`+old).want(t, 304, `\A\z`); got.header.Get("ETag") != old {
			t.Errorf("a 304 has the ETag %q, want %q", got.header.Get("ETag"), old)
		}
	}
	now := s.call("PATCH /v1/sets/a", `{"add": ["y"]}`, "If-Match: "+old).want(t, 200, "").header.Get("ETag")
	for _, request := range []string{"PUT /v1/sets/a", "PATCH /v1/sets/a", "POST /v1/sets/a/elements", "DELETE /v1/sets/a", "GET /v1/sets/a"} {
		s.call(request, "{}", "If-Match: "+old).want(t, 412, "If-Match")
		s.call(request, "{}", "If-Match: ").want(t, 412, "If-Match")
	}
	s.call("GET /v1/sets/a/elements", "", "If-None-Match: "+old).want(t, 200, `\Ax\ny\n\z`)

	var wins atomic.Int64
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			if s.call("PUT /v1/sets/a", numbers(0, 1000+i), "If-Match: "+now).status == http.StatusOK {
				wins.Add(1)
			}
		})
	}
	if racers.Wait(); wins.Load() != 1 {
		t.Errorf("%d writes replaced one version", wins.Load())
	}
}

func concurrentChangesLoseNothing(t *testing.T, start starter) {
	s := start()
	s.call("PUT /v1/sets/a", numbers(0, 100)).want(t, 201, "")
	var writers sync.WaitGroup
	for i := range 60 {
		writers.Go(func() {
			s.call("PATCH /v1/sets/a", fmt.Sprintf(`{"add": ["%d"], "remove": ["%d"]}`, 100+i, i)).want(t, 200, `"count":100,`)
		})
	}
	writers.Wait()
	if result, err := s.open(t, "a", "").finish(numbers(60, 160), intersect.Options{}); err != nil || result.Common != 100 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// The set is large enough for its changes to become layers, and the last one makes them settle.
func changesToALargeSet(t *testing.T, start starter) {
	s := start()
	s.call("PUT /v1/sets/a", numbers(0, 20_000)).want(t, 201, "")
	want := func(first, end int) {
		t.Helper()
		s.wantElements(t, "a", numbers(first, end))
		if result, err := s.open(t, "a", "").finish(numbers(0, 40_000), intersect.Options{}); err != nil || result.Common != end-first {
			t.Errorf("got %+v, %v", result, err)
		}
	}
	for i := range 5 {
		s.call("PATCH /v1/sets/a", fmt.Sprintf(`{"remove": ["%d"], "add": ["%d"]}`, i, 20_000+i)).want(t, 200, `"count":20000`)
	}
	want(5, 20_005)
	s.kill()
	s = start()
	want(5, 20_005)
	s.call("POST /v1/sets/a/elements", numbers(20_000, 30_000)).want(t, 200, `"count":29995`)
	want(5, 30_000)
}

func aSessionKeepsItsVersion(t *testing.T, start starter) {
	s := start()
	s.call("PUT /v1/sets/a", numbers(0, 1000)).want(t, 201, "")
	first := s.open(t, "a", "")
	s.call("PUT /v1/sets/a", numbers(400, 2000)).want(t, 200, "")
	second := s.open(t, "a", "")
	s.call("DELETE /v1/sets/a", "").want(t, 204, "")
	for want, held := range map[[2]int]session{{500, 500}: first, {100, 1500}: second} {
		rest := 0
		result, err := held.finish(numbers(0, 500), intersect.Options{OnlyTheirs: func([]byte) error { rest++; return nil }})
		if err != nil || [2]int{result.Common, rest} != want {
			t.Errorf("got %+v and %d more, %v; want %v", result, rest, err, want)
		}
	}
	eventually(t, "the old files go", func() bool { return len(s.files()) == 0 })
}

func runsByREST(t *testing.T, start starter) {
	s := start()
	s.call("GET /v1/runs/published/report", "").want(t, 200, "<svg")
	s.call("PUT /v1/sets/a?raw", numbers(0, 500)+"\xff\n").want(t, 201, "")
	s.call("PUT /v1/sets/b?raw", numbers(400, 600)+"\xff\n400\n").want(t, 201, "")

	// Each process takes one run at a time.
	var long string
	for range max(len(s.replicas), 1) {
		long = s.startRun(t, longRun)
		s.awaitRun(t, long, `"doing"`)
	}
	short, stored := s.startRun(t, shortRun), s.startRun(t, `{"workloads": [{"sets": ["a", "b"]}], "links": ["lan"], "trials": 1}`)
	s.call("GET "+short, "").want(t, 200, `"queued"`)
	s.call("GET "+long+"/report", "").want(t, 409, "running")
	s.call("DELETE "+long, "").want(t, 204, "")
	s.call("GET "+stored+"/events", "").want(t, 200, `(?s)\Adata: {.*"status":"done","progress":1,[^\n]*\n\n\z`)
	s.call("GET "+stored+"/report?format=json", "").want(t, 200, `"name":"a and b","mine":501,"theirs":201,"common":101`)

	cut, waiting := s.startRun(t, longRun), s.startRun(t, shortRun)
	s.awaitRun(t, cut, `"doing"`)
	s.kill()
	s = start()
	s.awaitRun(t, waiting, `"done"`)
	s.awaitRun(t, cut, `"failed"`)
	s.call("GET "+cut, "").want(t, 200, "the server stopped")
	s.call("GET "+long, "").want(t, 200, `"cancelled"`)
	for format, want := range map[string]string{"html": "&lt;b&gt;x", "md": `# \\<b`, "csv": "^workload,method,link,peer,", "benchfmt": "BenchmarkIntersect/"} {
		s.call("GET "+short+"/report?format="+format, "").want(t, 200, want)
	}
	s.call("GET "+waiting+"/compare/"+filepath.Base(short), "").want(t, 200, "0 regressions in 6 cells")
	s.call("DELETE "+short, "").want(t, 204, "")
	s.call("GET "+short, "").want(t, 404, "no such run")
	s.call("DELETE /v1/runs/published", "").want(t, 409, "stays")
}

func (s *server) mutex(t *testing.T, ttl time.Duration) *client.Mutex {
	m := must(must(client.New(s.next(), client.Options{})).Mutex("jobs", client.MutexOptions{TTL: ttl}))
	t.Cleanup(func() { m.Close() })
	return m
}

func fenced(fence uint64) string { return "Setmeet-Fence: jobs=" + strconv.FormatUint(fence, 10) }

func locksAndFences(t *testing.T, start starter) {
	s := start()
	s.call("GET /v1/locks/jobs", "").want(t, 404, "no one has joined")
	var fences []uint64
	var members sync.WaitGroup
	var inside sync.Mutex
	for range 4 {
		m := s.mutex(t, time.Minute)
		members.Go(func() {
			for range 10 {
				_, fence, err := m.Lock(t.Context())
				if err != nil || !inside.TryLock() {
					t.Errorf("got %v, or a second holder", err)
					return
				}
				fences = append(fences, fence)
				if got := s.call("PUT /v1/sets/a", "x", fenced(fence)); got.status/100 != 2 {
					t.Errorf("the holder got %+v", got)
				}
				inside.Unlock()
				must(0, m.Unlock())
			}
		})
	}
	members.Wait()
	for range 2 {
		s.call("GET /v1/locks", "").want(t, 200, `^{"locks":\[{"name":"jobs"[^]]*"id":4[^]]*\],"origin":"\w+"}\]}`)
	}
	for range 2 {
		s.call("GET /v1/locks/jobs", "").want(t, 200, `"state":"open".*"id":4`)
	}
	last := fences[len(fences)-1]
	s.call("PUT /v1/sets/a", "y", fenced(last-1)).want(t, 409, "stale")
	s.call("PATCH /v1/sets/a", `{"add": ["x"]}`, fenced(last+1)).want(t, 200, `"count":1`)
	s.call("DELETE /v1/sets/a", "", fenced(last)).want(t, 409, "stale")
	s.call("DELETE /v1/sets/a", "").want(t, 204, "")
	s.call("PUT /v1/sets/a", "y", fenced(last)).want(t, 409, "stale")
}

func aRestartLosesNothing(t *testing.T, start starter) {
	s := start()
	long := strings.Repeat("k", 9<<20) + "\n" + numbers(0, 1000)
	s.call("PUT /v1/sets/a?raw&public", long).want(t, 201, "")
	held, before, err := s.mutex(t, 2*time.Second).Lock(t.Context())
	must(0, err)
	tag := s.call("PATCH /v1/sets/a", `{"add": ["x"]}`, fenced(before+1)).want(t, 200, "").header.Get("ETag")
	s.kill()

	s = start()
	_, after, err := s.mutex(t, time.Minute).Lock(t.Context())
	if err != nil || after <= before || held.Err() == nil {
		t.Errorf("the fence %d followed %d, with %v; the first holder has %v", after, before, err, held.Err())
	}
	s.call("GET /v1/sets/a", "", "If-Match: "+tag).want(t, 200, `"count":1002,"key_rules":"raw/1","public":true`)
	s.wantElements(t, "a", long+"x\n")
	s.call("DELETE /v1/sets/a", "", fenced(before)).want(t, 409, "stale")
}

func compressed(encoding, text string) string {
	if encoding == "zstd" {
		return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	w.Close()
	return out.String()
}
