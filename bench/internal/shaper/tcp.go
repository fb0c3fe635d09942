package shaper

import (
	"sync/atomic"
	"time"
)

// These are the figures of Linux's TCP over IPv4 and Ethernet, with its default settings.
const (
	segmentBytes = 1448 // It is the most data in a packet.
	headerBytes  = 52   // It is what IP and TCP add to each packet.
	// initialWindow is how much a new connection may send before it hears back (RFC 6928).
	initialWindow = 10 * segmentBytes
	// windowMax is the most that a socket's send buffer grows to.
	windowMax = 4 << 20
	// From this window on, Linux ends slow start after so many late acknowledgments (HyStart).
	hyStartWindow = 16 * segmentBytes
	hyStartAcks   = 8
	// timeoutMargin is what the retransmission timeout adds to the round trip.
	timeoutMargin = 200 * time.Millisecond
)

// While both directions are full, each one's acknowledgments queue behind the other's data.
// They then arrive in bursts, the queues overflow, and the link is idle in between. That is
// not worked out packet by packet: twoWayShare is the part of the rate that the kernel
// reaches under scripts/reallink, which cannot measure round trips below twoWayShortestTrip.
const (
	twoWayShare        = 0.7
	twoWayShortestTrip = 10 * time.Millisecond
)

// A Link is what the shaper imitates. The rate applies to each direction.
type Link struct {
	RoundTrip     time.Duration
	BitsPerSecond float64
}

// timeToSend returns how long a packet with so much data occupies the link.
func (l Link) timeToSend(bytes int) time.Duration {
	return time.Duration(8 * float64(bytes+headerBytes) / l.BitsPerSecond * float64(time.Second))
}

// bytesIn returns how many bytes the link carries in the given time.
func (l Link) bytesIn(d time.Duration) int { return int(l.BitsPerSecond / 8 * d.Seconds()) }

// A segment is data that has been sent, and the time at which its acknowledgment is back.
type segment struct {
	share int // It is how much of the window the segment takes.
	acked time.Duration
	late  bool // It says that the acknowledgment queued behind the other direction's data.
}

// A sender works out when TCP would deliver the data of one direction of a connection.
// It reads no clock, and its times count from the dial. Nothing is ever lost.
type sender struct {
	link Link
	// sent is when the last segment was handed to the link, and free is when the link is done with it.
	sent, free time.Duration

	window   int // It is how many bytes may be unacknowledged.
	inFlight int // It is how many are.
	lateAcks int // It counts those that may end slow start.
	// unacked is a ring, whose oldest segment is at first.
	unacked      []segment
	first, count int

	// peak is the most that has lately been in flight, and counts until peakEnds.
	peak     int
	peakEnds time.Duration
	// needed is when the connection last had use for a window of this size.
	needed time.Duration

	// ours and theirs are nil if the directions do not hinder each other.
	ours, theirs *load
}

// A load says until when a direction fills half of the link, and until when it has a queue.
type load struct{ fullUntil, queuedUntil atomic.Int64 }

func newSender(link Link) *sender {
	// Reads do not end where segments do, so some segments are short.
	return &sender{link: link, unacked: make([]segment, 2*windowMax/segmentBytes)}
}

// open begins a connection, on which this side may send from the given time.
func (s *sender) open(established time.Duration, window int) {
	*s = sender{link: s.link, unacked: s.unacked, window: window, sent: established, needed: established}
}

// couple makes two senders the directions of one connection, which hinder each other.
func couple(a, b *sender) {
	a.ours = new(load)
	b.ours = new(load)
	a.theirs = b.ours
	b.theirs = a.ours
}

// send takes at most segmentBytes that were written at the given time, and returns when they arrive.
func (s *sender) send(written time.Duration, bytes int) time.Duration {
	now := max(written, s.sent)
	for s.count > 0 && s.unacked[s.first].acked <= now {
		s.takeAck()
	}
	s.shrinkUnused(now)
	// The window counts packets, so a short one takes as much of it as a full one. But what is
	// written while earlier data waits joins that data's packets.
	share := segmentBytes
	if written < s.sent {
		share = bytes
	}
	for s.inFlight+share > s.window || s.count == len(s.unacked) {
		now = s.takeAck()
	}
	s.sent = now
	late := s.occupyLink(written, max(s.free, now), bytes)
	acked := s.free + s.link.RoundTrip
	if late {
		acked += s.link.RoundTrip * 3 / 4 // The queue holds one round trip, and is mostly near full.
	}
	if s.count > 0 {
		acked = max(acked, s.unacked[(s.first+s.count-1)%len(s.unacked)].acked)
	}
	s.unacked[(s.first+s.count)%len(s.unacked)] = segment{share: share, acked: acked, late: late}
	s.count++
	s.inFlight += share
	if s.inFlight >= s.peak || now >= s.peakEnds {
		s.peak = s.inFlight
		s.peakEnds = acked
	}
	if s.needsWindow() {
		s.needed = now
	}
	return s.free + s.link.RoundTrip/2
}

// occupyLink sets when the link is done with a segment that it begins at the given time.
// It reports whether the acknowledgment will be late, for a direction that is not yet full.
func (s *sender) occupyLink(written, begins time.Duration, bytes int) (late bool) {
	takes := s.link.timeToSend(bytes)
	s.free = begins + takes
	if s.ours == nil {
		return false
	}
	holds := max(s.link.bytesIn(s.link.RoundTrip), 2*initialWindow)
	until := int64(begins + s.link.RoundTrip)
	// Slow start sends in bursts, which queue before the link is quite full.
	if s.inFlight > holds*2/3 {
		s.ours.queuedUntil.Store(until)
	}
	// A load is stated a round trip ahead, since the other direction may be worked out later than
	// this one. A reply is written when that direction has already ended, and meets none of it.
	meets := int64(max(begins, written+s.link.RoundTrip))
	if s.inFlight <= holds/2 {
		return meets < s.theirs.queuedUntil.Load()
	}
	s.ours.fullUntil.Store(until)
	if meets < s.theirs.fullUntil.Load() {
		s.free = begins + time.Duration(float64(takes)/twoWayShare)
	}
	return false
}

// needsWindow is Linux's test of whether a window may grow: over half of it must be in use.
func (s *sender) needsWindow() bool { return s.window < 2*s.peak }

// takeAck receives the next acknowledgment, and returns its time. The window grows by
// what was acknowledged, and so doubles in each round trip. That is slow start (RFC 5681).
func (s *sender) takeAck() time.Duration {
	oldest := s.unacked[s.first]
	s.first = (s.first + 1) % len(s.unacked)
	s.count--
	s.inFlight -= oldest.share
	if oldest.late && s.window >= hyStartWindow {
		s.lateAcks++
	}
	growth := oldest.share
	if s.lateAcks > hyStartAcks {
		growth /= 20 // CUBIC adds 5% in a round trip, as long as it has lost nothing.
	}
	// Past twice what the link holds, a real queue overflows and the growth ends.
	limit := min(2*s.link.bytesIn(s.link.RoundTrip), windowMax)
	if s.needsWindow() && s.window < limit {
		s.window = min(s.window+growth, limit)
	}
	return oldest.acked
}

// shrinkUnused takes back half of the window's growth for each retransmission timeout
// in which it was not needed (RFC 2861).
func (s *sender) shrinkUnused(now time.Duration) {
	timeout := s.link.RoundTrip + timeoutMargin
	for now-s.needed > timeout {
		s.window = (s.window + initialWindow) / 2
		s.needed += timeout
	}
}
