package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/setmeet/setmeet/intersect"
)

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

func TestRoutes(t *testing.T) {
	t.Parallel()
	s := startServer(t, "file="+writeFile(t, "b\na\nb\n"))
	const a = " /v1/sets/a"
	for _, step := range []struct {
		request, body, header string
		status                int
		want                  string
	}{
		{"GET" + a, "", "", 404, `no set named \\"a\\"`},
		{"PATCH" + a, `{}`, "", 404, "no set"},
		{"POST" + a + "/elements", "x", "", 404, "no set"},
		{"DELETE" + a, "", "", 404, "no set"},
		{"PUT" + a, "", "", 201, `"count":0,"key_rules":"text/1"`},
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

		{"PUT" + a + "?key=b&key=a", "a,b\n1,2\n", "", 200, `"key_rules":"text/1\+columns2"`},
		{"PATCH" + a, `{"add": ["3"]}`, "", 422, "not a key of 2 columns"},
		{"PUT" + a, "a,b\n1,2\n", "", 200, `"warnings":\["it looks like a table`},
		{"PUT" + a, "caf\xe9\n", "", 200, `"warnings":\["line 1 is not UTF-8`},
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

func TestCompression(t *testing.T) {
	t.Parallel()
	s, text := startServer(t), numbers(0, 50_000)
	for encoding, open := range map[string]func(io.Reader) io.Reader{
		"gzip": func(r io.Reader) io.Reader { return must(gzip.NewReader(r)) },
		"zstd": func(r io.Reader) io.Reader { return must(zstd.NewReader(r, zstd.WithDecoderConcurrency(1))) },
	} {
		s.call("PUT /v1/sets/"+encoding, compressed(encoding, text), "Content-Encoding: "+encoding).want(t, 201, `"count":50000`)
		s.call("PATCH /v1/sets/"+encoding, compressed(encoding, `{"add": ["x"]}`), "Content-Encoding: "+encoding).want(t, 200, `"count":50001`)
		got := s.call("GET /v1/sets/"+encoding+"/elements", "", "Accept-Encoding: "+encoding)
		if got.header.Get("Content-Encoding") != encoding || string(must(io.ReadAll(open(strings.NewReader(got.body))))) != text+"x\n" {
			t.Errorf("%s: got %v", encoding, got.header)
		}
	}
}

func TestPreconditions(t *testing.T) {
	t.Parallel()
	s := startServer(t)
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

func TestConcurrentChangesLoseNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t)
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

func TestASessionKeepsItsVersion(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServer(t, "--data", dir)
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
	eventually(t, "the old files go", func() bool { return len(storedFiles(dir, "*")) == 0 })
}

func TestOpenAPIDescribesTheRoutes(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	var document struct {
		Paths map[string]map[string]struct{ RequestBody any }
	}
	text := s.call("GET /openapi.json", "").want(t, 200, `"openapi":"3\.1.*"name":"ignore-case"`).body
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/v1/sets": "get", "/v1/sets/{name}": "delete get patch put", "/v1/sets/{name}/elements": "get post",
		"/v1/sets/{name}/intersect": "get", "/healthz": "get", "/metrics": "get",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(document.Paths[path])), " "); got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
		for method, operation := range document.Paths[path] {
			if (operation.RequestBody != nil) != strings.HasPrefix(method, "p") {
				t.Errorf("%s %s has the body %v", method, path, operation.RequestBody)
			}
		}
	}
}
