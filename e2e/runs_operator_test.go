//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

func TestARunNamesOnlyTheOperatorsPrograms(t *testing.T) {
	t.Parallel()
	need(t, "install Python 3", "python3")
	example := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/external.md")))[1]
	given := []string{
		"--external", "digests=python3 " + writeFile(t, string(example)) + " secret-argument",
		"--external", "broken=echo no luck >&2; exit 3",
	}
	requestFor := func(methods string) string {
		return `{"workloads": [{"mine": 30, "theirs": 20, "common": 5}], "links": ["loopback"], "trials": 1, "methods": [` + methods + `]}`
	}
	test := func(t *testing.T, s *server) {
		s.call("POST /v1/runs", requestFor(`"other"`)).want(t, 422, "no method.*digests")
		s.call("POST /v1/runs", requestFor(`"other=true"`)).want(t, 422, "no method")
		s.call("POST /v1/runs", `{"external": {"other": "true"}}`).want(t, 422, "unknown field")
		s.call("GET "+s.startRun(t, requestFor(`"broken"`))+"/events", "").want(t, 200, `"failed".*broken.*no luck`)

		run := s.finishRun(t, requestFor(`"digests"`))
		file := s.call("GET "+run+"/report?format=json", "").want(t, 200, `"method":"digests".*"bytes_sent":243,"bytes_received":30`).body
		if strings.Contains(file, "secret-argument") {
			t.Errorf("the run shows the operator's command: %s", file)
		}
		s.call("POST /v1/runs/import", file).want(t, 201, `"methods":\["digests"\]`)
	}
	t.Run("directory", func(t *testing.T) {
		t.Parallel()
		test(t, startServer(t, given...))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		args := slices.Concat(given, []string{"--nats", natstest.Lone(t).URL()})
		test(t, &server{replicas: []*server{startServer(t, args...), startServer(t, args...)}})
	})
}

func TestCancellingARunRemovesItsProgramsKeys(t *testing.T) {
	t.Parallel()
	note := filepath.Join(busyDir(t), "note")
	s := startServer(t, "--external", `stuck=echo "$SETMEET_KEYS" >`+note+`.$SETMEET_SIDE; exec sleep 600`)
	run := s.startRun(t, `{"workloads": [{"mine": 3, "theirs": 2}], "methods": ["stuck"]}`)
	keys := ""
	eventually(t, "the program's start", func() bool {
		text, _ := os.ReadFile(note + ".client")
		keys = strings.TrimSpace(string(text))
		return keys != ""
	})
	s.call("POST "+run+"/cancel", "").want(t, 200, "cancelled")
	eventually(t, "the end of "+keys, func() bool {
		_, err := os.Stat(keys)
		return os.IsNotExist(err)
	})
}
