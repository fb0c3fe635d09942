package api_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
)

func TestProblemsHaveCodes(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{MaxKeys: 2})
	mutex := must(must(client.New(s.url, client.Options{})).Mutex("jobs", client.MutexOptions{}))
	defer mutex.Close()
	_, fence, err := mutex.Lock(t.Context())
	must(0, err)
	s.call("PUT /v1/sets/a", "x", fmt.Sprint("Setmeet-Fence: jobs=", fence)).want(t, 201, "")
	for _, c := range []struct {
		request, body, header string
		status                int
		code                  string
	}{
		{"GET /v1/sets/absent", "", "", 404, "not-found"},
		{"GET /v1/runs/absent", "", "", 404, "not-found"},
		{"GET /v1/locks/absent", "", "", 404, "not-found"},
		{"GET /v2", "", "", 404, "no-route"},
		{"POST /v1/sets", "", "", 405, "no-route"},
		{"GET /v1/sets/.a", "", "", 400, "bad-request"},
		{"GET /v1/sets", "", "Origin: https://other.example", 403, "forbidden"},
		{"GET /v1/sets?unknown", "", "", 422, "invalid"},
		{"GET /v1/sets?samples=maybe", "", "", 422, "invalid"},
		{"GET /v1/sets/a/intersect", "", "", 426, "needs-websocket"},
		{"PUT /v1/sets/sample-1k", "x", "", 409, "read-only"},
		{"PUT /v1/sets/a", "x", "Setmeet-Fence: jobs=6", 409, "stale-fence"},
		{"PUT /v1/sets/a", "x", "Setmeet-Fence: other=6", 409, "unknown-fence"},
		{"PUT /v1/sets/a", "x", "If-None-Match: *", 412, "precondition-failed"},
		{"PUT /v1/sets/a", "x\ny\nz\n", "", 413, "too-large"},
		{"PUT /v1/sets/a", "x", "Content-Encoding: br", 415, "unsupported"},
	} {
		var headers []string
		if c.header != "" {
			headers = append(headers, c.header)
		}
		// Only a refused input has a cause, which would follow the code.
		s.call(c.request, c.body, headers...).want(t, c.status, `"code":"`+c.code+`"}`)
	}
	s.call("PUT /v1/sets/a", "caf\xe9\n").want(t, 422, `"code":"encoding","line":1,"cause":`)
}

func TestTheManualListsEveryCode(t *testing.T) {
	t.Parallel()
	manual := string(must(os.ReadFile("../docs/server.md")))
	source := string(must(os.ReadFile("../internal/server/rest/codes.go")))
	declarations := regexp.MustCompile(`failure\.Code = "(.*?)"`).FindAllStringSubmatch(source, -1)
	if len(declarations) == 0 {
		t.Fatal("found no codes")
	}
	for _, declaration := range declarations {
		if !strings.Contains(manual, "| `"+declaration[1]+"` |") {
			t.Errorf("docs/server.md lacks the code %s", declaration[1])
		}
	}
}
