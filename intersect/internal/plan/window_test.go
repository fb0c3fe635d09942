package plan

import (
	"math"
	"testing"
	"time"
)

func TestWindowsGrowOnlyWhenFilled(t *testing.T) {
	// On so fast a link, a wait costs a whole round trip.
	p := PricesOf(time.Second, 1e12)
	for _, c := range []struct {
		messages   []float64 // in first windows
		roundTrips float64   // that the last one waits
	}{
		{[]float64{1}, 0},
		{[]float64{1.1}, 1},
		{[]float64{15}, 3},
		{[]float64{15.1}, 4},
		{[]float64{1, 2, 4}, 0},
		{[]float64{3, 4}, 0},
		{[]float64{0.7, 1.5}, 1},
		{[]float64{0.4, 0.4, 0.4, 1.1}, 1},
	} {
		var window Window
		var waits float64
		for _, size := range c.messages {
			waits, window = p.Send(window, size*firstWindowBits)
		}
		if got := math.Round(waits / waitPremium / p.roundTrip); got != c.roundTrips {
			t.Errorf("%v: waits %v round trips, want %v", c.messages, got, c.roundTrips)
		}
	}
}

func TestALinkThatIsKeptBusyCostsNoWait(t *testing.T) {
	for _, p := range []Prices{PricesOf(0, 0), PricesOf(10*time.Millisecond, 1e6)} {
		if waits, _ := p.Send(0, 1e9); waits != 0 {
			t.Errorf("%+v: the waits cost %v", p, waits)
		}
	}
}

func TestLikelyRate(t *testing.T) {
	for roundTrip, want := range map[time.Duration]float64{0: 10e9, 500 * time.Microsecond: 1e9, 50 * time.Millisecond: 30e6, time.Hour: 5e6} {
		if got := LikelyRate(roundTrip); got != want {
			t.Errorf("%v: got %v, want %v", roundTrip, got, want)
		}
	}
}
