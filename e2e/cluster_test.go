package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/cable"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
	"github.com/setmeet/setmeet/intersect"
)

// fails returns what a setmeet command that must fail says.
func fails(t *testing.T, pattern string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "setmeet", args...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), pattern) {
		t.Errorf("%v: got %v and %q, want %q", args, err, out, pattern)
	}
	return string(out)
}

func TestADamagedCopyIsFetchedAgain(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--nats", natstest.Lone(t).URL())
	s.call("PUT /v1/sets/a", numbers(0, 5000)).want(t, 201, "")
	for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.WriteFile(path, []byte(rand.Text()), 0o600) }} {
		s.call("GET /v1/sets/a", "").want(t, 200, "")
		for _, path := range s.files() {
			must(0, damage(path))
		}
		s.wantElements(t, "a", numbers(0, 5000))
		if result, err := s.open(t, "a", "").finish(numbers(4000, 6000), intersect.Options{}); err != nil || result.Common != 1000 {
			t.Errorf("got %+v, %v", result, err)
		}
	}
}

func TestAReplicaThatIsCutOffLosesItsLock(t *testing.T) {
	t.Parallel()
	node := natstest.Lone(t)
	line := cable.To(t, node.Address)
	first := startServer(t, "--nats", line.Address, "--nats-lease", "2s")
	// This lease must not run out, but it also sets how often the replica looks at the other's.
	second := startServer(t, "--nats", node.URL(), "--nats-lease", "5s")
	held, before, err := first.mutex(t, 2*time.Second).Lock(t.Context())
	must(0, err)
	line.Cut() // its member can still reach it
	waiter := second.mutex(t, time.Minute)
	_, after, err := waiter.Lock(t.Context())
	if err != nil || after <= before || held.Err() == nil {
		t.Fatalf("the fence %d followed %d, with %v; the first holder has %v", after, before, err, held.Err())
	}
	first.call("GET /healthz", "").want(t, 503, "cut off")
	first.call("GET /v1/sets/sample-1k", "").want(t, 200, "")

	line.Mend()
	eventually(t, "the replica return", func() bool { return first.call("GET /healthz", "").status == 200 })
	must(0, waiter.Unlock())
	if _, last, err := first.mutex(t, time.Minute).Lock(t.Context()); err != nil || last <= after {
		t.Errorf("the fence %d followed %d, with %v", last, after, err)
	}
	first.call("PUT /v1/sets/a", "x").want(t, 201, "")
}

func TestAReplicaThatStopsHandsOverAtOnce(t *testing.T) {
	t.Parallel()
	args := []string{"--nats", natstest.Lone(t).URL(), "--nats-lease", "1h", "--grace", "1h", "--timeout", "0"}
	first, second := startServer(t, args...), startServer(t, args...)
	second.call("GET /v1/locks/demo-a", "").want(t, 404, "") // which must not be remembered
	names := []string{"jobs", "demo-a"}
	before := map[string]uint64{}
	for _, s := range []*server{first, second} {
		for _, name := range names {
			before[name] = s.fence(t, name)
		}
	}
	body, upload := io.Pipe()
	answered := make(chan reply)
	go func() { answered <- first.send("PUT /v1/sets/a", body) }()
	must(io.WriteString(upload, numbers(0, 10_000)))
	eventually(t, "the upload begin", func() bool { return first.metric("setmeet_writes_active") == 1 })
	must(0, first.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the replica stop", func() bool { return first.call("GET /healthz", "").status == 0 })
	for _, name := range names {
		if after := second.fence(t, name); after <= before[name] {
			t.Errorf("%s: the fence %d followed %d", name, after, before[name])
		}
	}
	upload.Close()
	(<-answered).want(t, 201, `"count":10000`)
}

// fence takes a lock from the shell.
func (s *server) fence(t *testing.T, name string) (n uint64) {
	must(fmt.Sscan(run(t, "lock", briefTTL, "-w", "60", s.url+"/v1/locks/"+name, "--", "sh", "-c", "echo $SETMEET_FENCE"), &n))
	return n
}

func TestAnUploadThatFillsNATSIsRemoved(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--nats", natstest.Lone(t).URL(), "--nats-max-bytes", "12MiB", "--nats-collect", "1h")
	s.call("PUT /v1/sets/a", "x").want(t, 201, "")
	s.call("PUT /v1/sets/a", strings.Repeat("k", 20<<20)).want(t, 507, "no room")
	s.wantElements(t, "a", "x\n")
	s.call("PUT /v1/sets/a", strings.Repeat("k", 7<<20)).want(t, 200, "")
}

func TestAnOutageLeavesNothingStuck(t *testing.T) {
	t.Parallel()
	node := natstest.Lone(t)
	args := []string{"--nats", node.URL(), "--nats-lease", "1m"}
	s := &server{replicas: []*server{startServer(t, args...), startServer(t, args...)}}
	s.call("PUT /v1/sets/a", "x").want(t, 201, "")
	// Both members use the replica in charge of the lock, which the other cannot reach without NATS.
	inCharge := s.replicas[0]
	held, _, err := inCharge.mutex(t, time.Minute).Lock(t.Context())
	must(0, err)
	var writers sync.WaitGroup
	var written atomic.Int64
	for i := range 16 {
		writers.Go(func() {
			for n := 0; s.call("PATCH /v1/sets/a", fmt.Sprintf(`{"add": ["%d %d"]}`, i, n)).status == 200; n++ {
				written.Add(1)
			}
		})
	}
	eventually(t, "writes", func() bool { return written.Load() > 20 })
	node.Kill()
	longer, tried := inCharge.mutex(t, time.Hour), make(chan error) // whose lease must be saved
	go func() { _, _, err := longer.TryLock(t.Context()); tried <- err }()
	writers.Wait()
	node.Start()
	if err := <-tried; !errors.Is(err, client.ErrLocked) {
		t.Errorf("the other member got %v", err)
	}
	if held.Err() != nil {
		t.Errorf("the holder has %v", context.Cause(held))
	}
}

func TestASecondImportBringsNoSetBack(t *testing.T) {
	t.Parallel()
	dir, nats := t.TempDir(), natstest.Lone(t).URL()
	old := startServer(t, "--data", dir)
	old.call("PUT /v1/sets/plain", "x\n").want(t, 201, "")
	old.call("PUT /v1/sets/fenced", "x\n", fenced(old.fence(t, "jobs"))).want(t, 201, "")
	old.kill()
	run(t, "import", "--nats", nats, dir)
	s := startServer(t, "--nats", nats)
	s.call("PATCH /v1/sets/plain", `{"add": ["y"]}`).want(t, 200, "")
	s.call("PUT /v1/sets/own", "x\n").want(t, 201, "")
	for _, name := range []string{"plain", "fenced", "own"} {
		s.call("DELETE /v1/sets/"+name, "").want(t, 204, "")
	}
	run(t, "import", "--nats", nats, dir)

	// This set was never imported, so to leave it out is a failure.
	old = startServer(t, "--data", dir)
	old.call("PUT /v1/sets/own", "x\n").want(t, 201, "")
	old.kill()
	if said := fails(t, `"own": the cluster has deleted`, "import", "--nats", nats, dir); !strings.Contains(said, "plain: deleted from") {
		t.Errorf("got %q", said)
	}
	s.call("GET /v1/sets", "").want(t, 200, `"sets":\[\]`)
}

// TestImport follows the recipe in docs/cluster.md.
func TestImport(t *testing.T) {
	t.Parallel()
	dir, nats := t.TempDir(), natstest.Lone(t).URL()
	old := startServer(t, "--data", dir)
	stale := old.fence(t, "jobs")
	origin := must(must(client.New(old.url, client.Options{})).DescribeLock(t.Context(), "jobs")).Origin
	tag := old.call("PUT /v1/sets/a?ignore-case&public", numbers(0, 1000), fenced(old.fence(t, "jobs"))).want(t, 201, "").header.Get("ETag")
	old.call("PUT /v1/sets/b", "old").want(t, 201, "")
	ran := old.startRun(t, shortRun)
	old.awaitRun(t, ran, `"done"`)
	before := old.fence(t, "jobs")
	fails(t, "another server is using it", "import", "--nats", nats, dir)
	fails(t, "not a server's data directory", "import", "--nats", nats, filepath.Join(dir, "none"))
	old.kill()
	run(t, "import", "--nats", nats, dir)

	s := startServer(t, "--nats", nats, "--data", dir)
	s.call("GET /v1/sets/a", "", "If-Match: "+tag).want(t, 200, `"key_rules":"text/1\+fold\+trim","public":true`)
	s.wantElements(t, "a", numbers(0, 1000))
	s.call("DELETE /v1/sets/a", "", fenced(stale)).want(t, 409, "stale")
	s.call("GET /v1/locks/jobs", "").want(t, 200, `"origin":"`+origin+`"`)
	s.call("GET "+ran+"/report", "").want(t, 200, "<table")
	if after := s.fence(t, "jobs"); after <= before {
		t.Errorf("the fence %d followed %d", after, before)
	}
	s.call("PUT /v1/sets/b", "new").want(t, 200, "")
	s.kill()
	if said := fails(t, `"b": the cluster has another`, "import", "--nats", nats, dir); !strings.Contains(said, "a: 1,000 keys") {
		t.Errorf("got %q", said)
	}
	startServer(t, "--nats", nats).wantElements(t, "b", "new\n")
	startServer(t, "--data", dir).wantElements(t, "b", "old\n")
}

func TestNATSCredentials(t *testing.T) {
	t.Parallel()
	key := must(nkeys.CreateUser())
	certificate, secret := selfSigned(t)
	node := natstest.Lone(t,
		fmt.Sprintf(`authorization { users: [{user: me, password: hunter2}, {nkey: %s}], timeout: 60 }`, must(key.PublicKey())),
		fmt.Sprintf(`tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 60 }`, certificate, secret, certificate))
	withTLS := func(args ...string) []string {
		return append(args, "--nats-tls-ca", certificate, "--nats-tls-cert", certificate, "--nats-tls-key", secret)
	}
	startServer(t, withTLS("--nats", "tls://me:hunter2@"+node.Address)...).call("PUT /v1/sets/a", "x").want(t, 201, "")
	startServer(t, withTLS("--nats", node.URL(), "--nats-nkey", writeFile(t, string(must(key.Seed()))))...).wantElements(t, "a", "x\n")
	startServer(t, withTLS("--nats", "me:hunter2@"+node.Address, "--nats-name", "other")...).call("GET /v1/sets/a", "").want(t, 404, "")
	for want, args := range map[string][]string{
		"Authorization Violation": withTLS("--nats", "me:hunter3@"+node.Address),
		"certificate":             {"--nats", "me:hunter2@" + node.Address},
		"not a URL":               {"--nats", "nats://me:hunter2@:port"},
		"no such file":            withTLS("--nats", node.URL(), "--nats-creds", "missing.creds"),
		"need --nats":             {"--nats-name", "x"},
		"replicas > 1":            withTLS("--nats", "me:hunter2@"+node.Address, "--nats-name", "third", "--nats-replicas", "3"),
	} {
		if said := fails(t, want, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, args...)...); strings.Contains(said, "hunter") {
			t.Errorf("a password is in %q", said)
		}
	}
}
