package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
)

// beginDownload asks for a set that is too large for the sockets' buffers, and reads none of it.
func (s *service) beginDownload(name string) (*http.Response, error) {
	request := must(http.NewRequest(http.MethodGet, s.url+"/v1/sets/"+name+"/elements", nil))
	request.Header.Set("Accept-Encoding", "identity")
	return s.client.Do(request)
}

func TestVisitorsCannotShutOutTheOwner(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Data: stocked(t), MaxSessions: 2, Public: true, Token: "t"})
	unread, err := s.beginDownload("sample-1m")
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Body.Close()
	for _, path := range []string{"sets/sample-1k/elements", "sets", "sets/open", "locks", "locks/demo-a", "runs"} {
		s.call("GET /v1/"+path, "").want(t, 429, "without a token")
		s.call("GET /v1/"+path, "", "Authorization: Bearer t").want(t, map[bool]int{false: 200, true: 404}[path == "locks/demo-a"], "")
	}
	s.open(t, "open", "t")
}

func TestMaxTimeEndsADownload(t *testing.T) {
	t.Parallel()
	// A sample is made at its first use, which would count against the time. A file is read at the start.
	var lines strings.Builder
	for i := range 360 {
		fmt.Fprintln(&lines, i, strings.Repeat("x", 100_000))
	}
	const maxTime = 3 * time.Second
	s := serve(t, api.Config{Timeout: time.Hour, MaxTime: maxTime, Files: fileSet(t, "large", lines.String())})
	var start time.Time
	var unread *http.Response
	err := beatLimit(maxTime, func() (err error) {
		start = time.Now()
		unread, err = s.beginDownload("large") //nolint:bodyclose // It is closed below.
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Body.Close()
	s.awaitMetric(t, "setmeet_sessions_active 0")
	_, err = io.Copy(io.Discard, unread.Body)
	if err == nil {
		t.Error("a download that was ended looks whole")
	}
	if took := time.Since(start); took < maxTime {
		t.Errorf("it ended after only %v, with %v", took, err)
	}
}

func TestADownloadSaysItsLength(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	keys := numbers(30_000)
	s.call("PUT /v1/sets/a", keys+keys).want(t, 201, "")
	s.call("PATCH /v1/sets/a", `{"add": ["three"], "remove": ["7"]}`).want(t, 200, "")
	got := s.call("GET /v1/sets/a/elements", "", "Accept-Encoding: identity").want(t, 200, "")
	want := strings.Replace(keys, "\n7\n", "\n", 1) + "three\n"
	if got.body != want || got.header.Get("Content-Length") != fmt.Sprint(len(want)) {
		t.Errorf("got %d bytes and the length %q, want %d", len(got.body), got.header.Get("Content-Length"), len(want))
	}
}

func TestSlowChangesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Timeout: time.Hour})
	s.call("PUT /v1/sets/a", "old\n").want(t, 201, "")
	long := strings.Repeat("x", 100_000)
	var feeds []*io.PipeWriter
	answered := make(chan reply, 3)
	for i := range cap(answered) {
		body, feed := io.Pipe()
		defer feed.Close()
		feeds = append(feeds, feed)
		go func() { answered <- s.send("PATCH /v1/sets/a", body) }()
		must(fmt.Fprintf(feed, `{"add": ["%d%s`, i, long))
	}
	s.awaitMetric(t, "setmeet_writes_active 3")
	s.call("PATCH /v1/sets/a", `{"add": ["`+long+`"]}`).want(t, 200, `"count":2`)
	for i, feed := range feeds {
		must(io.WriteString(feed, `"]}`))
		feed.Close()
		(<-answered).want(t, 200, fmt.Sprintf(`"count":%d`, 3+i))
	}
}
