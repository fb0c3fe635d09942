package parallel

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func onCores(t *testing.T, test func()) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		test()
	}
}

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func TestEveryIndexIsVisitedOnce(t *testing.T) {
	onCores(t, func() {
		for _, n := range []int{0, 1, 2, span - 1, span, span + 1, 3*span + 5} {
			each := Each(n, func(seen *[]int, i int) { *seen = append(*seen, i) })
			spans := Spans(n, func(seen *[]int, lo, hi int) {
				if lo%64 != 0 {
					t.Errorf("a span starts at %d, inside a bitmap's word", lo)
				}
				*seen = append(*seen, upTo(hi)[lo:]...)
			})
			for name, parts := range map[string][][]int{"Each": each, "Spans": spans} {
				seen := slices.Concat(parts...)
				if slices.Sort(seen); !slices.Equal(seen, upTo(n)) {
					t.Errorf("%s(%d) made %d visits, and not one to each index", name, n, len(seen))
				}
			}
		}
	})
}

func TestPipelineDrainsInOrder(t *testing.T) {
	onCores(t, func() {
		for _, n := range []int{0, 2, 4, 100} {
			// Each even batch finishes only after the next.
			finished := make([]chan struct{}, n)
			for i := range finished {
				finished[i] = make(chan struct{})
			}
			var drained []int
			batches := map[*int]bool{}
			p := NewPipeline(func(b *int) {
				if *b%2 == 0 {
					<-finished[*b+1]
				}
				close(finished[*b])
				*b = -*b
			}, func(b *int) error {
				drained = append(drained, -*b)
				return nil
			})
			for i := range n {
				*p.Batch(), batches[p.Batch()] = i, true
				if err := p.Submit(); err != nil {
					t.Fatal(err)
				}
			}
			if err := p.Wait(); err != nil || !slices.Equal(drained, upTo(n)) {
				t.Errorf("drained %v with error %v", drained, err)
			}
			if len(batches) > 2*runtime.GOMAXPROCS(0) {
				t.Errorf("%d batches were in use, so memory grows with the input", len(batches))
			}
		}
	})
}

func TestPipelineStopsAtTheFirstError(t *testing.T) {
	const n = 50
	failure := errors.New("full")
	onCores(t, func() {
		for _, failAt := range []int{0, 7, n - 1} {
			var worked atomic.Int64
			drains, submitted := 0, 0
			p := NewPipeline(func(*int) { worked.Add(1) }, func(*int) error {
				if drains++; drains > failAt {
					return failure
				}
				return nil
			})
			for err := error(nil); err == nil && submitted < n; submitted++ {
				err = p.Submit()
			}
			if err := p.Wait(); !errors.Is(err, failure) || drains != failAt+1 {
				t.Errorf("failing at %d: error %v after %d drains", failAt, err, drains)
			}
			if submitted > failAt+len(p.ring) || int(worked.Load()) != submitted {
				t.Errorf("failing at %d: %d submitted, %d worked on", failAt, submitted, worked.Load())
			}
		}
	})
}
