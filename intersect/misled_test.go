package intersect

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// Estimates, sketches and plans only steer. These tests make each of them wrong.

// chaos replaces a machine's planner by one that makes any legal move.
func (m *machine) chaos(rng *rand.Rand) {
	upTo := func(most int) int { return 1 + rng.IntN(max(most>>rng.IntN(8), 1)) }
	digestOdds := 1 + upTo(100)
	m.choose = func(_ *plan.Belief, _ *plan.Prices, o plan.Options) plan.Move {
		for {
			move := plan.Move{Kind: plan.Kind(rng.IntN(int(plan.Sketch) + 1)), Bits: upTo(ribbon.MaxBits), Digest: rng.IntN(digestOdds) == 0}
			legal := m.scope.Len() <= o.FilterMax[o.Side]
			switch move.Kind {
			case plan.Nothing:
				legal = true
			case plan.OrderedTable:
				legal = legal && o.Ordered
			case plan.Hits:
				legal = o.TableCells > 0
			case plan.Sketch:
				shape := plan.Shape{Groups: upTo(20), Width: sketch.MinWidth + rng.IntN(13), Depth: upTo(20)}
				move, legal = plan.Move{Kind: plan.Sketch, Shape: shape}, shape.Groups*shape.Depth <= o.Syndromes
			}
			if legal {
				return move
			}
		}
	}
	m.deepen = func(_ *plan.Belief, _ *plan.Prices, s *sketch.Sketch, budget int) (int, float64) {
		if more := upTo(30); s.Open() > 0 && more*s.Open() <= budget && s.Depth()+more <= sketch.MaxSyndromes && rng.IntN(4) > 0 {
			return more, 0
		}
		return 0, float64(upTo(1000) - 1)
	}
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
	if seen != 2*stepDone-1 {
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
		for level, word := range client.set.gauge {
			misleading.set.gauge[level] = word ^ c.flip
		}
		for _, link := range links[:trials(uint64(len(links)))] {
			for seed := range trials(3) {
				s := newSession(client, misleading, link.Options, seed)
				s.runExact(t)
				// The ids alone would take 160,000 bytes.
				if s.bytes() > 80_000 || s.machines[0].overdue() {
					t.Errorf("%s, on %s: the planner did not recover\n%v", c.name, link.name, s)
				}
			}
		}
	}
}

// oddCells counts the parity table the slow way.
func (s *session) oddCells(k *sketch.Sketch) map[uint64]bool {
	odd, layout := map[uint64]bool{}, k.Layout()
	for _, p := range s.parties {
		for _, id := range p.set.sorted {
			cell := ids.Scale(layout.Seed.Hash(&id), layout.Cells)
			odd[cell] = !odd[cell]
		}
	}
	return odd
}

func TestSketchesThatFail(t *testing.T) {
	t.Parallel()
	nothingDecoded := func(_ *session, k *sketch.Sketch) bool { return k.Open() == k.Groups() }
	wrongCells := func(s *session, k *sketch.Sketch) bool {
		odd := s.oddCells(k)
		return k.Open() == 0 && slices.ContainsFunc(k.Odd(), func(cell uint64) bool { return !odd[cell] })
	}
	for _, c := range []struct {
		name   string
		common int
		shape  plan.Shape
		failed func(*session, *sketch.Sketch) bool
	}{
		{"far over capacity", 1000, plan.Shape{Groups: 2, Width: 14, Depth: 12}, nothingDecoded},
		// One syndrome names one cell, however many are odd.
		{"decodes to wrong cells", 2980, plan.Shape{Groups: 3, Width: 12, Depth: 1}, wrongCells},
	} {
		client, server := generate(t, 3000, 3000, c.common, 1)
		for _, link := range links {
			for seed := range trials(5) {
				s, failed := newSession(client, server, link.Options, seed), false
				s.machines[plan.Client].script(plan.Move{Kind: plan.Sketch, Shape: c.shape})
				s.machines[plan.Server].deepen = func(b *plan.Belief, p *plan.Prices, k *sketch.Sketch, budget int) (int, float64) {
					failed = failed || len(s.flights) == 2 && c.failed(s, k)
					return plan.Deepen(b, p, k, budget)
				}
				if s.runExact(t); !failed {
					t.Errorf("%s, seed %d: the sketch did not fail that way", c.name, seed)
				}
			}
		}
	}
}
