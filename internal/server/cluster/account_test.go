package cluster

import (
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

// strictAccount configures an account that requires a limit on each stream, and puts every client in it.
func strictAccount(limits string) string {
	return fmt.Sprintf(`accounts { A { users: [{user: a, password: a}], jetstream { max_bytes_required: true, %s } } }
		no_auth_user: a`, limits)
}

func wantRefusal(t *testing.T, config Config, advice string) {
	t.Helper()
	c, err := Connect(t.Context(), config, slog.New(slog.DiscardHandler))
	if err == nil {
		c.Close()
	}
	if err == nil || !strings.Contains(err.Error(), advice) {
		t.Errorf("%+v: got %v, want %q", config, err, advice)
	}
}

// use writes to each of the three streams.
func use(t *testing.T, c *Cluster) {
	store(t, c, "a", "text")
	must(0, c.Enqueue([]byte("job")))
}

func TestAnAccountThatRequiresLimits(t *testing.T) {
	t.Parallel()
	for limits, want := range map[string]int64{
		"max_streams: 10":            objectsBytes,
		"max_file: 20MB":             10 << 20,
		"disk_max_stream_bytes: 2MB": 2 << 20,
	} {
		url := natstest.Lone(t, strictAccount(limits)).URL()
		c := connect(t, url)
		use(t, c)
		got := connect(t, url).chunks.CachedInfo().Config.MaxBytes
		if got != want {
			t.Errorf("%s: the limit is %d, want %d", limits, got, want)
		}
	}
}

func TestReplicasStartTogetherInAnAccountThatRequiresLimits(t *testing.T) {
	t.Parallel()
	var urls []string
	for _, node := range natstest.Three(t, strictAccount("max_file: 90MB")) {
		urls = append(urls, node.URL())
	}
	var replicas sync.WaitGroup
	for _, url := range urls {
		replicas.Go(func() { connect(t, url) })
	}
	replicas.Wait()
	c := connect(t, urls[0])
	use(t, c)
	got := c.chunks.CachedInfo().Config
	if got.Replicas != 3 || got.MaxBytes != 15<<20 {
		t.Errorf("got %d copies of %d bytes", got.Replicas, got.MaxBytes)
	}
}

func TestAGivenLimit(t *testing.T) {
	t.Parallel()
	url := natstest.Lone(t, strictAccount("max_file: 20MB, disk_max_stream_bytes: 30MB")).URL()
	for _, tooHigh := range []int64{40 << 20, 25 << 20, 20 << 20} {
		wantRefusal(t, Config{URL: url, MaxBytes: tooHigh}, "--nats-max-bytes")
	}
	c := must(Connect(t.Context(), Config{URL: url, MaxBytes: 18 << 20}, slog.New(slog.DiscardHandler)))
	defer c.Close()
	store(t, c, "a", strings.Repeat("x", 1<<20))
	before := must(c.chunks.Info(t.Context()))
	if before.Config.MaxBytes != 18<<20 {
		t.Errorf("the limit is %d", before.Config.MaxBytes)
	}

	wantRefusal(t, Config{URL: url, MaxBytes: int64(before.State.Bytes / 2)}, "already take")
	after := must(c.chunks.Info(t.Context()))
	if after.State.Bytes != before.State.Bytes {
		t.Errorf("of %d bytes, %d are left", before.State.Bytes, after.State.Bytes)
	}
}

func TestALoneLeafNode(t *testing.T) {
	t.Parallel()
	// The hub never answers, which a leaf with its own JetStream does not need.
	hub := must(net.Listen("tcp", "127.0.0.1:0"))
	defer hub.Close()
	url := natstest.Lone(t, fmt.Sprintf(`leafnodes { remotes: [{url: "nats://%s"}] }`, hub.Addr())).URL()
	wantRefusal(t, Config{URL: url, Replicas: 3}, "--nats-replicas")
	c := connect(t, url)
	use(t, c)
	if c.conn.ConnectedClusterName() == "" {
		t.Error("the node names no cluster, so this test shows nothing")
	}
}
