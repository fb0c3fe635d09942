package api_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/intersect"
)

// record hands a request to a handler, with no connection.
func record(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func localRequest(method, path string) *http.Request {
	r := httptest.NewRequest(method, path, nil)
	r.Host = "localhost"
	r.RemoteAddr = "127.0.0.1:1234"
	return r
}

func TestUnderAPrefix(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"", "/setmeet", "/v1/sets/tools"} {
		// The run needs only to be queued, so there is no program to carry it out.
		s := serveUnder(t, prefix, api.Config{Program: t.TempDir()})
		run := s.call("POST /v1/runs", `{"suite": "quick"}`).want(t, 202, "").header.Get("Location")
		path, found := strings.CutPrefix(run, prefix+"/v1/runs/")
		if !found {
			t.Errorf("under %q, the Location is %q", prefix, run)
		}
		s.call("GET /v1/runs/"+path, "").want(t, 200, path)
		s.call("GET /v2", "").want(t, 404, "no route GET "+prefix+"/v2; see "+prefix+"/openapi.json")
		description := s.call("GET /openapi.json", "").want(t, 200, "").body
		if prefix == "" && strings.Contains(description, `"servers"`) || prefix != "" && !strings.Contains(description, `"servers":[{"url":"`+prefix+`"}]`) {
			t.Errorf("under %q, the description has the wrong server", prefix)
		}

		c := must(client.New(s.url, client.Options{}))
		must(c.Put(t.Context(), "a", client.Upload{Lines: strings.NewReader("x\ny\n")}))
		if result, err := s.open(t, "a", "").finish("y z", intersect.Options{}); err != nil || result.Common != 1 {
			t.Errorf("under %q, got %+v, %v", prefix, result, err)
		}
		mutex := must(c.Mutex("jobs", client.MutexOptions{}))
		if _, _, err := mutex.Lock(t.Context()); err != nil {
			t.Errorf("under %q, the lock gave %v", prefix, err)
		}
		mutex.Close()
	}
}

func TestEveryWayToStripAPrefix(t *testing.T) {
	t.Parallel()
	h := serve(t, api.Config{}).handler
	for _, c := range []struct {
		strip, path string
		status      int
		want        string // in the body, or as the Location
	}{
		{"/setmeet", "/setmeet", 307, "/setmeet/"},
		{"/setmeet", "/setmeet/", 200, "<html"},
		{"/setmeet/", "/setmeet/", 200, "<html"},
		{"/setmeet/", "/setmeet/openapi.json", 200, `"url":"/setmeet"`},
		{"/setmeet/", "/setmeet/v1/sets/a%2Fb", 400, "cannot name a set"},
		{"/my tools", "/my%20tools/openapi.json?x=/y", 200, `"url":"/my%20tools"`},
		{"//other.example", "//other.example", 307, "/"},
	} {
		got := record(http.StripPrefix(c.strip, h), localRequest("GET", c.path))
		location := got.Header().Get("Location")
		if got.Code != c.status || !strings.Contains(got.Body.String(), c.want) || location != "" && location != c.want {
			t.Errorf("%+v: got %d %q %.200q", c, got.Code, location, got.Body)
		}
	}
}

func TestWithoutATokenItServesOnlyThisMachine(t *testing.T) {
	t.Parallel()
	open := serve(t, api.Config{Listen: ":8080"}).handler
	guarded := serve(t, api.Config{Token: "t"}).handler
	loopback := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	outside := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2)}
	for _, c := range []struct {
		client string
		own    net.Addr
		host   string
		status int
	}{
		{"127.0.0.1:1", loopback, "localhost", 200},
		{"[::1]:1", nil, "[::1]:80", 200},
		{"@", &net.UnixAddr{}, "localhost", 200},
		{"192.0.2.1:1", outside, "localhost", 403},
		{"192.0.2.1:1", nil, "localhost", 403},
		{"", nil, "localhost", 403},
		{"127.0.0.1", outside, "localhost", 403},       // Middleware has believed a header.
		{"127.0.0.1:1", loopback, "sets.example", 403}, // It has come through a reverse proxy.
	} {
		r := httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, c.own), "GET", "/v1/sets", nil)
		r.RemoteAddr = c.client
		r.Host = c.host
		r.Header.Set("Authorization", "Bearer t")
		if got := record(open, r); got.Code != c.status {
			t.Errorf("%+v: got %d %s", c, got.Code, got.Body)
		}
		if got := record(guarded, r); got.Code != 200 {
			t.Errorf("%+v, with a token: got %d %s", c, got.Code, got.Body)
		}
	}
}

func TestTheContextBoundsOnlyTheStart(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	h := must(api.NewHandler(ctx, api.Config{Data: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}))
	defer h.Close()
	cancel()
	if got := record(h, localRequest("PUT", "/v1/sets/a")); got.Code != 201 {
		t.Errorf("got %d %s", got.Code, got.Body)
	}
}

func TestCloseFinishesTheWorkUnderWay(t *testing.T) {
	t.Parallel()
	dir := stocked(t)
	s := serve(t, api.Config{Data: dir, Grace: time.Minute})
	held := s.open(t, "open", "")
	feed, answered := s.upload(t, "one\n")
	closed := make(chan error)
	go func() { closed <- s.handler.Close() }()
	eventually(t, "a refusal", func() bool { return s.call("GET /healthz", "").status == 503 })
	s.call("GET /v1/sets", "").want(t, 503, "shutting down")
	feed.Close()
	(<-answered).want(t, 201, `"count":1`)
	if result, err := held.finish("secret other", intersect.Options{}); err != nil || result.Common != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
	must(0, <-closed)

	// With no limit on silence, only the end of the grace can stop these.
	s = serve(t, api.Config{Data: dir, Grace: 50 * time.Millisecond, Timeout: -1})
	held = s.open(t, "a", "")
	s.upload(t, "two\n")
	must(0, s.handler.Close())
	// The sets differ, because for equal ones the hello is all that a client needs.
	if _, err := held.finish("one other", intersect.Options{}); err == nil || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("after the grace, got %v", err)
	}
	serve(t, api.Config{Data: dir}).wantElements(t, "a", "one\n")
}
