package intersect

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/codes/gauge"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// Estimates, codes and plans only steer. These tests make each of them wrong.

// chaos replaces a machine's planner by one that makes any legal move.
func (m *machine) chaos(rng *rand.Rand) {
	upTo := func(most int) int { return 1 + rng.IntN(max(most>>rng.IntN(8), 1)) }
	digestOdds := 1 + upTo(100)
	m.choose = func(_ *plan.Belief, _ *plan.Prices, o plan.Options) plan.Move {
		for {
			move := plan.Move{Kind: plan.Kind(rng.IntN(int(plan.Invertible) + 1)), Bits: upTo(ribbon.MaxBits), Digest: rng.IntN(digestOdds) == 0}
			switch move.Kind {
			case plan.Coded:
				move = plan.Move{Kind: plan.Coded, Shape: plan.Shape{Groups: upTo(20), Width: bch.MinWidth - 1 + upTo(4*bch.MaxWidth), Depth: upTo(30)}}
			case plan.Invertible:
				move = plan.Move{Kind: plan.Invertible, Shape: plan.Shape{Groups: upTo(8), Width: upTo(4 * coded.WidthMax), Depth: upTo(200)}}
			}
			if isLegal(move, m.count(), o) {
				return move
			}
		}
	}
	m.deepen = func(_ *plan.Belief, _ *plan.Prices, s *coded.Syndromes, budget int) (int, float64) {
		if more := upTo(30); more*s.Open() <= budget && s.Depth()+more <= bch.MaxDepth(s.Width()) && rng.IntN(6) > 0 {
			return more, 0
		}
		return 0, float64(upTo(1000) - 1)
	}
}

// isLegal tells whether a side with so many candidates may make a move.
func isLegal(move plan.Move, count int, o plan.Options) bool {
	shape := move.Shape
	switch move.Kind {
	case plan.Nothing:
		return true
	case plan.Hits:
		return o.TableCells > 0
	case plan.Coded:
		return bch.HasWidth(shape.Width) && shape.Depth <= bch.MaxDepth(shape.Width) && shape.Groups*shape.Depth <= o.Sums
	case plan.Invertible:
		return shape.Width+bits.Len(uint(shape.Groups-1)) <= coded.WidthMax && coded.Quarters*shape.Groups*shape.Depth <= o.Sums
	}
	return count <= o.FilterMax[o.Side] && (o.Ordered || move.Kind != plan.OrderedTable)
}

func TestAnyLegalMovesAreExact(t *testing.T) {
	t.Parallel()
	var seen step
	for seed := range trials(3000) {
		rng := rand.New(rand.NewPCG(seed, 2))
		mine, theirs, common := randomSizes(rng, 9)
		client, server := generate(t, mine, theirs, common, seed)
		s := newSession(client, server, links[rng.IntN(len(links))].Options, seed)
		for side, m := range s.machines {
			// Now and then the real planner has to cope with the other.
			if seed%20 != uint64(side) {
				m.chaos(rng)
			}
		}
		if rng.IntN(4) == 0 {
			s.machines[plan.Client].options.OnlyTheirs = discard
		}
		s.runExact(t)
		seen |= s.steps()
	}
	if seen != (2*stepInvertible-1)&^(stepSketch|stepPointers|stepBits|stepStop) {
		t.Errorf("only these steps were taken: %v", seen)
	}
}

func TestPlansThatGetNowhereAreOverruled(t *testing.T) {
	t.Parallel()
	// The second pair is too lopsided for the larger side to send a filter.
	for _, size := range [][3]int{{83, 77, 61}, {70_000, 10, 8}} {
		a, b := generate(t, size[0], size[1], size[2], 1)
		for _, move := range []plan.Move{{}, {Digest: true}} {
			for _, s := range []*session{newSession(a, b, Options{}, 1), newSession(b, a, Options{}, 1)} {
				for _, m := range s.machines {
					m.script(slices.Repeat([]plan.Move{move}, messagesMax)...)
				}
				s.runExact(t)
			}
		}
	}
}

// wantRecovery checks that a misled session has ended within so many bytes, and by the planner's own moves.
func (s *session) wantRecovery(t *testing.T, name string, bytes int) {
	t.Helper()
	if s.bytes() > bytes || s.machines[0].overdue() {
		t.Errorf("%s: the planner did not recover\n%v", name, s)
	}
}

func TestWildlyWrongGauge(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		common int
		flip   uint64 // the server's gauge is the client's with these bits flipped
	}{
		{"disjoint sets look equal", 0, 0},
		{"half-shared sets look equal", 5000, 0},
		{"nearly equal sets look disjoint", 9999, 0x5555555555555555},
	} {
		client, server := generate(t, 10_000, 10_000, c.common, 1)
		misleading := server
		misleading.set = new(*server.set)
		var levels gauge.Gauge
		for level, word := range client.set.gauge() {
			levels[level] = word ^ c.flip
		}
		misleading.set.gauge = func() *gauge.Gauge { return &levels }
		for _, link := range links[:trials(uint64(len(links)))] {
			for seed := range trials(3) {
				s := newSession(client, misleading, link.Options, seed)
				s.runExact(t)
				// The ids alone would take 160,000 bytes.
				s.wantRecovery(t, c.name+", on "+link.name, 80_000)
			}
		}
	}
}

// A peer chooses the sizes, the link and the estimates, and can then report any outcome.
func TestAnyBeliefLeadsToALegalMove(t *testing.T) {
	t.Parallel()
	for seed := range trials(100) {
		rng := rand.New(rand.NewPCG(seed, 8))
		// upTo favours no order of magnitude, and often gives either end.
		upTo := func(most float64) float64 {
			exponent := min(max(1.25*rng.Float64()-0.125, 0), 1)
			return min(math.Round(math.Pow(most+1, exponent))-1, most)
		}
		size := 1 + int(upTo(MaxLen-1))
		counts := [2]int{size, size - int(upTo(float64(size-1)))}
		options := plan.Options{FilterMax: [2]int{filterMax(counts[1]), filterMax(counts[0])}}
		sums := counts[1]/2 + 4096
		prices := plan.PricesOf(time.Duration(upTo(float64(roundTripMax))), upTo(bitsPerSecondMax))
		belief := plan.NewBelief(counts, upTo(2*MaxLen), upTo(2*MaxLen))
		for range 6 {
			side := plan.Side(rng.IntN(2))
			options.Side = side
			options.Ordered = rng.IntN(2) == 0
			options.Yield = rng.IntN(2) == 0
			options.Sums = 0
			if counts[side] <= options.FilterMax[side] {
				options.Sums = sums
			}
			move := plan.Choose(&belief, &prices, options)
			isCoded := move.Kind == plan.Coded || move.Kind == plan.Invertible
			isMisshapen := isCoded && (move.Digest || min(move.Shape.Groups, move.Shape.Width, move.Shape.Depth) < 1)
			if isMisshapen || !isLegal(move, counts[side], options) {
				t.Fatalf("seed %d: %+v is not among %+v", seed, move, options)
			}

			var dropped [2]int
			cells := 1 + upTo(coded.MaxCells)
			dropped[side] = int(upTo(float64(counts[side] - 1)))
			switch rng.IntN(4) {
			case 0:
				counts[side] -= dropped[side]
				belief.Dropped(side, dropped[side], 1/cells)
			case 1:
				counts[side] -= dropped[side]
				belief.Shown(counts, dropped, cells)
			case 2:
				belief.Undecoded(upTo(2*MaxLen), cells)
			case 3:
				belief.Unequal(counts)
			}
		}
	}
}
