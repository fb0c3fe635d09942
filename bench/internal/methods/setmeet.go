package methods

import (
	"io"
	"iter"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

// KeyRules is the descriptor of the benchmarks' sets.
var KeyRules = keys.Rules{Raw: true}.Descriptor()

var auto = ownMethod(Info{
	Name: "auto", Role: ForTime, Brief: "plans for the least time",
	About: "auto is setmeet's default. It plans for the least time on the link, so its bytes depend on that.",
}, func(s *Session) intersect.Options {
	return intersect.Options{RoundTrip: s.RoundTrip, BitsPerSecond: intersect.UnknownBandwidth}
})

var autoBytes = ownMethod(Info{
	Name: "auto-bytes", Role: ForBytes, Brief: "plans for the fewest bytes",
	About: "auto-bytes is setmeet with --optimize bytes. It takes more messages to send less.",
}, func(*Session) intersect.Options {
	return intersect.Options{}
})

var paper = ownMethod(
	Info{Name: "paper", Role: Ours, Brief: "the algorithm as published", About: "paper is Kurtz and Manber's algorithm as published, with its cost rule."},
	func(*Session) intersect.Options { return intersect.Options{Method: intersect.Paper} })

// naiveInTurns stands in for naive where only setmeet's protocol is spoken.
var naiveInTurns = ownMethod(naive.Info, func(*Session) intersect.Options {
	return intersect.Options{Method: intersect.Naive}
})

// ownMethod returns the method that speaks setmeet's protocol with the given options.
func ownMethod(info Info, options func(*Session) intersect.Options) Method {
	return Method{
		Info:    info,
		Options: options,
		Prepare: prepareOwnServer,
		Client:  func(s *Session) error { return runOwnClient(s, options) },
	}
}

func prepareOwnServer(theirs [][]byte) Server {
	var builder intersect.Builder
	addAll(&builder, theirs)
	set, _ := builder.Set() // Memory runs out long before a set's limit is reached.
	return func(stream io.ReadWriter, seed uint64) error {
		_, err := intersect.Serve(stream, set, intersect.Options{KeyRules: KeyRules, Seed: seed, Elements: elementsOf(theirs)})
		return err
	}
}

// runOwnClient runs the client's side of a session in setmeet's protocol.
func runOwnClient(s *Session, optionsFor func(*Session) intersect.Options) error {
	offer, err := intersect.ReadOffer(s)
	if err != nil {
		return err
	}
	s.Start()
	var builder intersect.Builder
	firsts := addAll(&builder, s.Mine)
	set, indexes, _ := builder.SetInOrder() // Memory runs out long before a set's limit is reached.
	options := optionsFor(s)
	options.Seed = s.Seed
	side := session.Side{Set: set, KeyRules: KeyRules, Keys: elementsOf(s.Mine)}
	if options.Method == intersect.Paper { // Only its cost rule needs the keys' size.
		side.Tally.Add(s.Mine...)
	}
	result, err := side.Intersect(offer, options)
	if err != nil {
		return err
	}
	// The baselines end by knowing of each key whether it is shared, so this is timed too.
	shared := slices.Repeat([]bool{result.Common > 0}, len(s.Mine))
	if result.Common > 0 && result.Common < result.Mine {
		marks := ids.Bitmap(result.SharedBits())
		parallel.Each(len(firsts), func(_ *struct{}, p int) {
			part := partOf(shared, p)
			for i, index := range indexes[firsts[p]:][:len(part)] {
				part[i] = marks.Has(int(index))
			}
		})
	}
	s.Finish(shared)
	return nil
}

// partSize is how many keys one core works on at a time. It is small, so that the cores share
// a few long keys evenly.
const partSize = 256

func partOf[T any](all []T, p int) []T {
	return all[p*partSize : min((p+1)*partSize, len(all))]
}

// addAll adds the elements on every core. The parts arrive in any order, so it
// returns the number that the builder gave to each part's first element.
func addAll(b *intersect.Builder, elements [][]byte) (firsts []int) {
	b.Grow(len(elements))
	firsts = make([]int, (len(elements)+partSize-1)/partSize)
	parallel.Each(len(firsts), func(_ *struct{}, p int) {
		firsts[p] = b.Add(partOf(elements, p)...)
	})
	return firsts
}

func elementsOf(all [][]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, element := range all {
			if !yield(element, nil) {
				return
			}
		}
	}
}
