package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/cable"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// The set under load is the numbers below 1000, and one key for its latest put and each later add.
type step struct {
	kind  string // put, add, read, grant or release
	keys  string // sorted, between spaces
	fence uint64
}

type world struct {
	keys  string
	fence uint64
	held  bool
}

var model = porcupine.Model{
	Partition: func(all []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, 2)
		for _, op := range all {
			part := min(op.Input.(step).fence, 1)
			parts[part] = append(parts[part], op)
		}
		return parts
	},
	Init: func() any { return world{} },
	Step: func(state, input, _ any) (bool, any) {
		switch w, s := state.(world), input.(step); s.kind {
		case "put":
			return true, world{keys: s.keys}
		case "add":
			return true, world{keys: sorted(append(strings.Fields(w.keys), s.keys))}
		case "read":
			return s.keys == w.keys, w
		case "grant":
			return !w.held && s.fence > w.fence, world{fence: s.fence, held: true}
		default:
			return w.held && s.fence == w.fence, world{fence: s.fence}
		}
	},
}

func sorted(keys []string) string { return strings.Join(slices.Sorted(slices.Values(keys)), " ") }

// A load is the clients of three replicas, and the history of what they saw.
type load struct {
	*testing.T
	began    time.Time
	replicas [3]atomic.Pointer[server]
	serial   atomic.Int64

	mu        sync.Mutex
	history   []porcupine.Operation
	succeeded map[string]int // by kind and replica
}

func (l *load) now() int64 { return int64(time.Since(l.began)) }

func (l *load) note(replica int, s step, call, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.history = append(l.history, porcupine.Operation{Input: s, Call: call, Return: end}); end != math.MaxInt64 {
		l.succeeded[fmt.Sprint(s.kind, replica)]++
	}
}

func (l *load) write(replica int, put bool) {
	s, call := step{kind: "add", keys: fmt.Sprint("k", l.serial.Add(1))}, l.now()
	request, body := "PATCH /v1/sets/a", fmt.Sprintf(`{"add": [%q]}`, s.keys)
	if put {
		s.kind, request, body = "put", "PUT /v1/sets/a", numbers(0, 1000)+s.keys
	}
	switch got := l.replicas[replica].Load().call(request, body); got.status {
	case 200, 201:
		l.note(replica, s, call, l.now())
	case 0, 503:
		l.note(replica, s, call, math.MaxInt64) // it may yet happen
		time.Sleep(200 * time.Millisecond)
	default:
		l.Errorf("got %+v", got)
	}
}

func (l *load) read(ctx context.Context, replica int) {
	call := l.now()
	link, err := transport.Dial(ctx, transport.HTTPClient, must(url.Parse(l.replicas[replica].Load().url+"/v1/sets/a")), "", transport.Limits{})
	if err != nil {
		return
	}
	defer link.Close(nil)
	offer, err := intersect.ReadOffer(link)
	if err != nil {
		return
	}
	var keys []string
	result, err := offer.Intersect(mine, intersect.Options{KeyRules: offer.KeyRules(), OnlyTheirs: func(key []byte) error {
		keys = append(keys, string(key))
		return nil
	}})
	if err != nil {
		return
	}
	if result.Common != 1000 || result.Theirs != 1000+len(keys) {
		l.Errorf("got %+v and %d more keys", result, len(keys))
	}
	l.note(replica, step{kind: "read", keys: sorted(keys)}, call, l.now())
}

var mine = must(intersect.NewSet(func(yield func([]byte) bool) {
	for i := -500; i < 1000 && yield(fmt.Append(nil, i)); i++ { //nolint:revive // the condition does the work
	}
}))

// hold stays inside across a fault, until the lock is lost.
func (l *load) hold(ctx context.Context, replica int, linger time.Duration) {
	m := must(must(client.New(l.replicas[replica].Load().url, client.Options{Timeout: 5 * time.Second})).Mutex("jobs", client.MutexOptions{TTL: 3 * time.Second}))
	defer m.Close()
	for range 5 {
		call := l.now()
		held, fence, err := m.Lock(ctx)
		if err != nil {
			return
		}
		granted := l.now()
		select {
		case <-held.Done():
		case <-time.After(linger):
		}
		left := l.now()
		if m.Unlock() != nil { // the machine stalled past the lease, so the stay proves nothing
			continue
		}
		l.note(replica, step{kind: "grant", fence: fence}, call, granted)
		l.note(replica, step{kind: "release", fence: fence}, left, left)
	}
}

// recovers waits until each of the replicas has done every kind of work again.
func (l *load) recovers(from string, replicas ...int) {
	start := time.Now()
	l.mu.Lock()
	clear(l.succeeded)
	l.mu.Unlock()
	for _, kind := range []string{"add", "read", "grant"} {
		for _, replica := range replicas {
			eventually(l, fmt.Sprintf("replica %d %s after %s", replica, kind, from), func() bool {
				l.mu.Lock()
				defer l.mu.Unlock()
				return l.succeeded[fmt.Sprint(kind, replica)] >= 3
			})
		}
		l.Logf("%s: %s after %.1f s", from, kind, time.Since(start).Seconds())
	}
}

// inCharge returns the replica that has the lock.
func (l *load) inCharge() (replica int) {
	eventually(l, "a replica in charge", func() bool {
		replica = (replica + 1) % 3
		return l.replicas[replica].Load().metric("setmeet_locks_active") > 0
	})
	return replica
}

// check leaves out the unconfirmed writes that no read saw, which changes no verdict.
func (l *load) check() {
	seen := map[string]bool{}
	for _, op := range l.history {
		if s := op.Input.(step); s.kind == "read" {
			for key := range strings.FieldsSeq(s.keys) {
				seen[key] = true
			}
		}
	}
	history := slices.DeleteFunc(l.history, func(op porcupine.Operation) bool { return op.Return == math.MaxInt64 && !seen[op.Input.(step).keys] })
	if verdict := porcupine.CheckOperationsTimeout(model, history, time.Minute); verdict != porcupine.Ok {
		l.Fatalf("the history is %s:\n%v", verdict, history)
	}
	l.Logf("%d operations are linearizable", len(history))
	end := l.now()
	for name, fault := range map[string][]porcupine.Operation{
		"a lost write": {{Input: step{kind: "read"}, Call: end, Return: end}},
		"an old fence": {{Input: step{kind: "grant", fence: 1}, Call: end, Return: end}},
	} {
		if porcupine.CheckOperationsTimeout(model, slices.Concat(history, fault), 5*time.Second) == porcupine.Ok {
			l.Errorf("the model allows %s", name)
		}
	}
}

func leader(t *testing.T, nodes []*natstest.Node) (node int) {
	eventually(t, "a leader", func() bool {
		conn := must(nats.Connect(nodes[0].URL(), nats.Timeout(time.Minute)))
		defer conn.Close()
		stream, err := must(jetstream.New(conn)).Stream(t.Context(), "KV_setmeet")
		if err != nil {
			return false
		}
		cluster := stream.CachedInfo().Cluster
		node = slices.IndexFunc(nodes, func(n *natstest.Node) bool { return n.Name == cluster.Leader })
		return node >= 0 && len(cluster.Replicas) == 2 && !cluster.Replicas[0].Offline && !cluster.Replicas[1].Offline &&
			max(cluster.Replicas[0].Active, cluster.Replicas[1].Active) < time.Second
	})
	return node
}

func TestThreeReplicasUnderFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for several elections")
	}
	t.Parallel()
	nodes, l := natstest.Three(t), &load{T: t, began: time.Now(), succeeded: map[string]int{}}
	var lines [3][]*cable.Cable
	startReplica := func(i int) {
		var urls []string
		for _, node := range nodes {
			line := cable.To(t, node.Address)
			lines[i], urls = append(lines[i], line), append(urls, line.Address)
		}
		l.replicas[i].Store(startServer(t, "--nats", strings.Join(urls, ","), "--nats-lease", "4s", "--nats-collect", "1s"))
	}
	for i := range 3 {
		startReplica(i)
	}
	eventually(t, "the first put", func() bool { l.write(0, true); return l.succeeded["put0"] > 0 })
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for i := range 3 {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		for _, work := range []func(){
			func() { l.write(i, random.IntN(10) == 0) },
			func() { l.read(ctx, i) },
			func() { l.hold(ctx, i, 30*time.Millisecond) },
		} {
			clients.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
					work()
				}
			})
		}
	}
	l.recovers("the start", 0, 1, 2)

	node, replica := leader(t, nodes), l.inCharge()
	nodes[node].Kill()
	l.replicas[replica].Load().kill()
	l.recovers("the kill", (replica+1)%3, (replica+2)%3)
	nodes[node].Start()
	startReplica(replica)
	l.recovers("the restart", 0, 1, 2)

	node, replica = leader(t, nodes), l.inCharge()
	nodes[node].CutOff()
	for _, line := range lines[replica] {
		line.Cut()
	}
	l.recovers("the cut", (replica+1)%3, (replica+2)%3)

	nodes[(node+1)%3].Kill()
	for i := range l.replicas {
		s, start := l.replicas[i].Load(), time.Now()
		s.call("PUT /v1/sets/b", "x").want(t, 503, "no quorum")
		t.Logf("without a quorum: 503 after %.1f s", time.Since(start).Seconds())
	}
	nodes[(node+1)%3].Start()
	nodes[node].Mend()
	for _, line := range lines[replica] {
		line.Mend()
	}
	l.recovers("the outage", 0, 1, 2)

	stop()
	clients.Wait()
	// One that has no copies shows what NATS itself has kept.
	l.replicas[0].Load().kill()
	startReplica(0)
	clear(l.succeeded)
	eventually(t, "the last read", func() bool { l.read(t.Context(), 0); return l.succeeded["read0"] > 0 })
	l.check()
}
