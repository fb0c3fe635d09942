package lavault

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

// The expected figures come from simulations that share no code with these.

func seeded(t *testing.T) *rand.Rand {
	t.Helper()
	if testing.Short() {
		t.Skip("statistics need all their trials")
	}
	t.Parallel()
	return rand.New(rand.NewPCG(1, 0))
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestSection2Theorem2MeanHoldsAndVarianceIsCorrected(t *testing.T) {
	random := seeded(t)
	for _, c := range []struct {
		n                       int
		mean, variance, printed float64
	}{{4, 1.8333, 1.3889, 0.472}, {16, 3.3182, 2.1526, 1.738}, {64, 4.7283, 3.2468, 3.099}, {256, 6.1204, 4.5272, 4.479}, {1024, 7.5082, 5.8789, 5.864}} {
		got := measureMessages(random, c.n, 200_000)
		if math.Abs(got.Mean-c.mean) > 0.02 || !near(got.Variance, c.variance, 0.025) || got.CorrectedGap > 0.007 {
			t.Errorf("measured %+v", got)
		}
		if !near(got.PaperMean, c.mean, 1e-4) || !near(got.CorrectedVariance, c.variance, 1e-4) || !near(got.PaperVariance, c.printed, 1e-3) {
			t.Errorf("predicted %+v", got)
		}
	}
}

func TestSection2Lemma2CountsTheRootsChildren(t *testing.T) {
	for _, n := range exactSizes {
		if got := solveExactly(n); got.CorrectedGap > 1e-9 || got.ChildrenGap > 1e-9 || got.PaperGap < 1/float64(n) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSection2WorstCaseIsNAndAmortisedBoundIsTight(t *testing.T) {
	random := seeded(t)
	for _, n := range []int{8, 64, 1024} {
		if got := measureWorst(random, n, 1000); got.Messages != n || got.Amortised > got.Bound+1e-6 || !near(got.Sustained, got.Bound, 1e-6) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSection2SecondVariantSavesOnlyUnderLoad(t *testing.T) {
	random := seeded(t)
	for i, ratio := range []float64{0.48, 0.36, 0.29, 0.25} {
		n := sizes[i+1]
		idle, busy := compareVariants(random, load{n, 0.1, 0.01 / float64(n)}, 30_000), compareVariants(random, load{n, 0.1, 10 / float64(n)}, 30_000)
		if !near(idle.ratio(), 1, 0.02) || !near(idle.Messages[0], harmonic(n-1, 1), 0.02) {
			t.Errorf("idle: %+v", idle)
		}
		if math.Abs(busy.ratio()-ratio) > 0.02 || !near(busy.Messages[1], 2, 0.05) || busy.Messages[0] > 1.3*harmonic(n-1, 1) || busy.Largest[1] < n {
			t.Errorf("saturated: ratio %.3f, %+v", busy.ratio(), busy)
		}
	}
}

func TestSection3Equation10MissesTheWait(t *testing.T) {
	random := seeded(t)
	for i, want := range [][2]float64{{0.333, 0.201}, {0.974, 1.487}, {14.60, 12.50}, {27.4, 2.95}, {68.29, 45.60}} {
		got := measureWait(random, waitCases[i], 200_000)
		if !near(got.Wait.Value, want[0], 0.03) || !near(got.Equation10, want[1], 0.003) {
			t.Errorf("got %+v", got)
		}
		switch {
		case got.Delay == 0 && !near(got.Wait.Value, got.Takacs, 0.02),
			got.Rate < 0.001 && !near(got.Wait.Value, got.Light, 0.02),
			got.Rate >= 0.5 && (!near(got.Wait.Value, got.Saturated, 0.01) || got.Wait.Low < got.Theorem31):
			t.Errorf("the corrected formulas: %+v", got)
		}
	}
}

func TestSection4OnlyTheArrowProtocolIsBoundedByTheDiameter(t *testing.T) {
	random := seeded(t)
	for i, want := range []struct {
		least, most     int
		reversal, arrow float64
	}{{6, 8, 28.4, 10.6}, {10, 12, 38.4, 13.6}, {13, 13, 60.8, 22.8}} {
		// The expected diameters are those of a few graphs, and more graphs spread wider.
		got := measureNetwork(random, networkCase{families[i], 1024}, 200_000)
		if got.Diameter[0] < want.least-1 || got.Diameter[1] > want.most+2 || !near(got.Reversal.Value, want.reversal, 0.06) || !near(got.Arrow.Value, want.arrow, 0.08) {
			t.Errorf("got %+v", got)
		}
		if got.ReversalWorst < 8 || got.ReversalWorst > 16 || got.RequestWorst > 2 || got.ArrowWorst > 3 || got.ArrowWorst < 2 {
			t.Errorf("the worst cases: %+v", got)
		}
	}
}

func TestRunRepeatsAndRenders(t *testing.T) {
	seeded(t)
	batches := 0
	first := Run(7, 1000, func() { batches++ })
	if batches != Batches || !reflect.DeepEqual(first, Run(7, 1000, nil)) {
		t.Errorf("%d batches, or one seed gave two results", batches)
	}
	if err := first.Document().HTML(io.Discard); err != nil {
		t.Error(err)
	}
	var decoded struct{ Messages []map[string]any }
	data, err := json.Marshal(first)
	if err != nil || json.Unmarshal(data, &decoded) != nil {
		t.Fatal(err)
	}
	if row := decoded.Messages[1]; row["n"] != 16.0 || row["mean"] != first.Messages[1].Mean || row["variance"] != first.Messages[1].Variance {
		t.Errorf("got %v", row)
	}
}
