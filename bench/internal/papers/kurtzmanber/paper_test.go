package kurtzmanber

import (
	"io"
	"math"
	"reflect"
	"testing"

	"github.com/setmeet/setmeet/intersect"
)

func newLab(t *testing.T, trials int) *lab {
	t.Helper()
	if testing.Short() {
		t.Skip("statistics need all their trials")
	}
	t.Parallel()
	l := &lab{seed: 1, trials: trials}
	t.Cleanup(func() {
		if l.err != nil {
			t.Error(l.err)
		}
	})
	return l
}

// The paper has only 200 trials a row, so its means are good to about 0.1.
func TestSection3Table1(t *testing.T) {
	l := newLab(t, 500)
	for _, p := range table1[:8] {
		if row, _ := l.table1Row(p); math.Abs(row.Mean-p.mean) > 0.2 || math.Abs(row.SD-p.sd) > 0.12 {
			t.Errorf("got %+v", row)
		}
	}
}

func TestSection4Theorem1ModelHoldsWithin3Percent(t *testing.T) {
	l := newLab(t, 250)
	for _, s := range []Sizes{{8192, 8192, 0}, {4096, 4096, 2048}, {1024, 7168, 256}} {
		if got := l.trajectory(s); got.drift() > 0.03 || len(got.Rows) < 4 {
			t.Errorf("off by %.3f: %+v", got.drift(), got)
		}
	}
}

func TestSection4Proposition3AndTheorem6HoldWithin6Percent(t *testing.T) {
	l := newLab(t, 600)
	for _, s := range []Sizes{{512, 256, 256}, {512, 512, 256}} {
		if got := l.withOverlap(s); got.gap() > 0.06 {
			t.Errorf("off by %.3f: %+v", got.gap(), got)
		}
	}
}

func TestSection4Theorem8HoldsWithin6Percent(t *testing.T) {
	l := newLab(t, 600)
	for _, n := range []int{512, 4096} {
		if _, got := l.table1Row(paperRow{n: n}); got.gap() > 0.06 {
			t.Errorf("off by %.3f: %+v", got.gap(), got)
		}
	}
}

func TestSection2DoubtIsCalibrated(t *testing.T) {
	l := newLab(t, 400)
	for q := 1; q <= 3; q++ {
		got := l.errorRate(Sizes{128, 128, 96}, float64(q), intersect.PaperOptions{Stop: intersect.Stable, Q: q})
		if got.Doubt < got.Wrong.Low || got.Doubt > got.Wrong.High {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSection2EstimateIsNearlyUnbiased(t *testing.T) {
	rows := newLab(t, 100).estimator()
	for _, row := range rows {
		equal := rows[row.Rounds-1]
		if row.Weights == weightsInUse && (math.Abs(row.Bias.Value) > 0.4*row.Error.Value || row.Rounds > 2 && row.Error.High > equal.Error.Low) {
			t.Errorf("got %+v beside %+v", row, equal)
		}
	}
}

// A stranger survives with chance 1 − e^(−½), and each round costs two bits a candidate.
func TestSection1ShrinkingTablesTakeLinearBits(t *testing.T) {
	l := newLab(t, 50)
	for _, n := range []int{1 << 14, 1 << 17} {
		if got := l.tradeOff(n, 1, true); math.Abs(got.BitsPerKey.Value-2*math.Exp(0.5)) > 0.25 || got.Rounds.Value < 8 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRunRepeatsAndRenders(t *testing.T) {
	batches := 0
	first, err := Run(7, 2, func() { batches++ })
	if err != nil || batches != Batches {
		t.Fatalf("%d batches, %v", batches, err)
	}
	if second, _ := Run(7, 2, nil); !reflect.DeepEqual(first, second) {
		t.Error("one seed gave two results")
	}
	if err := first.Document().HTML(io.Discard); err != nil {
		t.Error(err)
	}
}
