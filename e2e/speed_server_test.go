package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
	"github.com/setmeet/setmeet/intersect"
)

// BenchmarkManyClients has 100 clients of 1,000 keys meet a stored set at once,
// in turns against one of 1e6 keys and one of 1e7. Time and heap are the server
// process's own, from its metrics.
func BenchmarkManyClients(b *testing.B) {
	const clients, each, common = 100, 1000, 100
	sizes := []int{1e6, 1e7}
	var servers []*server
	for _, n := range sizes {
		dir := b.TempDir()
		s := startServer(b, "--data", dir)
		s.call("PUT /v1/sets/a", numbers(0, n)).want(b, 201, "")
		s.kill() // so that the upload's heap is not there to be reused
		servers = append(servers, startServer(b, "--data", dir))
	}
	idleHeap := servers[1].metric("go_memstats_heap_inuse_bytes")
	wave := func(s *server, seed int) {
		sessions := make([]session, clients)
		for i := range sessions {
			sessions[i] = s.open(b, "a", "")
		}
		var all sync.WaitGroup
		for i, held := range sessions {
			all.Go(func() {
				shared, strangers := numbers(i*common, (i+1)*common), numbers(-(i+1)*each, -i*each-common)
				result, err := held.finish(shared+strangers, intersect.Options{Seed: uint64(seed + i), BitsPerSecond: 50e6, RoundTrip: 50 * time.Millisecond})
				if err != nil || result.Common != common || slices.ContainsFunc(bytes.Fields([]byte(shared)), func(key []byte) bool { return !result.Shared(key) }) {
					b.Errorf("client %d: %+v, %v", i, result, err)
				}
			})
		}
		all.Wait()
	}
	var busy [2]float64
	for i, s := range servers {
		wave(s, 0) // the first use checks the file
		busy[i] = -s.metric("process_cpu_seconds_total")
	}
	for seed := 0; b.Loop(); seed += clients {
		for _, s := range servers {
			wave(s, seed)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, s := range servers {
		busy[i] += s.metric("process_cpu_seconds_total")
		b.ReportMetric(1000*busy[i]/float64(b.N*clients), fmt.Sprintf("ms/session-%.0e", float64(sizes[i])))
	}
	b.ReportMetric(busy[1]/busy[0], "ratio")
	// What the heap has ever taken from the system bounds its peak, garbage included.
	b.ReportMetric((servers[1].metric("go_memstats_heap_sys_bytes")-idleHeap)/1e6, "added-heap-MB")
}

// BenchmarkPatch compares a change of one key in a set of 1e5 with the same in one of 1e7.
// Each change adds a key or removes one. The bytes are all that the servers wrote to files and sockets.
func BenchmarkPatch(b *testing.B) {
	for _, where := range []string{"alone", "cluster"} {
		b.Run(where, func(b *testing.B) {
			var servers [2]*server
			for i, size := range []int{1e5, 1e7} {
				var args []string
				if where == "cluster" {
					args = []string{"--nats", natstest.Lone(b).URL()}
				}
				servers[i] = startServer(b, args...)
				servers[i].call("PUT /v1/sets/a", numbers(0, size)).want(b, 201, "")
			}
			before := bytesWritten(servers[1])
			var took [2]time.Duration
			for n := 0; b.Loop(); n++ {
				change := fmt.Sprintf(`{"add": ["new %d"]}`, n)
				if n%2 == 1 {
					change = fmt.Sprintf(`{"remove": ["%d"]}`, n)
				}
				for i, s := range servers {
					start := time.Now()
					s.call("PATCH /v1/sets/a", change).want(b, 200, "")
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*took[0].Seconds()/float64(b.N), "1e5-ms")
			b.ReportMetric(1000*took[1].Seconds()/float64(b.N), "1e7-ms")
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
			b.ReportMetric(float64(bytesWritten(servers[1])-before)/1000/float64(b.N), "1e7-kB")
		})
	}
}

// bytesWritten asks Linux how much a server has written so far.
func bytesWritten(s *server) (written int64) {
	counts := must(os.ReadFile(fmt.Sprintf("/proc/%d/io", s.cmd.Process.Pid)))
	must(fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", new(int64), &written))
	return written
}

// BenchmarkManySets uploads 200,000 small sets, restarts the server, and reads each one.
func BenchmarkManySets(b *testing.B) {
	const count = 200_000
	forEach := func(do func(path string)) float64 {
		start := time.Now()
		var callers sync.WaitGroup
		for first := range 8 {
			callers.Go(func() {
				for i := first; i < count; i += 8 {
					do(fmt.Sprint("/v1/sets/s", i))
				}
			})
		}
		callers.Wait()
		return count / time.Since(start).Seconds()
	}
	for b.Loop() {
		dir := b.TempDir()
		s := startServer(b, "--data", dir)
		b.ReportMetric(forEach(func(path string) { s.call("PUT "+path, "a\nb\n").want(b, 201, "") }), "puts/s")
		s.kill()
		s.ended()
		start := time.Now()
		s = startServer(b, "--data", dir)
		b.ReportMetric(time.Since(start).Seconds(), "start-s")
		b.ReportMetric(forEach(func(path string) { s.call("GET "+path+"/elements", "").want(b, 200, "a\nb") }), "reads/s")
		if listed := strings.Count(run(b, "sets", "ls", s.url), "\n"); listed != count {
			b.Errorf("%d sets are listed", listed)
		}
		b.ReportMetric(s.metric("process_resident_memory_bytes")/1e6, "resident-MB")
	}
}
