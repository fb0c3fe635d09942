package records

import (
	"errors"
	"iter"
)

// A Scanner is an input that can be read any number of times. It gives the same batches each
// time, or fails.
type Scanner interface {
	// Scan is [Scan] from the start. Work also gets the batch's reader.
	Scan(work func(Reader, *Batch), drain func(*Batch) error) error
}

// KeysOf yields the keys of an input's records, for intersect.Options.Elements.
func KeysOf(input Scanner) iter.Seq2[[]byte, error] {
	return YieldFrom(input, func(Reader, *Batch) {}, func(b *Batch) [][]byte { return b.Keys })
}

// YieldFrom scans an input, and yields the elements that each batch has after the work.
func YieldFrom(input Scanner, work func(Reader, *Batch), elementsOf func(*Batch) [][]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		stopped := errors.New("stopped")
		err := input.Scan(work, func(b *Batch) error {
			for _, element := range elementsOf(b) {
				if !yield(element, nil) {
					return stopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}
