package intersect

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A tcpLink is a link that is computed, so the times on it are the same on every machine.
type tcpLink struct {
	name          string
	roundTrip     time.Duration
	bitsPerSecond int64
}

var (
	wan    = tcpLink{"wan", 50 * time.Millisecond, 50e6}
	mobile = tcpLink{"mobile", 150 * time.Millisecond, 5e6}
)

// guessed returns the options of a client that knows only the round trip.
func (l tcpLink) guessed() Options {
	return Options{RoundTrip: l.roundTrip, BitsPerSecond: UnknownBandwidth}
}

// transfer returns how long a new connection takes to carry a session, from the hello until the
// client has its result. It follows slow start a packet at a time, and leaves out all work.
func (l tcpLink) transfer(s *session) (now time.Duration) {
	const packetBytes = 1448
	flights := s.flights[1:]
	if flights[len(flights)-1].side == plan.Client {
		flights = flights[:len(flights)-1]
	}
	windows := [2]int{10, 10}
	for _, f := range flights {
		window := &windows[f.side]
		var unacknowledged []time.Duration // when each such packet's acknowledgement is due
		most := 0
		acknowledge := func() {
			unacknowledged = unacknowledged[1:]
			*window = max(*window, min(*window+1, 2*most))
		}
		for packet := range slices.Chunk(f.bytes, packetBytes) {
			if len(unacknowledged) == *window {
				now = max(now, unacknowledged[0])
				acknowledge()
			}
			now += time.Duration(int64(len(packet)) * 8 * int64(time.Second) / l.bitsPerSecond)
			unacknowledged = append(unacknowledged, now+l.roundTrip)
			most = max(most, len(unacknowledged))
		}
		for len(unacknowledged) > 0 {
			acknowledge()
		}
		now += l.roundTrip / 2
	}
	return now
}

// medianSession returns the one of several sessions whose transfer takes the median time.
func (l tcpLink) medianSession(t testing.TB, client, server party, options Options, seeds uint64) *session {
	t.Helper()
	var sessions []*session
	for seed := range seeds {
		s := newSession(client, server, options, seed)
		if err := s.run(); err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, s)
	}
	slices.SortFunc(sessions, func(a, b *session) int { return int(l.transfer(a) - l.transfer(b)) })
	return sessions[seeds/2]
}

// One filter of 80,000 keys that is strong enough to finish would take five round trips.
func TestMessagesFitTheWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("only counts bytes, on large sets")
	}
	t.Parallel()
	for _, c := range []struct{ common, roundTrips int }{{0, 2}, {40_000, 4}, {78_000, 2}, {79_900, 1}} {
		client, server := generate(t, 80_000, 80_000, c.common, 1)
		for _, link := range []tcpLink{wan, mobile} {
			s := link.medianSession(t, client, server, link.guessed(), 3)
			sending := time.Duration(int64(s.bytes()) * 8 * int64(time.Second) / link.bitsPerSecond)
			if link.transfer(s)-sending > time.Duration(c.roundTrips)*link.roundTrip {
				t.Errorf("%d in common, on %s: more than %d round trips\n%v", c.common, link.name, c.roundTrips, s)
			}
		}
	}
}

// An invertible table takes as much of the window as it can, and a ping may hold one of the ten packets.
func TestAnOpeningLeavesRoomForItsEnvelope(t *testing.T) {
	if testing.Short() {
		t.Skip("only counts bytes, on large sets")
	}
	t.Parallel()
	const windowBytes, webSocketBytes = 9 * 1448, 8
	client, server := generate(t, 30_000, 30_000, 29_000, 1)
	fullest := 0
	for difference := 1500; difference < 2500; difference += 10 {
		s := newSession(client, server, mobile.guessed(), 1)
		m := s.machines[plan.Client]
		m.choose = func(_ *plan.Belief, p *plan.Prices, o plan.Options) plan.Move {
			belief := plan.NewBelief([2]int{30_000, 30_000}, float64(difference), float64(difference)/5)
			return plan.Choose(&belief, p, o)
		}
		if err := errors.Join(s.machines[plan.Server].send(), m.receive(), m.send()); err != nil {
			t.Fatal(err)
		}
		size := s.stream.Len() + webSocketBytes
		if size > windowBytes {
			t.Errorf("for %d differences, the opening takes %d bytes", difference, size)
		}
		fullest = max(fullest, size)
	}
	if fullest < windowBytes-100 {
		t.Errorf("no opening came near the window: the largest has %d bytes", fullest)
	}
}

// BenchmarkLinks gives each workload's computed time in transfer, for a client that knows only the
// round trip and for one that is told the bandwidth. Its own time is the work of both sides in the first.
func BenchmarkLinks(b *testing.B) {
	links := []tcpLink{{"loopback", 100 * time.Microsecond, 10e9}, {"lan", 500 * time.Microsecond, 1e9}, wan, mobile}
	for _, w := range workload.Named {
		b.Run(w.Name, func(b *testing.B) {
			client, server := load(b, w)
			for _, link := range links {
				b.Run(link.name, func(b *testing.B) {
					guessed := link.medianSession(b, client, server, link.guessed(), 3)
					told := link.medianSession(b, client, server, Options{RoundTrip: link.roundTrip, BitsPerSecond: link.bitsPerSecond}, 3)
					for b.Loop() {
						link.medianSession(b, client, server, link.guessed(), 1)
					}
					b.ReportMetric(link.transfer(guessed).Seconds()*1000, "transfer-ms")
					b.ReportMetric(link.transfer(told).Seconds()*1000, "told-ms")
					b.ReportMetric(float64(guessed.bytes()), "B/session")
					b.ReportMetric(float64(len(guessed.flights)), "messages")
				})
			}
		})
	}
}
