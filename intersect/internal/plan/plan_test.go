package plan

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

const sizeMax = 2_000_000_000

// upTo returns a number in [0, most], of any magnitude and often at either end.
func upTo(rng *rand.Rand, most float64) float64 {
	return min(max(math.Floor(math.Pow(most+1, 1.2*rng.Float64()-0.1))-1, 0), most)
}

func randomPrices(rng *rand.Rand) Prices {
	return PricesOf(time.Duration(upTo(rng, float64(time.Minute))), upTo(rng, 1e12))
}

// randomBelief has heard whatever a peer may declare, however absurd.
func randomBelief(rng *rand.Rand) Belief {
	counts := [2]int{int(upTo(rng, sizeMax)), int(upTo(rng, sizeMax))}
	if rng.IntN(2) == 0 {
		counts[1] = counts[0] - int(upTo(rng, float64(counts[0])))
	}
	b := NewBelief(counts, upTo(rng, 2*sizeMax), upTo(rng, 2*sizeMax))
	for range rng.IntN(6) {
		side := Side(rng.IntN(2))
		n := int(upTo(rng, float64(counts[side])))
		switch rng.IntN(6) {
		case 0:
			counts[side] -= n
			b.Shown(counts, [2]int{n, int(upTo(rng, sizeMax))}, 1+upTo(rng, coded.MaxCells))
		case 1:
			b.Undecoded(upTo(rng, 2*sizeMax), 1+upTo(rng, coded.MaxCells))
		case 2:
			b.Unequal(counts)
		case 3:
			b.Ordered(1 + upTo(rng, coded.MaxCells))
		default:
			counts[side] -= n
			b.Dropped(side, n, []float64{0, 1, 1 / (1 + upTo(rng, 1e18))}[rng.IntN(3)])
		}
	}
	return b
}

func optionsFor(b *Belief, side Side) Options {
	o := Options{Side: side, Sums: min(b.Count(0), b.Count(1))/2 + 4096, Ordered: true, Yield: true}
	for side := range Side(2) {
		o.FilterMax[side] = int(min(4*b.count[1-side]+1<<16, sizeMax))
	}
	return o
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) || v < 0 })
}

func legal(move Move, b *Belief, o Options) bool {
	switch shape := move.Shape; move.Kind {
	case Table, OrderedTable, Ribbon:
		return move.Bits >= 1 && move.Bits <= ribbon.MaxBits && b.Count(o.Side) <= o.FilterMax[o.Side] &&
			(o.Ordered || move.Kind != OrderedTable)
	case Hits:
		return o.TableCells > 0
	case Coded:
		return !move.Digest && shape.Groups >= 1 && shape.Depth >= 1 && bch.HasWidth(shape.Width) &&
			shape.Depth <= min(bch.MaxDepth(shape.Width), o.Sums/shape.Groups)
	case Invertible:
		return !move.Digest && shape.Groups >= 1 && shape.Depth >= 1 && shape.Width >= 1 &&
			shape.Width+bits.Len(uint(shape.Groups-1)) <= coded.WidthMax && shape.Depth <= min(coded.QuarterMax, o.Sums/coded.Quarters/shape.Groups)
	}
	return move.Kind == Nothing
}

func TestEveryMoveIsLegal(t *testing.T) {
	seeds := uint64(1500)
	if testing.Short() {
		seeds = 200
	}
	chosen := map[Kind]bool{}
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 1))
		b, p := randomBelief(rng), randomPrices(rng)
		o := optionsFor(&b, Side(rng.IntN(2)))
		o.Sums, o.Ordered, o.Yield = o.Sums-int(upTo(rng, float64(o.Sums))), rng.IntN(2) == 0, rng.IntN(2) == 0
		o.Windows = [2]Window{Window(upTo(rng, 1e10)), Window(upTo(rng, 1e10))}
		o.Missed = int(upTo(rng, 1e6))
		o.Opening = seed%2 == 0
		if rng.IntN(3) == 0 {
			o.TableCells = int(upTo(rng, float64(o.FilterMax[1-o.Side])))
			o.TableHits, o.HitRate = int(upTo(rng, float64(o.TableCells))), 1/(1+upTo(rng, 1e18))
		}
		if !finite(b.count[0], b.count[1], b.common, b.variance, b.crowd) {
			t.Fatalf("seed %d: the belief is %+v", seed, b)
		}
		l := newLattice(&b, &p, o)
		l.solve()
		// A price may be infinite, where a side has no move.
		if math.IsNaN(l.best.cost) || slices.ContainsFunc(l.endings, math.IsNaN) {
			t.Fatalf("seed %d: a price is NaN for %+v at %+v", seed, b, p)
		}
		move := Choose(&b, &p, o)
		chosen[move.Kind] = true
		for _, move := range []Move{move, Finish(b.Count(o.Side), b.Count(1-o.Side), o)} {
			if !legal(move, &b, o) {
				t.Fatalf("seed %d: %+v is not legal with %+v and %+v", seed, move, b, o)
			}
		}
	}
	if len(chosen) != int(Invertible)+1 {
		t.Errorf("only the kinds %v were chosen", chosen)
	}
}

// If neither side had a move, they would pass the turn back and forth.
func TestSomeSideCanOpen(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 2))
		b := NewBelief([2]int{1 + int(upTo(rng, sizeMax-1)), 1 + int(upTo(rng, sizeMax-1))}, upTo(rng, 2*sizeMax), upTo(rng, 2*sizeMax))
		p, answer := randomPrices(rng), optionsFor(&b, Server)
		answer.Yield = false
		if Choose(&b, &p, optionsFor(&b, Client)) == (Move{}) && Choose(&b, &p, answer) == (Move{}) {
			t.Fatalf("seed %d: both pass with %+v at %+v", seed, b, p)
		}
	}
}

func TestDeepenKeepsToItsBudget(t *testing.T) {
	asked := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 3))
		groups := 1 + int(upTo(rng, 50))
		width := bch.MinWidth + 2*rng.IntN(15)
		depth := 1 + int(upTo(rng, float64(bch.MaxDepth(width)-1)))
		strangers, _ := workload.IDs(int(upTo(rng, 2000)), 0, 0, seed)
		var stream bytes.Buffer
		out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
		coded.NewSyndromes(coded.Members{All: ids.All(strangers)}, 0, groups, width).Write(out, depth)
		_ = out.End()
		in.Begin()
		s := coded.NewSyndromes(coded.Members{}, 0, groups, width)
		s.Read(in, depth)
		if s.Open() == 0 {
			continue
		}

		b, p := randomBelief(rng), randomPrices(rng)
		budget := int(upTo(rng, 1e6))
		more, difference := Deepen(&b, &p, s, budget)
		if more < 0 || depth+more > bch.MaxDepth(width) || more*s.Open() > budget || !finite(difference) {
			t.Fatalf("seed %d: %d more of %d for %d groups at depth %d, with %v differences", seed, more, budget, s.Open(), depth, difference)
		}
		asked += min(more, 1)
	}
	if asked == 0 {
		t.Error("it never asked for more")
	}
}

func TestOpeningMoves(t *testing.T) {
	fewestBytes, dear := PricesOf(0, 0), PricesOf(time.Second, 1e9)
	for _, c := range []struct {
		name       string
		sizes      [2]int
		difference float64
		prices     Prices
		want       Kind
	}{
		{"nearly equal sets", [2]int{1e6, 1e6}, 200, fewestBytes, Coded},
		{"nearly equal sets on a long link", [2]int{1e6, 1e6}, 200, dear, Invertible},
		{"disjoint sets", [2]int{1e5, 1e5}, 2e5, fewestBytes, Ribbon},
		{"a much larger server", [2]int{1e3, 1e6}, 1e6, fewestBytes, OrderedTable},
		{"a much larger client", [2]int{1e6, 1e3}, 1e6, fewestBytes, Nothing},
		{"dear messages", [2]int{4000, 4000}, 4000, dear, OrderedTable},
	} {
		b := NewBelief(c.sizes, c.difference, c.difference/5)
		if move := Choose(&b, &c.prices, optionsFor(&b, Client)); move.Kind != c.want {
			t.Errorf("%s: got %+v, want kind %d", c.name, move, c.want)
		}
	}
}

// The window holds about 2,500 differences, so the table is as likely to fail as not.
func TestAnEvenChanceToSaveARoundTripIsTaken(t *testing.T) {
	b := NewBelief([2]int{1e5, 1e5}, 2500, 500)
	p := PricesOf(50*time.Millisecond, 50e6)
	move := Choose(&b, &p, optionsFor(&b, Client))
	sent := float64(move.Shape.Groups * move.Shape.Depth * coded.Quarters * move.Shape.Width)
	if move.Kind != Invertible || sent > firstWindowBits || sent < 0.99*firstWindowBits {
		t.Errorf("got %+v, want an invertible table that fills the window", move)
	}
}

func TestAFilterCorrectsAnyBelief(t *testing.T) {
	// Of 20,000 strangers, a filter of two bits drops about 15,000.
	for _, prior := range [][2]float64{{40_000, 8000}, {2, 0}, {200_000, 0}, {1000, 1e5}} {
		b := NewBelief([2]int{1e5, 1e5}, prior[0], prior[1])
		b.Dropped(Server, 15_000, 0.25)
		if s := b.strangers(); math.Abs(s[Client]-20_000) > 200 || math.Abs(s[Server]-5000) > 200 {
			t.Errorf("from %v: expects %.0f strangers, want 20,000 and 5,000", prior, s)
		}
	}
}

func BenchmarkChoose(b *testing.B) {
	for _, c := range [][2]int{{100, 40}, {1e5, 1e5}, {1e6, 200}, {1e6, 1e4}, {sizeMax, 5e8}} {
		b.Run(fmt.Sprintf("%d keys, %d differ", c[0], c[1]), func(b *testing.B) {
			belief, prices := NewBelief([2]int{c[0], c[0]}, float64(c[1]), float64(c[1])/5), PricesOf(0, 0)
			for b.Loop() {
				Choose(&belief, &prices, optionsFor(&belief, Client))
			}
		})
	}
}
