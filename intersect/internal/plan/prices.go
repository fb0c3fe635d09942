package plan

import (
	"math"
	"time"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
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

// ValuesTime reports whether these are the prices of a link, and not of bytes alone.
func (p *Prices) ValuesTime() bool { return p.work != bytesWork }

// These are nanoseconds of one core for each key, as BenchmarkPrices measures them on an AMD
// EPYC. Only their ratios to each other and to the link matter.
const (
	ribbonBuildNs  = 70
	ribbonBitNs    = 1 // for each bit of a slot, to solve
	ribbonProbeNs  = 35
	tableBuildNs   = 40
	tableProbeNs   = 40
	orderedBuildNs = 8
	orderedProbeNs = 20
	orderedHitsNs  = 10
	orderedSeekNs  = 130 // for each cell, in a much larger set
	hashNs         = 7
	missNs         = 20 // for a sketch's group that is not in the cache
	narrowNs       = 8
	digestNs       = 7
	powerNs        = 1    // for each syndrome
	tabulatedNs    = 0.25 // the same, from a table of powers
)

// cacheBytes is how much of a sketch a core's own cache holds, beside the ids that stream by.
const cacheBytes = 128 << 10

// syndromesNs is the time to sum t syndromes of n keys in so many groups.
func syndromesNs(n, groups float64, width, t int) float64 {
	each := hashNs + missNs*max(0, 1-cacheBytes/(groups*float64(4+2*t)))
	if sketch.Tabulates(n, width, t) {
		return n*each + float64(t)*(n*tabulatedNs+float64(int(1)<<width)*powerNs)
	}
	return n * (each + float64(t)*powerNs)
}

// decodeNs is the time for each difference, in groups of so many.
func decodeNs(load float64) float64 { return 900 + 35*load }

// PaperRound returns α and β for the paper's own method, with tables of so many cells.
func (p *Prices) PaperRound(cells float64) (alpha, beta float64) {
	const functionBits = 2 * 136
	return p.work * tableProbeNs, 2*(p.message+cells) + functionBits
}

func ribbonBits(n float64, r int) float64 { return 48 + float64(r)*ribbon.Slots(n, r) }

// tableBits counts the cells, and the varint that gives their number.
func tableBits(n, r float64) float64 { return 44 + r + n*(r+1.5) }

// hitsBits prices the answer to a table of n cells of which `hit` were hit.
func hitsBits(n, hit float64) float64 {
	// The count is only expected: a few more or fewer must be paid for too.
	listed := min(hit, n-hit) + 0.5
	if 3*listed >= n {
		return 40 + n
	}
	return 40 + listed*(math.Log2(n/listed)+1.5)
}

// laterPasses returns the expected price of the passes that follow a digest,
// among `common` shared keys, when `single` strangers are expected to remain
// by themselves and `paired` in twos that cancelled in a sketch.
func (p *Prices) laterPasses(common, single, paired float64) float64 {
	chance := -math.Expm1(-single - paired/2)
	if chance <= 0 {
		return 0
	}
	d := (single + paired) / chance
	n := common + d/2
	byFilters := 2*p.message + 300 + n*(math.Log2(d+1)+7+p.work*(tableBuildNs+2*tableProbeNs))
	bySketch := 4*p.message + 500 + d*(2*math.Log2(common/d+2)+26) + p.work*n*60
	return chance * (min(byFilters, bySketch) + p.work*n*2*digestNs)
}
