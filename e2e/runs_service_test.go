package e2e

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

const (
	asOwner  = "Authorization: Bearer full"
	asReader = "Authorization: Bearer read"
)

// aloneAndClustered runs a test on a public server with both tokens, and then on two such replicas.
func aloneAndClustered(t *testing.T, test func(t *testing.T, s *server)) {
	t.Parallel()
	access := []string{"--public", "--token", "full", "--read-token", "read"}
	t.Run("directory", func(t *testing.T) {
		t.Parallel()
		test(t, startServer(t, access...))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		args := slices.Concat(access, []string{"--nats", natstest.Lone(t).URL()})
		test(t, &server{replicas: []*server{startServer(t, args...), startServer(t, args...)}})
	})
}

// finishRun has the owner start a run, and returns its path once it is done.
func (s *server) finishRun(t *testing.T, body string) string {
	t.Helper()
	run := s.call("POST /v1/runs", body, asOwner).want(t, 202, "").header.Get("Location")
	s.call("GET "+run+"/events", "", asOwner).want(t, 200, `"status":"done"`)
	return run
}

// wantHidden checks every way in which a visitor could learn of a run.
func (s *server) wantHidden(t *testing.T, run string, hidden bool) {
	t.Helper()
	id := path.Base(run)
	status := map[bool]int{false: 200, true: 401}[hidden]
	for _, route := range []string{"", "/events", "/report?format=csv", "/compare/" + id, "/compare/" + id + "?format=json"} {
		s.call("GET "+run+route, "", asReader).want(t, 200, "")
		s.call("GET "+run+route, "").want(t, status, "")
	}
	for _, list := range []string{"/v1/runs", "/v1/history?branch=b", "/v1/history?branch=b&format=json"} {
		s.call("GET "+list, "", asReader).want(t, 200, id)
		if got := s.call("GET "+list, "").want(t, 200, "").body; strings.Contains(got, id) == hidden {
			t.Errorf("%s: want %s hidden: %v, in %.1000s", list, id, hidden, got)
		}
	}
}

func TestARunOnPrivateSetsNeedsTheReadToken(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, s *server) {
		runOn := func(set string) string {
			return s.finishRun(t, `{"workloads": [{"sets": ["`+set+`", "`+set+`"]}], "methods": ["auto"], "links": ["loopback"], "trials": 1, "branch": "b"}`)
		}
		s.call("PUT /v1/sets/open?public", "a\nb", asOwner).want(t, 201, "")
		s.call("PUT /v1/sets/secret", "b\nc", asOwner).want(t, 201, "")
		open := runOn("open")
		secret := runOn("secret")
		s.wantHidden(t, open, false)
		s.wantHidden(t, secret, true)

		// A public set under the same name does not open up what the private one held.
		s.call("PUT /v1/sets/secret?public", "d", asOwner).want(t, 200, "")
		s.wantHidden(t, secret, true)
		s.call("PUT /v1/sets/open?public=false", "a\nb", asOwner).want(t, 200, `"public":false`)
		s.wantHidden(t, open, true)
		s.call("DELETE /v1/sets/open", "", asOwner).want(t, 204, "")
		s.wantHidden(t, open, true)
	})
}
