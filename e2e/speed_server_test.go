package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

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

// BenchmarkPatch compares a change of a few keys with storing the million anew.
func BenchmarkPatch(b *testing.B) {
	s, text := startServer(b), numbers(0, 1e6)
	var put, patch time.Duration
	for b.Loop() {
		start := time.Now()
		s.call("PUT /v1/sets/a", text)
		put, start = put+time.Since(start), time.Now()
		s.call("PATCH /v1/sets/a", `{"add": ["a", "b", "c"], "remove": ["500000"]}`).want(b, 200, `"count":1000002`)
		patch += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*put.Seconds()/float64(b.N), "put-ms")
	b.ReportMetric(1000*patch.Seconds()/float64(b.N), "patch-ms")
	b.ReportMetric(float64(put)/float64(patch), "times-faster")
}
