package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// trimHeap lets garbage grow to a twentieth of a large heap, where Go's default is all
// of it. The heap is ids, which hold no pointers, so collecting it is nearly free.
func trimHeap() {
	const slackMin = 16 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*slackMin/(live[0].Value.Uint64()+1), 5), 100)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { trimHeap() }, struct{}{}) // after the next collection
}
