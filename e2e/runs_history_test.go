package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/client"
)

var tinyRequest = bench.Request{
	Workloads: []bench.Workload{{Mine: 300, Theirs: 200, Common: 50}},
	Methods:   []string{"auto-bytes"},
	Links:     []string{"loopback"},
	Trials:    1,
}

// ownersClient returns a client of the next replica.
func (s *server) ownersClient() *client.Client {
	return must(client.New(s.next(), client.Options{Token: "full"}))
}

// linesOf returns the commits along each line of a history.
func linesOf(t *testing.T, s *server, filter client.RunFilter) []string {
	var history struct {
		Series []struct{ Points []struct{ Commit string } }
	}
	must(0, json.Unmarshal(must(s.ownersClient().History(t.Context(), filter, "json")), &history))
	var lines []string
	for _, series := range history.Series {
		line := ""
		for _, point := range series.Points {
			line += point.Commit
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRunsFromAnywhereShareAHistory(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, s *server) {
		ctx := t.Context()
		request := tinyRequest
		request.Commit = "a"
		request.Branch = "main"
		request.Testbed = "here"
		first := must(s.ownersClient().StartRun(ctx, request))
		if got := must(s.ownersClient().WaitForRun(ctx, first.ID, nil)); got.Status != "done" {
			t.Fatalf("got %+v", got)
		}
		file := must(s.ownersClient().Report(ctx, first.ID, "json"))
		second := must(s.ownersClient().ImportRun(ctx, file, client.RunImport{Commit: "b"}))
		must(s.ownersClient().ImportRun(ctx, file, client.RunImport{Commit: "c", Testbed: "there"}))
		address := run(t, "bench", "upload", "--token", "full", "--commit", "d", "--branch", "topic", s.next(), writeFile(t, string(file)))
		s.call("GET /v1/runs/"+filepath.Base(strings.TrimSpace(address)), "").want(t, 200, `"measured".*"commit":"d","branch":"topic","testbed":"here"`)

		wantLines := func(filter client.RunFilter, want ...string) {
			t.Helper()
			if got := linesOf(t, s, filter); !slices.Equal(got, want) {
				t.Errorf("%+v: got the lines %q, want %q", filter, got, want)
			}
		}
		wantLines(client.RunFilter{Branch: "main"}, "ab", "c")
		wantLines(client.RunFilter{Branch: "main", Testbed: "there"}, "c")
		wantLines(client.RunFilter{Branch: "topic"}, "d")
		wantLines(client.RunFilter{Branch: "none"})
		if got := must(s.ownersClient().Runs(ctx, client.RunFilter{Branch: "main", Testbed: "here"})); len(got) != 2 || got[0].ID != second.ID {
			t.Errorf("got %+v", got)
		}
		s.call("GET /v1/runs?limit=1", "").want(t, 200, `^{"runs":\[{[^{]*{[^{]*"topic"[^{]*{"id":"published"`)
		verdict := must(s.ownersClient().CompareRuns(ctx, first.ID, second.ID, "json", "bytes=0", "messages=0"))
		if !strings.Contains(string(verdict), `"verdict": "pass"`) {
			t.Errorf("got %s", verdict)
		}

		must(0, s.ownersClient().DeleteRun(ctx, first.ID))
		if _, err := s.ownersClient().Run(ctx, first.ID); !errors.Is(err, client.ErrNotFound) {
			t.Errorf("a deleted run gave %v", err)
		}
		wantLines(client.RunFilter{Branch: "main"}, "b", "c")
	})
}

func TestCancellingNeverRemovesARun(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, s *server) {
		long := must(s.ownersClient().StartRun(t.Context(), json.RawMessage(longRun)))
		path := "/v1/runs/" + long.ID
		s.awaitRun(t, path, `"doing"`)
		s.call("POST "+path+"/cancel", "", asReader).want(t, 403, "full token")
		if got := must(s.ownersClient().CancelRun(t.Context(), long.ID)); got.Status != "cancelled" {
			t.Errorf("got %+v", got)
		}
		done := s.finishRun(t, string(must(json.Marshal(tinyRequest))))
		for run, status := range map[string]string{path: "cancelled", done: "done", "/v1/runs/published": "done"} {
			s.call("POST "+run+"/cancel", "", asOwner).want(t, 409, "it reads "+status)
			s.call("GET "+run, "").want(t, 200, `"status":"`+status)
		}
		s.call("POST /v1/runs/absent/cancel", "", asOwner).want(t, 404, "no such run")
	})
}

// TestDocumentedJobFailsOnARegression runs the manual's commands for CI. To stand for a change
// of the code, it gives the branch main a run that was better or worse than the job's.
func TestDocumentedJobFailsOnARegression(t *testing.T) {
	if testing.Short() {
		t.Skip("measures four runs")
	}
	t.Parallel()
	script := regexp.MustCompile("(?s)```sh ci\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/runs.md")))[1]
	s := startServer(t, "--token", "full")
	dir := t.TempDir()
	job := func(branch, commit string, wantStatus int, want string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", string(script))
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "SERVER="+s.url, "SETMEET_TOKEN=full", "BRANCH="+branch, "COMMIT="+commit)
		said, _ := cmd.CombinedOutput()
		said = append(said, must(os.ReadFile(filepath.Join(dir, "verdict.md")))...)
		if cmd.ProcessState.ExitCode() != wantStatus || !regexp.MustCompile(want).Match(said) {
			t.Fatalf("%s of %s: got %v, want %d and %q in\n%s", commit, branch, cmd.ProcessState, wantStatus, want, said)
		}
	}
	setBaseline := func(commit string, extraBytes int64) {
		baseline := must(bench.ParseRun(must(os.ReadFile(filepath.Join(dir, "run.json")))))
		for _, cell := range baseline.Cells {
			for i := range cell.Samples {
				// No load on the machine can then make the job's own times a regression.
				cell.Samples[i].LatencyMs = 1e6
				cell.Samples[i].DialLatencyMs = 1e6
				cell.Samples[i].BytesSent += extraBytes
			}
		}
		must(s.ownersClient().ImportRun(t.Context(), baseline.JSON(), client.RunImport{Branch: "main", Commit: commit}))
	}
	job("main", "first", 0, "nothing was judged")
	for _, mistyped := range [][]string{{"--baseline", "mian"}, {"--baseline", "main", "--branch", "topic", "--testbed", "cj"}} {
		fails(t, "nothing was judged", append([]string{"bench", "upload", "--token", "full", s.url, filepath.Join(dir, "run.json")}, mistyped...)...)
	}
	setBaseline("worse", 500)
	job("topic", "harmless", 0, "# Two runs compared: pass")
	setBaseline("better", -500)
	job("main", "harmful", 1, "# Two runs compared: regression")
	job("main", "harmful", 1, "# Two runs compared: regression") // To run it again does not make it pass.
	if got := must(s.ownersClient().Runs(t.Context(), client.RunFilter{Testbed: "ci"})); len(got) != 7 {
		t.Errorf("the server has %d runs of the testbed", len(got))
	}
}

func TestUploadSendsNothingIfAFileIsBad(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	good := string(must(bench.Published()).JSON())
	bad := strings.Replace(good, `"messages":`, `"messages":-`, 1)
	said, err := exec.Command("setmeet", "bench", "upload", s.url, writeFile(t, good), writeFile(t, bad)).CombinedOutput()
	if err == nil || !strings.Contains(string(said), "keys: the run has the impossible figure") {
		t.Errorf("got %v: %s", err, said)
	}
	s.call("GET /v1/runs", "").want(t, 200, `^{"runs":\[{"id":"published"`)
}
