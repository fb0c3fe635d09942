package api_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A service is a Handler in a test's own server.
type service struct {
	url     string
	handler *api.Handler
	// client is the service's own. Each httptest.Server that closes also closes the idle
	// connections of http.DefaultClient, which can fail a request of another test.
	client *http.Client
	// log may be read once the handler has been closed.
	log bytes.Buffer
}

// serve starts a service at the root. It gets a new data directory and no grace, unless the
// configuration has them.
func serve(t *testing.T, config api.Config) *service {
	t.Helper()
	return serveUnder(t, "", config)
}

func serveUnder(t *testing.T, prefix string, config api.Config) *service {
	t.Helper()
	s := &service{}
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	if config.Grace == 0 {
		config.Grace = -1
	}
	config.Logger = slog.New(slog.NewTextHandler(&s.log, nil))
	s.handler = must(api.NewHandler(t.Context(), config))
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", http.StripPrefix(prefix, s.handler))
	host := httptest.NewServer(mux)
	t.Cleanup(func() {
		if err := s.handler.Close(); err != nil {
			t.Error(err)
		}
		host.Close()
	})
	s.url = host.URL + prefix
	s.client = host.Client()
	return s
}

// stocked returns a data directory with a private set and a public one.
func stocked(t *testing.T) string {
	dir := t.TempDir()
	s := serve(t, api.Config{Data: dir})
	s.call("PUT /v1/sets/private", "secret").want(t, 201, "")
	s.call("PUT /v1/sets/open?public=true", "secret").want(t, 201, `"public":true`)
	must(0, s.handler.Close())
	return dir
}

// fileSet returns Config.Files for one set.
func fileSet(t *testing.T, name, lines string) map[string]string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(lines), 0o600))
	return map[string]string{name: path}
}

// numbers returns the lines from 0 up to, and without, end.
func numbers(end int) string {
	var text strings.Builder
	for i := range end {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

// A reply has the status 0, and the error as its body, if the request failed.
type reply struct {
	request string
	status  int
	header  http.Header
	body    string
}

// handshake is the headers that ask for a WebSocket.
var handshake = []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: c2V0bWVldCBzZXRtZWV0IQ=="}

// call sends "METHOD PATH" with headers written as "Name: value".
func (s *service) call(request, body string, headers ...string) reply {
	return s.send(request, strings.NewReader(body), headers...)
}

func (s *service) send(request string, body io.Reader, headers ...string) reply {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, s.url+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	r.Host = r.Header.Get("Host")
	got := reply{request: fmt.Sprint(request, headers)}
	response, err := s.client.Do(r)
	if err != nil {
		got.body = err.Error()
		return got
	}
	defer response.Body.Close()
	got.status = response.StatusCode
	got.header = response.Header
	if got.status != http.StatusSwitchingProtocols {
		got.body = string(must(io.ReadAll(response.Body)))
	}
	return got
}

// want checks the status and the body, and that a failure is a problem document with a code.
func (r reply) want(t *testing.T, status int, pattern string) reply {
	t.Helper()
	if r.status != status || !regexp.MustCompile(pattern).MatchString(r.body) {
		t.Errorf("%.200s: got %d %.300q, want %d %q", r.request, r.status, r.body, status, pattern)
	}
	hasCode := regexp.MustCompile(`"code":"[a-z-]+"`).MatchString(r.body) || strings.HasPrefix(r.request, "HEAD")
	if r.status >= 400 && (r.header.Get("Content-Type") != "application/problem+json" || !hasCode) {
		t.Errorf("%.200s: %.300q is not a problem document with a code", r.request, r.body)
	}
	return r
}

func (s *service) wantElements(t *testing.T, name, want string) {
	t.Helper()
	if got := s.call("GET /v1/sets/"+name+"/elements", "").want(t, 200, "").body; got != want {
		t.Errorf("%s: got %.100q, want %.100q", name, got, want)
	}
}

// awaitMetric waits for /metrics to have a line.
func (s *service) awaitMetric(t *testing.T, line string) {
	t.Helper()
	eventually(t, line, func() bool { return strings.Contains(s.call("GET /metrics", "").body, "\n"+line+"\n") })
}

// eventually waits for what is bound to happen.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !happened() {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// beatLimit runs a call that must succeed within one of the server's short limits, which a busy
// machine can use up. So the call has up to three tries, but only if each failure took that long.
func beatLimit(limit time.Duration, call func() error) (err error) {
	for range 3 {
		start := time.Now()
		err = call()
		if err == nil || limit == 0 || time.Since(start) < limit {
			break
		}
	}
	return err
}

// beginUpload sends the start of a PUT of the set a.
func (s *service) beginUpload(t *testing.T, start string) (*io.PipeWriter, <-chan reply) {
	body, feed := io.Pipe()
	t.Cleanup(func() { feed.Close() })
	answered := make(chan reply, 1)
	go func() { answered <- s.send("PUT /v1/sets/a", body) }()
	must(io.WriteString(feed, start))
	return feed, answered
}

// upload is beginUpload, but returns only once that is the server's one write.
func (s *service) upload(t *testing.T, start string) (*io.PipeWriter, <-chan reply) {
	t.Helper()
	s.awaitMetric(t, "setmeet_writes_active 0")
	feed, answered := s.beginUpload(t, start)
	s.awaitMetric(t, "setmeet_writes_active 1")
	return feed, answered
}

// A session has heard the server's hello, and goes no further until finish.
type session struct {
	link  *transport.Link
	offer *intersect.Offer
}

func (s *service) open(t *testing.T, name, token string) session {
	setURL := must(url.Parse(s.url + "/v1/sets/" + name))
	link := must(transport.Dial(t.Context(), transport.HTTPClient, setURL, token, transport.Limits{}))
	t.Cleanup(func() { link.Close(nil) })
	return session{link, must(intersect.ReadOffer(link))}
}

func (s session) finish(words string, options intersect.Options) (*intersect.Result, error) {
	mine := must(intersect.NewSet(slices.Values(bytes.Fields([]byte(words)))))
	options.KeyRules = s.offer.KeyRules()
	result, err := s.offer.Intersect(mine, options)
	return result, s.link.Close(err)
}
