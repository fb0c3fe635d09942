package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/server/store"
)

// smallRun is a run file as the first release wrote them.
const smallRun = `{"format":1,"kind":"intersect","command":"setmeet bench run --workload 30,20,5","seed":1,"started":"2026-01-02T03:04:05Z","commit":"abc",
"machine":{"os":"linux","arch":"amd64","cpu":"any","cores":2,"go":"go1.26"},"links":[{"name":"loopback"}],
"workloads":[{"name":"30,20,5","mine":30,"theirs":20,"common":5,"key_bytes":32}],
"cells":[{"workload":"30,20,5","method":"auto","link":"loopback","peer":"native","samples":[{"bytes_sent":107,"bytes_received":72,"messages":3,"latency_ms":1}]}]}`

// storeRun puts a run on two sets in a data directory, as the first release did: with no word of who may see it.
func storeRun(dir, id string, created time.Time, sets ...string) {
	data := must(store.Open(dir, 1))
	defer data.Close()
	request := map[string]any{}
	if len(sets) > 0 {
		request["workloads"] = []any{map[string]any{"sets": sets}}
	}
	record := map[string]any{"id": id, "status": "done", "created": created, "request": request, "run": json.RawMessage(smallRun)}
	must(0, data.SaveRun(id, must(json.Marshal(record))))
}

func TestVisitorsSeeAnOldRunOnlyIfItsSetsWerePublic(t *testing.T) {
	t.Parallel()
	dir := stocked(t)
	later := time.Now().Add(time.Hour)
	earlier := time.Now().Add(-time.Hour)
	storeRun(dir, "generated", earlier)
	storeRun(dir, "samples", earlier, "sample-1k", "sample-100k")
	storeRun(dir, "open", later, "open", "sample-1k")
	storeRun(dir, "replaced", earlier, "open", "open")
	storeRun(dir, "private", later, "open", "private")
	storeRun(dir, "deleted", later, "open", "absent")
	s := serve(t, api.Config{Data: dir, Public: true, Token: "full", ReadToken: "read"})
	list := s.call("GET /v1/runs", "").want(t, 200, "").body
	history := s.call("GET /v1/history?format=json", "").want(t, 200, "").body
	for id, status := range map[string]int{"generated": 200, "samples": 200, "open": 200, "replaced": 401, "private": 401, "deleted": 401} {
		if listed := strings.Contains(list, `"id":"`+id+`"`); listed != (status == 200) {
			t.Errorf("%s is listed: %v", id, listed)
		}
		if drawn := strings.Contains(history, `"id": "`+id+`"`); drawn != (status == 200) {
			t.Errorf("%s is in the history: %v", id, drawn)
		}
		for _, path := range []string{id, id + "/events", id + "/report", id + "/compare/generated", "generated/compare/" + id} {
			s.call("GET /v1/runs/"+path, "", "Authorization: Bearer read").want(t, 200, "")
			s.call("GET /v1/runs/"+path, "").want(t, status, "")
		}
	}
}

func TestOnlyTheOwnerReadsAnExternalProgramsLastWords(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data := must(store.Open(dir, 1))
	for id, method := range map[string]string{"external": "mine", "builtin": "auto"} {
		record := fmt.Sprintf(`{"status": "failed", "error": "words of %s", "request": {"methods": ["hashes", %[1]q]}}`, method)
		must(0, data.SaveRun(id, []byte(record)))
	}
	must(0, data.Close())
	s := serve(t, api.Config{Data: dir, Public: true, Token: "full", ReadToken: "read"})
	for token, mayRead := range map[string]bool{"": false, "read": false, "full": true} {
		header := "Authorization: Bearer " + token
		s.call("GET /v1/runs/builtin", "", header).want(t, 200, "words of auto")
		for _, path := range []string{"", "/external", "/external/events"} {
			body := s.call("GET /v1/runs"+path, "", header).want(t, 200, `"id":"external","status":"failed"`).body
			if strings.Contains(body, "words of mine") != mayRead {
				t.Errorf("the token %q gets %s", token, body)
			}
		}
	}
}

func TestADocumentIsRenderedOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	storeRun(dir, "a", time.Now())
	storeRun(dir, "b", time.Now())
	s := serve(t, api.Config{Data: dir})
	paths := []string{"/v1/runs/a/report", "/v1/runs/a/report?format=md", "/v1/runs/a/compare/b", "/v1/runs/a/compare/b?threshold=bytes=5"}
	paths = append(paths, "/v1/runs/a/compare/b?format=json", "/v1/history?format=json")
	var clients sync.WaitGroup
	for range 8 {
		for _, path := range paths {
			clients.Go(func() { s.call("GET "+path, "").want(t, 200, ".") })
		}
	}
	clients.Wait()
	s.call("DELETE /v1/runs/b", "").want(t, 204, "")
	s.call("GET /v1/runs/a/compare/b", "").want(t, 404, "no such run")
	s.call("GET /v1/runs/a/report", "").want(t, 200, "")
	must(0, s.handler.Close())
	if got := strings.Count(s.log.String(), "rendered=true"); got != len(paths) {
		t.Errorf("%d documents took %d renderings", len(paths), got)
	}
}

// A stalledWriter is a client that reads none of its answer until resume is closed.
type stalledWriter struct {
	*httptest.ResponseRecorder
	stalled func()
	resume  chan struct{}
}

func (w stalledWriter) Write(data []byte) (int, error) {
	w.stalled()
	<-w.resume
	return len(data), nil
}

func TestAVisitorWhoDoesNotReadHoldsAVisitorsSlot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	storeRun(dir, "a", time.Now())
	s := serve(t, api.Config{Data: dir, Public: true, Token: "t", MaxSessions: 2})
	for _, path := range []string{"/v1/runs", "/v1/runs/a", "/v1/runs/a/events", "/v1/runs/a/report", "/v1/runs/a/compare/a", "/v1/history?branch=none"} {
		stalled := make(chan struct{})
		w := stalledWriter{httptest.NewRecorder(), sync.OnceFunc(func() { close(stalled) }), make(chan struct{})}
		var visitor sync.WaitGroup
		visitor.Go(func() { s.handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil)) })
		<-stalled
		s.call("GET "+path, "").want(t, 429, "without a token")
		s.call("GET "+path, "", "Authorization: Bearer t").want(t, 200, "")
		close(w.resume)
		visitor.Wait()
		eventually(t, fmt.Sprint("free slots after ", path), func() bool {
			return strings.Contains(s.call("GET /metrics", "", "Authorization: Bearer t").body, "\nsetmeet_sessions_active 0\n")
		})
	}
}
