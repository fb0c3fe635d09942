package shaper

import (
	"testing"
	"time"
)

// How much slower it is depends on the machine, and is for each run to report.
func TestALinkIsNeverFasterThanAsked(t *testing.T) {
	for roundTrip, bitsPerSecond := range map[time.Duration]float64{500 * time.Microsecond: 1e9, 30 * time.Millisecond: 5e6} {
		if measured, rate, err := Calibrate(roundTrip, bitsPerSecond); err != nil || measured < roundTrip || rate > bitsPerSecond || rate <= 0 {
			t.Errorf("asked for %v and %g bit/s, got %v and %g, %v", roundTrip, bitsPerSecond, measured, rate, err)
		}
	}
}
