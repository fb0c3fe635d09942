package api_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{MaxUpload: 64 << 10, MaxKeys: 1000})
	atLimit := strings.Repeat("x", 64<<10)
	s.call("PUT /v1/sets/a", atLimit).want(t, 201, "")
	s.call("PUT /v1/sets/a", numbers(1000)).want(t, 200, "")
	for _, request := range []string{"PUT /v1/sets/a", "POST /v1/sets/a/elements", "PATCH /v1/sets/a"} {
		const want = `64 KiB \(--max-upload\)`
		s.call(request, atLimit+"x").want(t, 413, want)
		s.send(request, io.MultiReader(strings.NewReader(atLimit+"x"))).want(t, 413, want) // of unknown length
		for _, encoding := range []string{"gzip", "zstd"} {
			s.call(request, compressed(encoding, strings.Repeat("\n", 1<<20)), "Content-Encoding: "+encoding).want(t, 413, want)
		}
	}
	s.call("PUT /v1/sets/a", numbers(1001)).want(t, 413, `1,000 keys \(--max-keys\)`)
	s.call("PATCH /v1/sets/a", `{"add": ["x"]}`).want(t, 413, "--max-keys")
	s.wantElements(t, "a", numbers(1000))

	if !testing.Short() {
		s, long := serve(t, api.Config{}), compressed("zstd", strings.Repeat("x", records.MaxSize+1))
		s.call("PUT /v1/sets/a", "").want(t, 201, "")
		s.call("PUT /v1/sets/a", long, "Content-Encoding: zstd").want(t, 413, "line 1: it is longer than the limit of 64 MiB")
		s.call("PATCH /v1/sets/a", long, "Content-Encoding: zstd").want(t, 413, "64 MiB .for a PATCH")
	}
}

func TestLimitsOnWorkAtOnce(t *testing.T) {
	t.Parallel()
	dir := stocked(t)
	s := serve(t, api.Config{Data: dir, MaxSessions: 2, Public: true, Token: "t"})
	first := s.open(t, "open", "")
	s.call("GET /v1/sets/open/intersect", "", handshake...).want(t, 429, "1 sessions and downloads without a token")
	s.open(t, "open", "t")
	if full := s.call("GET /v1/sets/open/intersect", "", "Authorization: Bearer t").want(t, 503, "2 sessions.*--max-sessions"); full.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	must(first.finish("x", intersect.Options{}))
	eventually(t, "a free session", func() bool { return s.call("GET /v1/sets/open/intersect", "", handshake...).status == 101 })

	s = serve(t, api.Config{MaxSessions: 1})
	s.upload(t, "x\n")
	s.call("PUT /v1/sets/b", "x").want(t, 429, "1 writes")
}

func TestIdleClientsAreDropped(t *testing.T) {
	t.Parallel()
	// The set is a file, because an upload of it would have to keep to the short limit.
	long := strings.ReplaceAll(numbers(300), "\n", strings.Repeat("x", 100_000)+"\n")
	s := serve(t, api.Config{Timeout: time.Second, Files: fileSet(t, "long", long)})
	_, answered := s.beginUpload(t, "x\n")

	bodiless := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	defer bodiless.Close()
	must(io.WriteString(bodiless, "GET /v1/sets/x/intersect HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nContent-Length: 9\r\n\r\n"))
	must(io.ReadAll(bodiless))

	unread, err := s.beginDownload("long")
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Body.Close()
	s.awaitMetric(t, `setmeet_http_requests_total{code="200",route="GET /v1/sets/:name/elements"} 1`)
	if _, err := io.Copy(io.Discard, unread.Body); err == nil {
		t.Error("a download that was dropped looks whole")
	}
	(<-answered).want(t, 408, `stalled for 1s \(--timeout\)`)
}
