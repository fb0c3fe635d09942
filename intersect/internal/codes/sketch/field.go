package sketch

import "sync"

// A field is GF(2^w), by tables of powers of its generator α = x.
type field struct {
	w     int
	order int      // 2^w − 1
	exp   []uint16 // α^i, twice over so that a sum of two logarithms needs no reduction
	log   []uint16
}

// moduli are primitive polynomials, by degree.
var moduli = [MaxWidth + 1]int{
	4: 0x13, 5: 0x25, 6: 0x43, 7: 0x83, 8: 0x11d, 9: 0x211, 10: 0x409,
	11: 0x805, 12: 0x1053, 13: 0x201b, 14: 0x4443, 15: 0x8003, 16: 0x1100b,
}

var fields [MaxWidth + 1]struct {
	once sync.Once
	field
}

func fieldOf(w int) *field {
	f := &fields[w].field
	fields[w].once.Do(func() {
		order := 1<<w - 1
		*f = field{w, order, make([]uint16, 2*order), make([]uint16, order+1)}
		x := 1
		for i := range order {
			f.exp[i] = uint16(x)
			f.exp[i+order] = uint16(x)
			f.log[x] = uint16(i)
			x <<= 1
			if x > order {
				x ^= moduli[w]
			}
		}
	})
	return f
}

func (f *field) mul(a, b uint16) uint16 {
	if a == 0 || b == 0 {
		return 0
	}
	return f.exp[int(f.log[a])+int(f.log[b])]
}

// div needs b ≠ 0.
func (f *field) div(a, b uint16) uint16 { return f.mul(a, f.exp[f.order-int(f.log[b])]) }

// A poly lists coefficients from the constant term up.
type poly []uint16

func (p poly) trim() poly {
	for len(p) > 0 && p[len(p)-1] == 0 {
		p = p[:len(p)-1]
	}
	return p
}

// addScaled adds c·p to dst.
func (f *field) addScaled(dst, p poly, c uint16) {
	if c == 0 {
		return
	}
	scaled := f.exp[f.log[c]:]
	dst = dst[:len(p)]
	for i, a := range p {
		if a != 0 {
			dst[i] ^= scaled[f.log[a]]
		}
	}
}

// divide divides p by a trimmed, non-zero d. Both results lie in p's memory.
func (f *field) divide(p, d poly) (quotient, remainder poly) {
	n := len(d) - 1
	if len(p) <= n {
		return nil, p.trim()
	}
	for i := len(p) - 1; i >= n; i-- {
		p[i] = f.div(p[i], d[n])
		f.addScaled(p[i-n:], d[:n], p[i])
	}
	return p[n:], p[:n].trim()
}

// gcd overwrites both its arguments.
func (f *field) gcd(a, b poly) poly {
	for len(b) > 0 {
		_, rest := f.divide(a, b)
		a, b = b, rest
	}
	return a
}
