// Package methods holds the ways of intersecting that the benchmarks compare. All
// run on the same kind of link, in frames, and may use every core.
package methods

import (
	"io"
	"iter"
	"slices"
	"time"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

// A Method is both sides of a way to intersect.
type Method struct {
	Name string
	// Store does all that a server could do before it knows its client, and returns
	// the server's side of a session.
	Store func(theirs [][]byte) Server
	// Meet is the client's side.
	Meet func(*Session) error
	// Options are set for the methods of setmeet's own protocol.
	Options func(*Session) intersect.Options
}

// A Server runs one session. Many may run at once.
type Server func(stream io.ReadWriter, seed uint64) error

// A Session is one trial, from the client's side.
type Session struct {
	io.ReadWriter
	Mine          [][]byte // distinct
	Seed          uint64
	RoundTrip     time.Duration
	BitsPerSecond int64

	// The method calls Start once it holds the server's hello, before it looks at
	// Mine, and Finish as soon as it knows which of them are shared.
	Start  func()
	Finish func(shared []bool)
}

// KeyRules is the descriptor of the benchmarks' sets.
var KeyRules = keys.Rules{Raw: true}.Descriptor()

// Spoken are the methods that a real server and a browser have.
var Spoken = []Method{
	spoken("auto", func(s *Session) intersect.Options {
		return intersect.Options{RoundTrip: s.RoundTrip, BitsPerSecond: s.BitsPerSecond}
	}),
	spoken("auto-bytes", func(*Session) intersect.Options { return intersect.Options{} }),
	spoken("paper", func(s *Session) intersect.Options {
		var size int
		for _, key := range s.Mine {
			size += len(key) + 1
		}
		return intersect.Options{Method: intersect.Paper, Paper: intersect.PaperOptions{Gamma: 8 * float64(size) / float64(max(len(s.Mine), 1))}}
	}),
	spoken("naive", func(*Session) intersect.Options { return intersect.Options{Method: intersect.Naive} }),
}

// All are setmeet's methods, and then the baselines.
var All = append(slices.Clone(Spoken[:3]), naive, naiveZstd, hashes)

const partSize = 4096

// addAll returns the number that each part's first element got.
func addAll(b *intersect.Builder, elements [][]byte) (firsts []int) {
	b.Grow(len(elements))
	firsts = make([]int, (len(elements)+partSize-1)/partSize)
	parallel.Each(len(firsts), func(_ *struct{}, p int) {
		firsts[p] = b.Add(elements[p*partSize : min((p+1)*partSize, len(elements))]...)
	})
	return firsts
}

func setOf(elements [][]byte) *intersect.Set {
	var b intersect.Builder
	addAll(&b, elements)
	set, _ := b.Set() // memory ends before its limit does
	return set
}

func each(elements [][]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		slices.Values(elements)(func(element []byte) bool { return yield(element, nil) })
	}
}

func spoken(name string, optionsFor func(*Session) intersect.Options) Method {
	return Method{
		Name: name, Options: optionsFor,
		Store: func(theirs [][]byte) Server {
			set := setOf(theirs)
			return func(stream io.ReadWriter, seed uint64) error {
				_, err := intersect.Serve(stream, set, intersect.Options{KeyRules: KeyRules, Seed: seed, Elements: each(theirs)})
				return err
			}
		},
		Meet: func(s *Session) error {
			offer, err := intersect.ReadOffer(s)
			if err != nil {
				return err
			}
			s.Start()
			var builder intersect.Builder
			firsts := addAll(&builder, s.Mine)
			set, indexes, _ := builder.SetInOrder()
			options := optionsFor(s)
			options.KeyRules, options.Seed, options.Elements = KeyRules, s.Seed, each(s.Mine)
			result, err := offer.Intersect(set, options)
			if err != nil {
				return err
			}
			// The baselines know of each element whether it is shared, so this is timed too.
			shared := slices.Repeat([]bool{result.Common > 0}, len(s.Mine))
			if result.Common > 0 && result.Common < result.Mine {
				parallel.Each(len(firsts), func(_ *struct{}, p int) {
					part := shared[p*partSize : min((p+1)*partSize, len(shared))]
					for i := range part {
						part[i] = result.SharedAt(int(indexes[firsts[p]+i]))
					}
				})
			}
			s.Finish(shared)
			return nil
		},
	}
}
