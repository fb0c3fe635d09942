package plan

import "time"

// A Window is how many bits a side may send before it must wait a round trip, beyond those
// that any new TCP connection may. Each direction earns its own, by filling what it has.
type Window float32

// firstWindowBits is nine of the ten packets, since a keepalive or a ping may hold the other.
const firstWindowBits = 9 * 1448 * 8

// These are room in the window for all of a message that is not its steps. One byte too
// many would wait a whole round trip.
const (
	envelopeBits = 48 * 8 // the counts, the tags, a digest and the frames
	openingBits  = 40 * 8 // what comes before the client's first turn
)

// room returns the bits of steps that a message may have without a wait.
func (w Window) room() float64 { return firstWindowBits + float64(w) - envelopeBits }

// waitPremium makes a wait dearer than an exchange of messages that takes as long. The exchange
// corrects the estimates, and widens the other side's window too.
const waitPremium = 1.4

// Send returns the price of the waits within a message of so many bits, and the window after it.
// A window that keeps the link busy for a whole round trip costs no wait.
func (p *Prices) Send(w Window, bits float64) (waits float64, after Window) {
	window := firstWindowBits + float64(w)
	for bits > window && window < p.roundTrip {
		waits += waitPremium * (p.roundTrip - window)
		bits -= window
		window *= 2
	}
	if 2*bits > window {
		window = 2 * min(bits, window)
	}
	return waits, Window(window - firstWindowBits)
}

// LikelyRate returns the bits a second to plan for when only a link's round trip is known.
// From a local network to a mobile one, links differ hundreds of times in their rate, but
// only a few times in what they carry in one round trip.
func LikelyRate(roundTrip time.Duration) float64 {
	const (
		sameMachine   = 200 * time.Microsecond
		roundTripBits = 1.5e6
	)
	if roundTrip < sameMachine {
		return 10e9
	}
	return min(max(roundTripBits/roundTrip.Seconds(), 5e6), 1e9)
}
