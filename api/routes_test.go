package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/setmeet/setmeet/api"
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

func TestCompression(t *testing.T) {
	t.Parallel()
	s, text := serve(t, api.Config{}), numbers(50_000)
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

func TestOpenAPIDescribesTheRoutes(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	var document struct {
		Paths map[string]map[string]struct{ RequestBody any }
	}
	text := s.call("GET /openapi.json", "").want(t, 200, `"openapi":"3\.1.*"name":"ignore-case"`).body
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(text, `"#/components/schemas/ErrorModel"`) {
		t.Error("a failure is described without its code")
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
