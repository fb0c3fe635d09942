package parallel

import "runtime"

// A Pipeline works on several batches at once and drains them in the order
// they were filled. Filling and draining run on the caller's goroutine.
// Batches are reused, so its memory does not grow with the input.
type Pipeline[B any] struct {
	work   func(*B)
	drain  func(*B) error
	ring   []slot[B]
	at     int
	err    error
	faults faultCatcher
}

// batchesMax is more than one goroutine can keep filled.
const batchesMax = 24

type slot[B any] struct {
	batch B
	done  chan struct{} // nil while the slot is free
}

// NewPipeline returns a pipeline that must be ended with Wait.
func NewPipeline[B any](work func(*B), drain func(*B) error) *Pipeline[B] {
	return &Pipeline[B]{work: work, drain: drain, ring: make([]slot[B], min(2*runtime.GOMAXPROCS(0), batchesMax))}
}

// Batch returns the batch to fill next.
func (p *Pipeline[B]) Batch() *B { return &p.ring[p.at].batch }

// Submit starts work on the filled batch. It returns the first error of any
// drain so far, after which nothing more is drained.
func (p *Pipeline[B]) Submit() error {
	s := &p.ring[p.at]
	s.done = make(chan struct{})
	go func() {
		p.faults.run(func() { p.work(&s.batch) })
		close(s.done)
	}()
	p.advance()
	return p.err
}

// Wait drains the batches still in flight.
func (p *Pipeline[B]) Wait() error {
	for range p.ring {
		p.advance()
	}
	return p.err
}

func (p *Pipeline[B]) advance() {
	p.at = (p.at + 1) % len(p.ring)
	s := &p.ring[p.at]
	if s.done == nil {
		return
	}
	<-s.done
	s.done = nil
	p.faults.raise()
	if p.err == nil {
		p.err = p.drain(&s.batch)
	}
}
