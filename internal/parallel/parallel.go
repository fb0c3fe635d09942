// Package parallel spreads work over every core. The number of cores never
// shows in a result, so peers produce the same bytes on any machine.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls job for every i in [0, n). Each worker has a scratch value of its
// own, which starts as zero; all of them are returned.
func Each[S any](n int, job func(scratch *S, i int)) []S {
	scratch := make([]S, max(1, min(n, runtime.GOMAXPROCS(0))))
	var next atomic.Int64
	work := func(s *S) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(s, i)
		}
	}
	var wg sync.WaitGroup
	var faults faultCatcher
	for w := 1; w < len(scratch); w++ {
		wg.Go(func() { faults.run(func() { work(&scratch[w]) }) })
	}
	faults.run(func() { work(&scratch[0]) })
	wg.Wait()
	faults.raise()
	return scratch
}

// span is large enough to repay a goroutine, and a multiple of 64 so that two
// spans never share a word of a bitmap.
const span = 1 << 13

// Spans is Each over the consecutive ranges [lo, hi) that make up [0, n).
func Spans[S any](n int, job func(scratch *S, lo, hi int)) []S {
	return Each((n+span-1)/span, func(s *S, i int) { job(s, i*span, min(n, (i+1)*span)) })
}
