package bch

// A poly lists coefficients from the constant term up.
type poly []uint32

func (p poly) trim() poly {
	for len(p) > 0 && p[len(p)-1] == 0 {
		p = p[:len(p)-1]
	}
	return p
}

// addScaled adds c·p to dst. It is most of decoding.
func (f Field) addScaled(dst, p poly, c uint32) {
	if c == 0 {
		return
	}
	dst = dst[:len(p)]
	if IsWide(f.width) {
		f.addScaledWide(dst, p, c)
		return
	}
	log := f.base.log
	scaled := f.base.exp[log[c]:]
	for i, a := range p {
		if a != 0 {
			dst[i] ^= uint32(scaled[log[a]])
		}
	}
}

// addScaledWide uses that c·(a + bθ) is a·c + b·cθ, so each half of a coefficient needs one logarithm.
func (f Field) addScaledWide(dst, p poly, c uint32) {
	c0, c1 := f.split(c)
	t0, t1 := f.base.mul(c1, f.base.lambda), c0^c1
	if c0 == 0 || c1 == 0 || t1 == 0 {
		for i, e := range p {
			dst[i] ^= f.mul(c, e)
		}
		return
	}
	exp, log := f.base.exp, f.base.log
	logC0, logC1 := int(log[c0]), int(log[c1])
	logT0, logT1 := int(log[t0]), int(log[t1])
	for i, e := range p {
		a, b := f.split(e)
		if a == 0 || b == 0 {
			dst[i] ^= f.mul(c, e)
			continue
		}
		logA, logB := int(log[a]), int(log[b])
		dst[i] ^= f.join(exp[logA+logC0]^exp[logB+logT0], exp[logA+logC1]^exp[logB+logT1])
	}
}

// divide divides p by a trimmed, non-zero d. Both results lie in p's memory.
func (f Field) divide(p, d poly) (quotient, remainder poly) {
	n := len(d) - 1
	if len(p) <= n {
		return nil, p.trim()
	}
	scale := f.inverse(d[n])
	for i := len(p) - 1; i >= n; i-- {
		p[i] = f.mul(p[i], scale)
		f.addScaled(p[i-n:], d[:n], p[i])
	}
	return p[n:], p[:n].trim()
}

// gcd overwrites both its arguments.
func (f Field) gcd(a, b poly) poly {
	for len(b) > 0 {
		_, rest := f.divide(a, b)
		a, b = b, rest
	}
	return a
}

// squarer squares polynomials modulo a monic p. Squaring is linear, so it keeps the
// even powers of x that reach p's degree, which halves the products that dividing would take.
type squarer struct {
	Field
	degree int
	even   []poly // x^(2i) mod p, from the first i with 2i ≥ degree
}

func (f Field) newSquarer(p poly) squarer {
	n := len(p) - 1
	s := squarer{f, n, make([]poly, 0, n/2)}
	room := make(poly, n*(n/2))
	power := make(poly, n+1)
	power[n-1] = 1
	for degree := n; degree <= 2*n-2; degree++ {
		copy(power[1:], power)
		power[0] = 0
		f.addScaled(power, p[:n], power[n])
		if degree%2 == 0 {
			row := room[len(s.even)*n:][:n]
			copy(row, power)
			s.even = append(s.even, row)
		}
	}
	return s
}

// square adds the square of a to dst. Both have as many coefficients as the modulus's degree.
func (s *squarer) square(dst, a poly) {
	low := s.degree - len(s.even)
	for i, c := range a[:low] {
		dst[2*i] ^= s.mul(c, c)
	}
	for i, c := range a[low:] {
		s.addScaled(dst, s.even[i], s.mul(c, c))
	}
}
