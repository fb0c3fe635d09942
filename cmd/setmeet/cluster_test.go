package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/setmeet/setmeet/internal/cable"
	"github.com/setmeet/setmeet/internal/natstest"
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
	first, second := startServer(t, "--nats", line.Address, "--nats-lease", "2s"), startServer(t, "--nats", node.URL(), "--nats-lease", "2s")
	held, before, err := first.mutex(t, 2*time.Second).Lock(t.Context())
	must(0, err)
	line.Cut() // its member can still reach it
	waiter := second.mutex(t, 2*time.Second)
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
	args := []string{"--nats", natstest.Lone(t).URL(), "--nats-lease", "1h", "--token", "secret"}
	first, second := startServer(t, args...), startServer(t, args...)
	for _, s := range []*server{first, second} {
		run(t, "lock", "--token", "secret", "-w", "60", s.url+"/v1/locks/jobs", "--", "true")
	}
	must(0, first.cmd.Process.Signal(syscall.SIGTERM))
	first.ended()
	run(t, "lock", "--token", "secret", "-w", "60", second.url+"/v1/locks/jobs", "--", "true")
}

// TestImport follows the recipe in docs/cluster.md.
func TestImport(t *testing.T) {
	t.Parallel()
	dir, nats := t.TempDir(), natstest.Lone(t).URL()
	old := startServer(t, "--data", dir)
	tag := old.call("PUT /v1/sets/a?ignore-case&public", numbers(0, 1000), fenced(7)).want(t, 201, "").header.Get("ETag")
	old.call("PUT /v1/sets/b", "old").want(t, 201, "")
	ran := old.startRun(t, shortRun)
	old.awaitRun(t, ran, `"done"`)
	fence := func(s *server) (n uint64) {
		must(fmt.Sscan(run(t, "lock", "--ttl", "1s", s.url+"/v1/locks/jobs", "--", "sh", "-c", "echo $SETMEET_FENCE"), &n))
		return n
	}
	before := fence(old)
	fails(t, "another server is using it", "import", "--nats", nats, dir)
	fails(t, "not a server's data directory", "import", "--nats", nats, filepath.Join(dir, "none"))
	old.kill()
	run(t, "import", "--nats", nats, dir)

	s := startServer(t, "--nats", nats, "--data", dir)
	s.call("GET /v1/sets/a", "", "If-Match: "+tag).want(t, 200, `"key_rules":"text/1\+fold","public":true`)
	s.wantElements(t, "a", numbers(0, 1000))
	s.call("DELETE /v1/sets/a", "", fenced(6)).want(t, 409, "stale")
	s.call("GET "+ran+"/report", "").want(t, 200, "<svg")
	if after := fence(s); after <= before {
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
		fmt.Sprintf(`authorization { users: [{user: me, password: hunter2}, {nkey: %s}] }`, must(key.PublicKey())),
		fmt.Sprintf(`tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true }`, certificate, secret, certificate))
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
