package intersect

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// plans remembers the planner's moves. It is pure, and would otherwise take most
// of the time of a session on small sets.
type plans map[question]plan.Move

type question struct {
	plan.Belief
	plan.Prices
	plan.Options
}

func (known plans) serve(s *session) *session {
	for _, m := range s.machines {
		m.choose = func(b *plan.Belief, p *plan.Prices, o plan.Options) plan.Move {
			q := question{*b, *p, o}
			if _, ok := known[q]; !ok {
				known[q] = plan.Choose(b, p, o)
			}
			return known[q]
		}
	}
	return s
}

func TestEverySmallSizeAndOverlap(t *testing.T) {
	t.Parallel()
	most, seed := 10, uint64(0)
	if testing.Short() {
		most = 4
	}
	for mine := range most + 1 {
		for theirs := range most + 1 {
			for common := range min(mine, theirs) + 1 {
				seed++
				client, server := generate(t, mine, theirs, common, seed)
				for _, link := range links {
					newSession(client, server, link.Options, seed).runExact(t)
				}
				newSession(client, server, Options{Method: Naive}, seed).runExact(t)
			}
		}
	}
}

// randomSizes are of any magnitude below 2^bits, with overlaps often near an end.
func randomSizes(rng *rand.Rand, bits int) (mine, theirs, common int) {
	upTo := func(most int) int { return rng.IntN(most>>rng.IntN(8) + 1) }
	mine, theirs = upTo(1<<bits), upTo(1<<bits)
	if rng.IntN(2) == 0 {
		theirs = mine - upTo(mine/4)
	}
	if common = upTo(min(mine, theirs)); rng.IntN(3) > 0 {
		common = min(mine, theirs) - common
	}
	if rng.IntN(2) == 0 {
		return theirs, mine, common
	}
	return mine, theirs, common
}

func TestRandomSizes(t *testing.T) {
	t.Parallel()
	for seed := range trials(200) {
		mine, theirs, common := randomSizes(rand.New(rand.NewPCG(seed, 1)), 14)
		client, server := generate(t, mine, theirs, common, seed)
		newSession(client, server, links[seed%uint64(len(links))].Options, seed).runExact(t)
	}
}

// A slip in the scope of a later pass loses elements about once in a hundred runs.
func TestSmallSetsThatTakeSeveralPasses(t *testing.T) {
	for _, size := range [][3]int{{83, 77, 61}, {10, 10_000, 8}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			var client, server party
			known, repeated := plans{}, 0
			for seed := range trials(2000) {
				if seed%100 == 0 {
					client, server = generate(t, size[0], size[1], size[2], seed)
				}
				for _, link := range links {
					s := known.serve(newSession(client, server, link.Options, seed))
					if seed%16 == 0 {
						// The planner alone seldom needs a second pass on lopsided sets.
						s.machines[plan.Client].script(plan.Move{Kind: plan.Table, Bits: 9, Digest: true})
					}
					if s.runExact(t); min(s.machines[0].pass, s.machines[1].pass) > 0 {
						repeated++
					}
				}
			}
			if repeated == 0 {
				t.Error("no session took a second pass")
			}
		})
	}
}

func TestAwkwardElements(t *testing.T) {
	t.Parallel()
	prefixed := func(from, to int) (elements [][]byte) {
		for _, n := range numbers(from, to) {
			elements = append(elements, append(bytes.Repeat([]byte("/usr"), 600), n...))
		}
		return elements
	}
	huge := bytes.Repeat([]byte{7}, 1<<20)
	for name, pair := range map[string][2][][]byte{
		"repeats":         {slices.Repeat(numbers(0, 90), 50), slices.Repeat(numbers(40, 100), 3)},
		"one, repeated":   {slices.Repeat(numbers(0, 1), 5000), numbers(0, 2)},
		"shared prefixes": {prefixed(0, 300), prefixed(100, 350)},
		"empty on both":   {{nil, {0}, {0, 0}}, {{}, {0, 0}, {'\n'}}},
		"empty on one":    {{{0}}, {{}, {0}}},
		"huge":            {{huge, huge[1:], {7}}, {huge, append(huge[:len(huge)-1:len(huge)-1], 8), {7}}},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := newParty(t, pair[0]), newParty(t, pair[1])
			for _, options := range []Options{{}, links[len(links)-1].Options, {Method: Naive}} {
				newSession(a, b, options, 1).runExact(t)
				newSession(b, a, options, 2).runExact(t)
			}
		})
	}
}

func TestDearMessagesAreFew(t *testing.T) {
	t.Parallel()
	dear := Options{BitsPerSecond: 1e9, RoundTrip: 500 * time.Millisecond}
	for _, size := range [][3]int{
		{3, 3, 2}, {83, 77, 61}, {77, 83, 61}, {10, 10_000, 8}, {10_000, 10, 8},
		{2000, 2000, 0}, {2000, 2000, 1000}, {2000, 2000, 1999}, {2000, 2100, 2000}, {2100, 2000, 2000},
	} {
		most, over, known := 4, uint64(0), plans{}
		if size[1] < size[0] {
			most = 5
		}
		seeds := trials(100)
		for seed := range seeds {
			client, server := generate(t, size[0], size[1], size[2], seed)
			s := known.serve(newSession(client, server, dear, seed))
			if err := s.run(); err != nil {
				t.Fatal(err)
			}
			if len(s.flights) > most {
				over++
			}
		}
		if over > seeds/100 {
			t.Errorf("%v: %d of %d sessions took more than %d messages", size, over, seeds, most)
		}
	}
}
