package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/cable"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connect returns a replica whose lease outlasts any pause of a busy machine.
func connect(t *testing.T, url string) *Cluster { return connectWithLease(t, url, time.Minute) }

// brief is for the leases that a test waits on.
const brief = 2 * time.Second

func connectWithLease(t *testing.T, url string, lease time.Duration) *Cluster {
	c := must(Connect(t.Context(), Config{URL: url, Lease: lease, Collect: time.Hour}, slog.New(slog.DiscardHandler)))
	t.Cleanup(c.Close)
	return c
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("never saw %s", what)
		}
	}
}

// awaitRenewals has each replica renew its lease, which tells a collector what has settled there.
func awaitRenewals(t *testing.T, replicas ...*Cluster) {
	t.Helper()
	for _, c := range replicas {
		must(0, c.Sync())
		key := termKey(c.Term().ID)
		before := c.Get(key).Revision
		signal(c.renewNow)
		eventually(t, "a renewal", func() bool { return c.Get(key).Revision > before })
	}
}

func list(t *testing.T, u *Upload, file File) error {
	return u.cluster.Update(t.Context(), u.key, func(e *Entry) error {
		e.Set(true)
		e.Files = map[string]File{"f": file}
		return u.Check()
	})
}

func store(t *testing.T, c *Cluster, key, text string) {
	u := c.Upload(key)
	defer u.End()
	must(0, list(t, u, must(u.Put(t.Context(), strings.NewReader(text)))))
}

func stored(t *testing.T, c *Cluster) []string {
	return slices.Sorted(maps.Keys(must(c.subjects(t.Context()))))
}

// With a history of one, a watch skips most writes of a busy key.
func TestSyncSeesEveryAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	url := natstest.Lone(t).URL()
	writer, reader := connect(t, url), connect(t, url)
	config := must(writer.js.Stream(t.Context(), "KV_setmeet")).CachedInfo().Config
	config.MaxMsgsPerSubject = 1
	must(writer.js.UpdateStream(t.Context(), config))
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			for key := fmt.Sprint("k.", i); reader.Get(key).Revision < 1500; {
				revision := must(writer.bucket.Put(t.Context(), key, nil))
				synced := make(chan error)
				go func() { synced <- reader.Sync() }()
				if revision%16 == 0 {
					signal(reader.mirror.stuck) // a new watch finds more overwritten
				}
				must(writer.bucket.Put(t.Context(), key, nil))
				if <-synced == nil && reader.Get(key).Revision < revision {
					t.Errorf("%s is at %d after the write of %d", key, reader.Get(key).Revision, revision)
					return
				}
			}
		})
	}
	writers.Wait()
	if _, gaps := reader.mirror.position(); gaps == 0 {
		t.Error("the watch skipped nothing")
	}
}

func TestTheCollectorTakesOnlyWhatNoWriteCanList(t *testing.T) {
	t.Parallel()
	url := natstest.Lone(t).URL()
	c, collector, known := connect(t, url), connect(t, url), suspects{}
	slow := c.Upload("k.slow")
	pending := must(slow.Put(t.Context(), strings.NewReader("slow")))
	store(t, c, "k.a", "old")
	store(t, c, "k.a", "new")
	must(c.js.Publish(t.Context(), c.chunkSubject("abandoned"), []byte("half of an object")))
	before := stored(t, c)
	for range 4 {
		must(0, collector.collect(t.Context(), known))
		awaitRenewals(t, c, collector)
	}
	if got := stored(t, c); len(got) != 7 || !slices.Equal(got, before) {
		t.Fatalf("during an upload, %q became %q", before, got)
	}
	must(0, list(t, slow, pending))
	slow.End()
	eventually(t, "the garbage go", func() bool {
		awaitRenewals(t, c, collector)
		return collector.collect(t.Context(), known) == nil && len(stored(t, c)) == 4
	})
	for key, want := range map[string]string{"k.a": "new", "k.slow": "slow"} {
		var got bytes.Buffer
		if err := collector.Download(t.Context(), key, collector.Get(key).Files["f"], &got); err != nil || got.String() != want {
			t.Errorf("%s: got %q, %v", key, &got, err)
		}
	}
}

func TestAWriteThatComesAfterItsFilesHaveGoneFails(t *testing.T) {
	t.Parallel()
	node := natstest.Lone(t)
	line := cable.To(t, node.Address)
	collector := connect(t, node.URL())
	paused := connectWithLease(t, line.Address, brief)
	known := suspects{}
	u, term := paused.Upload("k.a"), paused.Term()
	file := must(u.Put(t.Context(), strings.NewReader("text")))
	late := Entry{Value: []byte("true"), Files: map[string]File{"f": file}}
	line.Cut()
	eventually(t, "the upload go", func() bool {
		awaitRenewals(t, collector) // After each, it ends the terms that have run out.
		return collector.collect(t.Context(), known) == nil && len(stored(t, collector)) == 0
	})
	if _, err := collector.swap("k.a", late); term.Held() || !errors.Is(err, errConflict) {
		t.Errorf("a swap that was on its way got %v, and its term is held: %v", err, term.Held())
	}
	line.Mend()
	eventually(t, "a new term", func() bool { return paused.Term().Held() })
	if err := list(t, u, file); term.Context.Err() == nil || !strings.Contains(fmt.Sprint(err), "cut off during the write") {
		t.Errorf("got %v", err)
	}
}

func TestANewerEntryIsLeftAlone(t *testing.T) {
	t.Parallel()
	c := connect(t, natstest.Lone(t).URL())
	must(c.bucket.Put(t.Context(), "k.a", packer.EncodeAll([]byte(`{"format": 3, "files": 7}`), nil)))
	for _, err := range []error{c.Update(t.Context(), "k.a", func(*Entry) error { return nil }), c.collect(t.Context(), suspects{})} {
		if !strings.Contains(fmt.Sprint(err), "update setmeet") {
			t.Errorf("got %v", err)
		}
	}
}

func TestLostWritesStopAReplica(t *testing.T) {
	t.Parallel()
	for _, othersWrite := range []int{0, 100} {
		node := natstest.Lone(t)
		line := cable.To(t, node.Address)
		c := connectWithLease(t, line.Address, brief)
		if !c.Lasts(c.Term().ID) {
			t.Error("a new replica does not know its own term")
		}
		store(t, c, "k.a", "text")
		line.Cut()
		first := connect(t, node.URL())
		must(0, first.js.DeleteKeyValue(t.Context(), "setmeet"))
		other := connect(t, node.URL())
		for range othersWrite {
			must(0, other.Sync())
		}
		line.Mend()
		line.Reset()
		eventually(t, "the loss noticed", func() bool { return errors.Is(c.Sync(), errLost) })
		if c.Term().Held() {
			t.Error("the term is held")
		}
	}
}

func TestATunnelCarriesAllOrEnds(t *testing.T) {
	t.Parallel()
	node := natstest.Lone(t)
	line := cable.To(t, node.Address)
	near := connectWithLease(t, node.URL(), brief) // A silent tunnel is tested after half a lease.
	far := connect(t, line.Address)
	if _, err := near.Dial(t.Context(), far.Term().ID); !errors.Is(err, ErrUnavailable) {
		t.Fatalf("with no listener, got %v", err)
	}
	listener := must(far.Listen(far.Term()))
	must(0, far.conn.Flush())
	go func() {
		conn := must(listener.Accept())
		_, _ = io.Copy(conn, conn)
	}()
	conn, sent, got := must(near.Dial(t.Context(), far.Term().ID)), make([]byte, 3<<20), make([]byte, 3<<20)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	go conn.Write(sent) //nolint:errcheck // the read tells
	if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("the echo differs: %v", err)
	}
	line.Cut()
	if n, err := conn.Read(got); n > 0 || !errors.Is(err, io.EOF) {
		t.Errorf("after the cut, got %d bytes and %v", n, err)
	}
}
