package bch

import "github.com/setmeet/setmeet/internal/parallel"

// Powers in the base field are summed four to a word.
const perWord = 4

// A Summer works out a range of syndromes. Many goroutines may use it at once.
type Summer struct {
	field        Field
	first, count int
	words        int
	rows         []uint64 // the powers of every element of the base, if they repay a table
}

// Tabulates reports whether n cells repay a table of every element's t powers. That then
// takes at most a word for each cell.
func Tabulates(n float64, width, t int) bool {
	return n >= float64(max(2, (t+perWord-1)/perWord)<<BaseWidth(width))
}

// Summer returns one for count syndromes from the given one on, of about n cells in all.
func (f Field) Summer(first, count, n int) *Summer {
	s := &Summer{field: f, first: first, count: count, words: (count + perWord - 1) / perWord}
	if Tabulates(float64(n), f.width, count) {
		s.rows = make([]uint64, f.base.order*s.words)
		parallel.Spans(f.base.order, func(_ *struct{}, lo, hi int) {
			for i := lo; i < hi; i++ {
				s.addPowers(s.rows[i*s.words:][:s.words], i)
			}
		})
	}
	return s
}

// Add adds to sums the syndromes of some ascending cells, which are numbered from the given origin.
func (s *Summer) Add(sums []uint32, cells []uint64, origin uint64) {
	f := s.field
	order := uint64(f.base.order)
	var room [DepthMax / perWord]uint64
	packed := room[:s.words]
	for len(cells) > 0 {
		run := (cells[0] - origin) / order
		start := origin + run*order
		n := 1
		for n < len(cells) && cells[n] < start+order {
			n++
		}
		clear(packed)
		s.addRun(packed, cells[:n], start)
		cells = cells[n:]
		if IsWide(f.width) {
			s.addWide(sums, packed, uint16(run))
			continue
		}
		for j := range s.count {
			sums[j] ^= uint32(unpack(packed, j))
		}
	}
}

func unpack(packed []uint64, j int) uint16 { return uint16(packed[j/perWord] >> (j % perWord * 16)) }

// addRun adds the powers of x^(cell − start) for each cell.
func (s *Summer) addRun(packed, cells []uint64, start uint64) {
	if s.rows == nil {
		for _, cell := range cells {
			s.addPowers(packed, int(cell-start))
		}
		return
	}
	row := func(cell uint64) []uint64 { return s.rows[int(cell-start)*len(packed):][:len(packed)] }
	// Four rows at a time spare three stores.
	for ; len(cells) >= 4; cells = cells[4:] {
		first, second := row(cells[0]), row(cells[1])
		third, fourth := row(cells[2]), row(cells[3])
		for j := range packed {
			packed[j] ^= first[j] ^ second[j] ^ third[j] ^ fourth[j]
		}
	}
	for _, cell := range cells {
		for j, word := range row(cell) {
			packed[j] ^= word
		}
	}
}

// addWide adds a run's sums from the base field, each times its power of θ + run.
func (s *Summer) addWide(sums []uint32, packed []uint64, run uint16) {
	f, base := s.field, s.field.base
	power := f.join(run, 1)
	if s.first > 0 {
		power = f.pow(power, 2*s.first+1)
	}
	// The square of θ + run is θ + c.
	c := base.lambda ^ base.mul(run, run)
	exp, log := base.exp, base.log
	logC, logLambda := int(log[c]), int(log[base.lambda])
	for j := range s.count {
		sum := unpack(packed, j)
		a, b := f.split(power)
		if a == 0 || b == 0 || sum == 0 || c == 0 {
			sums[j] ^= f.mul(power, uint32(sum))
			power = f.mul(power, f.join(c, 1))
			continue
		}
		logA, logB := int(log[a]), int(log[b])
		logSum := int(log[sum])
		sums[j] ^= f.join(exp[logA+logSum], exp[logB+logSum])
		power = f.join(exp[logA+logC]^exp[logB+logLambda], a^b^exp[logB+logC])
	}
}

// addPowers adds the odd powers of x^i to sum.
func (s *Summer) addPowers(sum []uint64, i int) {
	order, exp := s.field.base.order, s.field.base.exp
	// reduce is mod order, for x below twice that, with no branch to mispredict.
	reduce := func(x int) int {
		x -= order
		return x + order&(x>>31)
	}
	power := int(uint32(i*(2*s.first+1)) % uint32(order))
	step := reduce(2 * i)
	twice := reduce(2 * step)
	for j := range sum {
		third := reduce(power + twice)
		sum[j] ^= uint64(exp[power]) | uint64(exp[power+step])<<16 | uint64(exp[third])<<32 | uint64(exp[third+step])<<48
		power = reduce(third + twice)
	}
}
