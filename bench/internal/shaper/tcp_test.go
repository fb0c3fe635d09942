package shaper

import (
	"testing"
	"time"
)

// write returns when the last of so many bytes arrives.
func write(s *sender, at time.Duration, bytes int) (arrives time.Duration) {
	for ; bytes > 0; bytes -= segmentBytes {
		arrives = s.send(at, min(bytes, segmentBytes))
	}
	return arrives
}

func TestTheWindowDecidesTheRoundTrips(t *testing.T) {
	// At this rate, sending takes next to no time.
	link := Link{100 * time.Millisecond, 100e9}
	for _, c := range []struct {
		name    string
		earlier []int // Each is written once the one before has been acknowledged.
		pause   time.Duration
		bytes   int
		flights int
	}{
		{name: "ten segments", bytes: initialWindow, flights: 1},
		{name: "one byte more", bytes: initialWindow + 1, flights: 2},
		{name: "the window doubles", bytes: 7 * initialWindow, flights: 3},
		{name: "and no faster", bytes: 7*initialWindow + 1, flights: 4},
		{name: "a full window earns a double one", earlier: []int{initialWindow}, bytes: 2 * initialWindow, flights: 1},
		{name: "small messages earn nothing", earlier: []int{4000, 4000, 4000}, bytes: initialWindow + 1, flights: 2},
		{name: "a short pause keeps it", earlier: []int{7 * initialWindow}, pause: 100 * time.Millisecond, bytes: 8 * initialWindow, flights: 1},
		{name: "a long pause loses it", earlier: []int{7 * initialWindow}, pause: 5 * time.Second, bytes: 7 * initialWindow, flights: 3},
		{name: "the send buffer bounds it", earlier: []int{10 * windowMax}, bytes: 5 * windowMax / 2, flights: 3},
	} {
		s := newSender(link)
		s.open(0, initialWindow)
		var now time.Duration
		for _, bytes := range c.earlier {
			now = write(s, now, bytes) + link.RoundTrip/2
		}
		now += c.pause
		flights := 1 + int((write(s, now, c.bytes)-now)/link.RoundTrip)
		if flights != c.flights {
			t.Errorf("%s: %d flights, want %d", c.name, flights, c.flights)
		}
	}
}

func TestALongTransferGoesAtTheRateLessTheHeaders(t *testing.T) {
	for _, link := range []Link{{50 * time.Millisecond, 50e6}, {150 * time.Millisecond, 5e6}, {0, 1e9}, {time.Second, 10e3}} {
		s := newSender(link)
		s.open(0, initialWindow)
		const segments = 10_000
		first := write(s, 0, segments*segmentBytes)
		got := (write(s, 0, segments*segmentBytes) - first).Seconds()
		want := segments * 1500 * 8 / link.BitsPerSecond
		if got < 0.999*want || got > 1.001*want {
			t.Errorf("%v: %v s, want %v", link, got, want)
		}
	}
}

func TestNothingLeavesBeforeTheHandshake(t *testing.T) {
	link := Link{100 * time.Millisecond, 12e6}
	s := newSender(link)
	s.open(link.RoundTrip, initialWindow)
	if got := write(s, 0, segmentBytes); got != 151*time.Millisecond {
		t.Errorf("it arrives after %v", got)
	}
}

func TestOnlyTwoFullDirectionsHinderEachOther(t *testing.T) {
	link := Link{50 * time.Millisecond, 50e6}
	const segments = 50_000
	alone := (segments * link.timeToSend(segmentBytes)).Seconds()
	for bytesBack, want := range map[int]float64{0: 1, segmentBytes: twoWayShare} {
		up := newSender(link)
		down := newSender(link)
		up.open(0, initialWindow)
		down.open(0, initialWindow)
		couple(up, down)
		var arrives time.Duration
		for range segments {
			write(down, 0, bytesBack)
			arrives = up.send(0, segmentBytes)
		}
		if got := alone / arrives.Seconds(); got < want-0.03 || got > want {
			t.Errorf("with segments of %d bytes coming back, it has %v of the rate", bytesBack, got)
		}
	}
}

func TestAShortPacketTakesAsMuchOfTheWindowAsAFullOne(t *testing.T) {
	link := Link{100 * time.Millisecond, 100e9}
	s := newSender(link)
	s.open(0, initialWindow)
	write(s, 0, 3)
	if got := write(s, 0, 9*segmentBytes); got > link.RoundTrip {
		t.Errorf("the tenth packet arrives after %v", got)
	}
	if got := write(s, 0, 3); got < link.RoundTrip {
		t.Errorf("the eleventh packet arrives after %v", got)
	}
}

func TestAQueueTheOtherWayEndsSlowStart(t *testing.T) {
	link := Link{50 * time.Millisecond, 50e6}
	up := newSender(link)
	down := newSender(link)
	up.open(0, initialWindow)
	down.open(0, initialWindow)
	couple(up, down)
	write(up, 0, 4<<20)
	write(down, 5*link.RoundTrip, 20*initialWindow)
	if down.window > 4*initialWindow {
		t.Errorf("the window has grown to %d", down.window)
	}
}

func TestSidesThatTakeTurnsDoNotHinderEachOther(t *testing.T) {
	link := Link{50 * time.Millisecond, 50e6}
	var ends [2]time.Duration
	for i := range ends {
		sides := [2]*sender{newSender(link), newSender(link)}
		sides[0].open(0, initialWindow)
		sides[1].open(0, initialWindow)
		if i == 1 {
			couple(sides[0], sides[1])
		}
		for turn, bytes := range []int{30_000, 30_000, 2 << 20, 2 << 20, 2 << 20} {
			ends[i] = write(sides[turn%2], ends[i], bytes)
		}
	}
	if ends[0] != ends[1] {
		t.Errorf("apart they take %v, and coupled %v", ends[0], ends[1])
	}
}
