package plan

import (
	"math"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

// Prices puts messages and work in the currency of bits. They are the β and α
// of Kurtz and Manber's cost rule.
type Prices struct {
	message float64 // bits that one more message is worth
	work    float64 // bits that a nanosecond of one core is worth
	// roundTrip is the bits that the link carries in one, or zero when time has no price.
	roundTrip float64
	// done is the price of the closing message, by its sender. The client has
	// its result before it sends one.
	done [2]float64
}

const (
	// headerBits is what a message takes for its frame, its counts and the
	// headers of the packet that carries it.
	headerBits = 384
	digestBits = 136
	// cores is what work is spread over. It is a constant because the bytes
	// of a session must not depend on the machine.
	cores = 2
	// bytesWork makes work nearly free: a second of it must save 250 bytes.
	bytesWork = 2e-6
)

// PricesOf returns the prices that plan for the least time on a link or, when
// its bandwidth is zero, for the fewest bytes.
func PricesOf(roundTrip time.Duration, bitsPerSecond float64) Prices {
	if bitsPerSecond == 0 {
		return Prices{message: headerBits, work: bytesWork, done: [2]float64{headerBits, headerBits}}
	}
	p := Prices{work: bitsPerSecond / 1e9 / cores, roundTrip: roundTrip.Seconds() * bitsPerSecond}
	p.message = headerBits + p.roundTrip/2
	p.done = [2]float64{Client: headerBits, Server: p.message}
	return p
}

// RepaysPacket reports whether a packet is well spent on letting the sides work on n keys at the same time.
func (p *Prices) RepaysPacket(n int) bool {
	const (
		keysMin = 1 << 15
		// packetWait is the chance that one more packet makes a message wait a round trip.
		packetWait = 0.125
	)
	return p.work != bytesWork && n >= keysMin && p.work*float64(n)*digestNs > packetWait*p.roundTrip
}

// These are nanoseconds of one core for each key, as BenchmarkPrices measures them on an AMD
// EPYC. Only their ratios to each other and to the link matter.
const (
	ribbonBuildNs  = 70
	ribbonBitNs    = 1 // for each bit of a slot, to solve
	ribbonProbeNs  = 35
	tableBuildNs   = 40
	tableProbeNs   = 40
	orderedBuildNs = 8
	orderedProbeNs = 16
	orderedHitsNs  = 6
	orderedSeekNs  = 130 // for each cell, in a much larger set
	digestNs       = 7
	cellNs         = 1.5 // to list a coded table's cells
	tableHashNs    = 4
	invertibleNs   = 6
	slotNs         = 60  // for each slot, to send and to peel
	powerNs        = 1   // for each syndrome
	tabulatedNs    = 0.2 // the same, from a table of powers
	runNs          = 17  // for each syndrome and run of cells, in a wide field
)

// syndromeNs is the time to sum one syndrome of n keys, in groups that have about so many.
func syndromeNs(n, groups float64, width int, depth float64) float64 {
	elements := float64(int(1) << bch.BaseWidth(width))
	sums := n * powerNs
	if bch.Tabulates(n, width, int(depth)) {
		sums = n*tabulatedNs + elements*powerNs
	}
	if bch.IsWide(width) {
		sums += runNs * n * groups * elements / (n + groups*elements)
	}
	return sums
}

// decodeNs is the time for each difference, in groups of so many.
func decodeNs(load float64, width int) float64 {
	if bch.IsWide(width) {
		return 3000 + 150*load
	}
	return 900 + 35*load
}

// PaperRound returns α and β for the paper's own method, with tables of so many cells.
func (p *Prices) PaperRound(cells float64) (alpha, beta float64) {
	const functionBits = 2 * 136
	return p.work * tableProbeNs, 2*(p.message+cells) + functionBits
}

func ribbonBits(n float64, r int) float64 { return 48 + float64(r)*ribbon.Slots(n, r) }

// tableBits counts the cells, and the varint that gives their number.
func tableBits(n, r float64) float64 { return 44 + r + n*(r+1.5) }

// overlap returns how much of an ordered table's price is paid only once. Its frames leave as they are
// made and are matched as they arrive, so after the first, the link and the cores work at the same time.
// Only half of that counts, since carrying the frames takes work too.
func overlap(bits, work float64) float64 { return min(max(bits-8*wire.MaxPayload, 0), work) / 2 }

// hitsBits prices the answer to a table of n cells of which `hit` were hit.
func hitsBits(n, hit float64) float64 {
	// The count is only expected: a few more or fewer must be paid for too.
	listed := min(hit, n-hit) + 0.5
	if 3*listed >= n {
		return 40 + n
	}
	return 40 + listed*(math.Log2(n/listed)+1.5)
}

// missesBits prices the answer to a coded table of n cells of which so many were missed.
func missesBits(n, missed float64) float64 { return 24 + missed*(math.Log2(n/(missed+1)+1)+1.5) }

// laterPasses returns the expected price of the passes that follow a digest, among
// `common` shared keys, when so many strangers are expected to remain.
func (p *Prices) laterPasses(common, strangers float64, mayCode bool) float64 {
	chance := -math.Expm1(-strangers)
	if chance <= 0 {
		return 0
	}
	return chance * (p.onePass(common, strangers/chance, mayCode) + p.work*common*2*digestNs)
}

// onePass is roughly the price of finding d differences among `common` shared keys, in two messages.
func (p *Prices) onePass(common, d float64, mayCode bool) float64 {
	n := common + d/2
	price := 300 + n*(math.Log2(d+1)+7+p.work*(tableBuildNs+2*tableProbeNs))
	if mayCode {
		const codedNs = 5*cellNs + 2*tableHashNs + 2*invertibleNs
		price = min(price, 400+1.5*(d+1)*(math.Log2(n*d+1)+12)+p.work*n*codedNs)
	}
	return 2*p.message + price
}
