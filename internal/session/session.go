// Package session sets up a client's session. The command, the Go client, the browser's
// peer and the benchmarks all go through it, so that every method works the same in each.
package session

import (
	"cmp"
	"iter"

	"github.com/setmeet/setmeet/intersect"
)

// A Tally counts keys as they are read, repeats included.
type Tally struct {
	Count int64
	Bytes int64 // Bytes is their size, with a line end each.
}

// Add counts some more keys.
func (t *Tally) Add(keys ...[]byte) {
	size := len(keys)
	for _, key := range keys {
		size += len(key)
	}
	t.Count += int64(len(keys))
	t.Bytes += int64(size)
}

// Merge counts the keys of another tally too.
func (t *Tally) Merge(other Tally) {
	t.Count += other.Count
	t.Bytes += other.Bytes
}

// BytesOf returns about the size of so many of the keys, taking them to be of average length.
func (t Tally) BytesOf(keys int) int64 {
	return int64(float64(t.Bytes) * float64(keys) / float64(max(t.Count, 1)))
}

// A Side is the client's keys, ready for a session.
type Side struct {
	Set *intersect.Set
	// KeyRules is the descriptor of the rules that the keys were made under.
	KeyRules string
	// Keys yields them again. It runs only for a method that sends them.
	Keys iter.Seq2[[]byte, error]
	// KeysAt, which may be nil, lets a server yield only some of them.
	KeysAt func(wanted func(index int) bool) iter.Seq2[[]byte, error]
	// Tally gives the paper's cost rule the price of sending a key.
	Tally Tally
}

// Intersect runs the session that a server has offered. It completes the options with all
// that follows from the side. No key can leave unless the method is one that sends them.
func (s Side) Intersect(offer *intersect.Offer, options intersect.Options) (*intersect.Result, error) {
	options.KeyRules = s.KeyRules
	options.Elements = nil
	if options.SendsElements() {
		options.Elements = s.Keys
	}
	meanBits := 8 * float64(s.Tally.Bytes) / float64(max(s.Tally.Count, 1))
	options.Paper.Gamma = cmp.Or(options.Paper.Gamma, meanBits)
	return offer.Intersect(s.Set, options)
}
