package parallel

import (
	"iter"
	"slices"
)

// A Batch is a run of elements, copied out of their producer's buffer. Its
// memory is reused once it has been drained.
type Batch struct {
	Elements [][]byte
	Indexes  []int // free for work to leave its results in
	arena    []byte
}

// A Batcher takes elements one at a time, has runs of them worked on by every core, and
// then drains the runs in order. It must be ended with Wait.
type Batcher struct{ pipeline *Pipeline[Batch] }

// NewBatcher returns a Batcher. Drain runs on the goroutine that calls Add and Wait.
func NewBatcher(work func(*Batch), drain func(*Batch) error) Batcher {
	return Batcher{NewPipeline(work, func(b *Batch) error {
		err := drain(b)
		b.arena = b.arena[:0]
		b.Elements = b.Elements[:0]
		return err
	})}
}

// Add returns the first error of any drain so far.
func (p Batcher) Add(element []byte) error {
	b := p.pipeline.Batch()
	// When the arena moves, the earlier elements still point at good bytes.
	b.arena = append(b.arena, element...)
	// Clipped, so that a callback that appends to one cannot overwrite the next.
	b.Elements = append(b.Elements, slices.Clip(b.arena[len(b.arena)-len(element):]))
	if len(b.Elements) < 4096 && len(b.arena) < 1<<18 {
		return nil
	}
	return p.pipeline.Submit()
}

// Wait drains what is left.
func (p Batcher) Wait() error {
	_ = p.pipeline.Submit() // Wait returns the same error
	return p.pipeline.Wait()
}

// Feed adds all the elements and waits. It stops at the first error of either end.
func (p Batcher) Feed(elements iter.Seq2[[]byte, error]) (err error) {
	for element, failure := range elements {
		if err = failure; err != nil || p.Add(element) != nil {
			break
		}
	}
	if drained := p.Wait(); err == nil {
		err = drained
	}
	return err
}

// Locate returns a Batcher that finds each element with indexes, which is
// intersect.Set.Indexes, and then visits them in order.
func Locate(indexes func([]int, ...[]byte) []int, visit func(element []byte, index int) error) Batcher {
	return NewBatcher(
		func(b *Batch) { b.Indexes = indexes(b.Indexes[:0], b.Elements...) },
		func(b *Batch) error {
			for i, element := range b.Elements {
				if err := visit(element, b.Indexes[i]); err != nil {
					return err
				}
			}
			return nil
		})
}
