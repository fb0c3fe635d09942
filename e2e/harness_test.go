package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startServer gives the server a new data directory, unless args name one.
func startServer(t testing.TB, args ...string) *server {
	t.Helper()
	return startCommand(t, serveproc.Command(append([]string{"--data", t.TempDir()}, args...)...))
}

func startCommand(t testing.TB, cmd *exec.Cmd) *server {
	t.Helper()
	s, err := start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if s.kill(); strings.Contains(s.ended(), "DATA RACE") || strings.Contains(s.ended(), "panic") {
			t.Errorf("the server's log:\n%s", s.ended())
		}
	})
	return s
}

// run returns the output of a setmeet command that must succeed.
func run(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("setmeet", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeProgram returns the path of a new script. No process is forked while the file is open, because
// until its exec the child would have the file open too, and Linux would refuse to run it.
func writeProgram(t testing.TB, name, script string) string {
	path := filepath.Join(t.TempDir(), name)
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(0, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

// busyDir is t.TempDir for programs whose children can outlive them for a moment. A file that
// one of those writes while the directory is being removed would otherwise fail the test.
func busyDir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		eventually(t, dir+" removed", func() bool { return os.RemoveAll(dir) == nil })
	})
	return dir
}

// numbers returns the lines from first up to, and without, end.
func numbers(first, end int) string {
	var text []byte
	for i := first; i < end; i++ {
		text = append(strconv.AppendInt(text, int64(i), 10), '\n')
	}
	return string(text)
}

// next returns the URL for a request.
func (s *server) next() string {
	if s.replicas == nil {
		return s.url
	}
	return s.replicas[s.turn.Add(1)%int64(len(s.replicas))].url
}

type reply struct {
	request string
	status  int // 0 if there was none
	header  http.Header
	body    string
}

// call sends "METHOD PATH" with headers written as "Name: value".
func (s *server) call(request, body string, headers ...string) reply {
	return s.send(request, strings.NewReader(body), headers...)
}

func (s *server) send(request string, body io.Reader, headers ...string) reply {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, s.next()+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Add(name, value); name == "Host" {
			r.Host = value
		}
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return reply{request: request, body: err.Error()}
	}
	defer response.Body.Close()
	var text []byte
	if response.StatusCode != http.StatusSwitchingProtocols {
		if text, err = io.ReadAll(response.Body); err != nil {
			return reply{request: request, body: err.Error()}
		}
	}
	return reply{fmt.Sprint(request, headers), response.StatusCode, response.Header, string(text)}
}

// want checks the status, that an error is a problem document, and that the body matches.
func (r reply) want(t testing.TB, status int, pattern string) reply {
	t.Helper()
	if kind := r.header.Get("Content-Type"); r.status != status || !regexp.MustCompile(pattern).MatchString(r.body) ||
		status >= 400 && kind != "application/problem+json" {
		t.Errorf("%.200s: got %d %s %.300q, want %d %q", r.request, r.status, kind, r.body, status, pattern)
	}
	return r
}

func (s *server) wantElements(t testing.TB, name, want string) {
	t.Helper()
	if got := s.call("GET /v1/sets/"+name+"/elements", ""); got.status != http.StatusOK || got.body != want {
		t.Errorf("%s: got %d and %d bytes, %.100q; want %d bytes", name, got.status, len(got.body), got.body, len(want))
	}
}

func (s *server) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindStringSubmatch(s.call("GET /metrics", "").body)
	if found == nil {
		return 0
	}
	return must(strconv.ParseFloat(found[1], 64))
}

// eventually waits for what is bound to happen.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("never saw %s", what)
		}
	}
}

// briefLease is for leases that a test waits on. Its holder bears a stall of half that time.
const briefLease = 8 * time.Second

var briefTTL = "--ttl=" + briefLease.String()

// handshake is the headers that ask for a WebSocket.
var handshake = []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: c2V0bWVldCBzZXRtZWV0IQ=="}

// A session has heard the server's hello, and goes no further until finish.
type session struct {
	link  *transport.Link
	offer *intersect.Offer
}

func (s *server) open(t testing.TB, name, token string) session {
	t.Helper()
	link, err := transport.Dial(t.Context(), transport.HTTPClient, must(url.Parse(s.next()+"/v1/sets/"+name)), token, transport.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { link.Close(nil) })
	return session{link, must(intersect.ReadOffer(link))}
}

func (s session) finish(lines string, options intersect.Options) (*intersect.Result, error) {
	options.KeyRules = s.offer.KeyRules()
	result, err := s.offer.Intersect(must(intersect.NewSet(slices.Values(bytes.Fields([]byte(lines))))), options)
	return result, s.link.Close(err)
}
