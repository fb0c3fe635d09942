package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/intersect"
)

func storedFiles(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "sets", "*")))
}

// upload begins a PUT of the set a, and returns once the server is writing it to the disk.
func (s *server) upload(t *testing.T, start string) (*io.PipeWriter, <-chan reply) {
	t.Helper()
	body, feed := io.Pipe()
	t.Cleanup(func() { feed.Close() })
	answered := make(chan reply, 1)
	before := s.metric("setmeet_writes_active")
	go func() { answered <- s.send("PUT /v1/sets/a", body) }()
	must(io.WriteString(feed, start))
	eventually(t, "the upload begin", func() bool { return s.metric("setmeet_writes_active") > before })
	return feed, answered
}

// Version i of the set is the numbers from i to i+size, reached by PUT or by PATCH. The set is
// large enough for a PATCH to leave a layer.
func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	const size = 20_000
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	s, acknowledged := startServer(t, "--data", dir), 0
	s.call("PUT /v1/sets/a", numbers(0, size)).want(t, 201, "")
	for range 15 {
		// From the first answer on, so that a slow machine too gets some writes through.
		doom := sync.OnceFunc(func() { time.AfterFunc(time.Duration(random.IntN(80_000))*time.Microsecond, s.kill) })
		for i := acknowledged + 1; ; i++ {
			request, body := "PUT /v1/sets/a", numbers(i, i+size)
			if i%3 != 0 {
				request, body = "PATCH /v1/sets/a", fmt.Sprintf(`{"remove": ["%d"], "add": ["%d"]}`, i-1, i+size-1)
			}
			status := s.call(request, body).status
			if doom(); status != 200 {
				break
			}
			acknowledged = i
		}
		s.ended()
		s = startServer(t, "--data", dir)
		if s.call("GET /v1/sets/a/elements", "").body == numbers(acknowledged+1, acknowledged+1+size) {
			acknowledged++ // only the answer was lost
		}
		want := numbers(acknowledged, acknowledged+size)
		s.wantElements(t, "a", want)
		if result, err := s.open(t, "a", "").finish(want, intersect.Options{}); err != nil || result.Common != size || len(storedFiles(dir)) > 5 {
			t.Fatalf("version %d: %+v, %v, in %v", acknowledged, result, err, storedFiles(dir))
		}
	}
	if aside := must(filepath.Glob(filepath.Join(dir, "aside", "*"))); len(aside) > 0 {
		t.Errorf("what a kill left was taken for data: %v", aside)
	}
	if acknowledged == 0 {
		t.Error("no write got through")
	}
}

func TestAnUnfinishedUploadChangesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServer(t, "--data", dir)
	etag := s.call("PUT /v1/sets/a", "old\n").want(t, 201, "").header.Get("ETag")
	for _, interrupt := range []func(*io.PipeWriter){
		func(feed *io.PipeWriter) { feed.CloseWithError(io.ErrUnexpectedEOF) },
		func(*io.PipeWriter) { s.kill(); s = startServer(t, "--data", dir) },
	} {
		feed, _ := s.upload(t, numbers(0, 500_000))
		eventually(t, "a part on the disk", func() bool { return len(storedFiles(dir)) > 3 })
		interrupt(feed)
		eventually(t, "the part go", func() bool { return len(storedFiles(dir)) == 3 && s.metric("setmeet_writes_active") == 0 })
		s.call("GET /v1/sets/a/elements", "", "If-Match: "+etag).want(t, 200, `\Aold\n\z`)
	}
}

func TestAFullDiskChangesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// No file may pass 100 kB: 20,000 keys or their ids, 10,000 keys' ids alone.
	s := startCommand(t, exec.Command("sh", "-c", `ulimit -f 200; exec setmeet serve --listen 127.0.0.1:0 --data "$0"`, dir))
	s.call("PUT /v1/sets/a", "old\n").want(t, 201, "")
	for _, n := range []int{10_000, 30_000} {
		s.call("PUT /v1/sets/a", numbers(0, n)).want(t, 507, "no room")
		s.call("POST /v1/sets/a/elements", numbers(0, n)).want(t, 507, "no room")
	}
	s.call("PATCH /v1/sets/a", `{"add": ["new"]}`).want(t, 200, "")
	if s.wantElements(t, "a", "old\nnew\n"); len(storedFiles(dir)) != 3 {
		t.Errorf("left %v", storedFiles(dir))
	}
}

func TestAFullDiskAllowsAFencedDelete(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const mount = `mount -t tmpfs -o size=2m tmpfs "$0"`
	if out, err := exec.Command("unshare", "-rm", "sh", "-c", mount, dir).CombinedOutput(); err != nil {
		t.Skipf("this system cannot make a small disk: %v: %s", err, out)
	}
	s := startCommand(t, exec.Command("unshare", "-rm", "sh", "-c", mount+` && exec setmeet serve --listen 127.0.0.1:0 --data "$0"`, dir))
	s.call("PUT /v1/sets/a", numbers(0, 10_000)).want(t, 201, "")
	// The disk can be seen only as the server sees it.
	disk := fmt.Sprintf("/proc/%d/root%s", s.cmd.Process.Pid, dir)
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("to fill the disk gave %v", err)
	}
	s.call("PUT /v1/sets/b", "new\n").want(t, 507, "no room")
	run(t, "lock", s.url+"/v1/locks/jobs", "--", "setmeet", "sets", "rm", s.url+"/v1/sets/a")
	s.call("PUT /v1/sets/b", "new\n").want(t, 201, "")
	if fences := must(filepath.Glob(filepath.Join(disk, "fences", "*", "*.fence"))); len(fences) != 1 {
		t.Errorf("the delete has left the fences %v", fences)
	}
}

func TestTheClientFollowsTheListsPages(t *testing.T) {
	t.Parallel()
	const count = 10_001
	dir := t.TempDir()
	must(0, os.Mkdir(filepath.Join(dir, "sets"), 0o700))
	for i := range count {
		// A set whose record is damaged is listed like any other.
		must(0, os.WriteFile(filepath.Join(dir, "sets", fmt.Sprintf("%x.set", fmt.Sprint("s", i))), nil, 0o600))
	}
	s := startServer(t, "--data", dir)
	s.call("GET /v1/sets", "").want(t, 200, `"next":"s9998"`)
	sets, err := must(client.New(s.url, client.Options{})).List(t.Context())
	if err != nil || len(sets) != count || sets[count-1].Name != "s9999" {
		t.Errorf("got %d sets, and %v", len(sets), err)
	}
}

func TestShutdownFinishesTheWorkUnderWay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServer(t, "--data", dir, "--grace", "1m")
	s.call("PUT /v1/sets/open", "secret").want(t, 201, "")
	held := s.open(t, "open", "")
	feed, answered := s.upload(t, "one\n")
	must(0, s.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the listener close", func() bool { return s.call("GET /healthz", "").status == 0 })
	feed.Close()
	(<-answered).want(t, 201, `"count":1`)
	if result, err := held.finish("secret other", intersect.Options{}); err != nil || result.Common != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
	if log := s.ended(); !s.cmd.ProcessState.Success() {
		t.Errorf("%v: %s", s.cmd.ProcessState, log)
	}

	s = startServer(t, "--data", dir, "--grace", "50ms")
	held = s.open(t, "a", "")
	s.upload(t, "two\n")
	must(0, s.cmd.Process.Signal(syscall.SIGTERM))
	s.ended()
	// The sets differ, because for equal ones the hello is all that a client needs.
	if _, err := held.finish("one other", intersect.Options{}); err == nil || !strings.Contains(err.Error(), "shutting down") || !s.cmd.ProcessState.Success() {
		t.Errorf("after the grace: %v, and %v", err, s.cmd.ProcessState)
	}
	startServer(t, "--data", dir).wantElements(t, "a", "one\n")
}
