package sketch

import "slices"

// decode returns the ascending cells whose odd power sums are the given t
// syndromes, provided that there are at most t. With more it fails, except
// about one time in t!, when it returns other cells.
func (f *field) decode(syndromes []uint16) (cells []uint16, ok bool) {
	locator := f.locator(syndromes)
	if len(locator)-1 > len(syndromes) || locator[0] == 0 {
		return nil, false
	}
	cells, ok = f.roots(locator)
	for i, root := range cells {
		cells[i] = f.log[root]
	}
	slices.Sort(cells)
	return cells, ok
}

// locator returns, by Berlekamp–Massey, the least monic polynomial whose roots
// could have the given odd power sums.
func (f *field) locator(odd []uint16) poly {
	sums := make([]uint16, 2*len(odd)) // sums[i] is the sum of (i+1)-th powers
	for i := range sums {
		if i%2 == 0 {
			sums[i] = odd[i/2]
		} else {
			sums[i] = f.mul(sums[i/2], sums[i/2])
		}
	}
	current := append(make(poly, 0, len(sums)+1), 1)
	previous := poly{1}
	previousError := uint16(1)
	previousAt := -1
	// The even sums are squares of earlier ones, and never contradict them.
	for n := 0; n < len(sums); n += 2 {
		var miss uint16
		for i, c := range current {
			miss ^= f.mul(c, sums[n-i])
		}
		if miss == 0 {
			continue
		}
		correction := previous
		shift := n - previousAt
		scale := f.div(miss, previousError)
		if degree := len(current) - 1; 2*degree <= n {
			previous = slices.Clone(current)
			previousError = miss
			previousAt = n
			current = current[:n+2-degree]
		}
		f.addScaled(current[shift:], correction, scale)
	}
	slices.Reverse(current)
	return current
}

// roots finds p's roots if it has as many distinct ones as its degree. It is
// Berlekamp's trace algorithm, O(w·degree²): trying every cell would take
// 2^w·degree, which lets a few bytes from a peer ask for a lot of work.
func (f *field) roots(p poly) (roots []uint16, ok bool) {
	switch len(p) {
	case 1:
		return nil, true
	case 2:
		return []uint16{p[0]}, true
	}
	// powers[i] is x^(2^i) mod p. The last is x just when p splits as required.
	powers := []poly{{0, 1}}
	for i := range f.w {
		square := make(poly, 2*len(powers[i]))
		for j, c := range powers[i] {
			square[2*j] = f.mul(c, c)
		}
		_, square = f.divide(square, p)
		powers = append(powers, square)
	}
	if !slices.Equal(powers[f.w], powers[0]) {
		return nil, false
	}
	// The trace of βx is 0 on half the field. As β runs through a basis, it
	// parts every two roots at least once.
	factors := []poly{p}
	for k := 0; k < f.w && len(factors) < len(p)-1; k++ {
		trace := make(poly, len(p)-1)
		for i, beta := 0, f.exp[k]; i < f.w; i, beta = i+1, f.mul(beta, beta) {
			f.addScaled(trace, powers[i], beta)
		}
		for i, factor := range factors {
			if len(factor) == 2 {
				continue
			}
			_, rest := f.divide(slices.Clone(trace), factor)
			if part := f.gcd(slices.Clone(factor), rest); len(part) > 1 && len(part) < len(factor) {
				other, _ := f.divide(factor, part)
				factors = append(factors, other)
				factors[i] = part
			}
		}
	}
	for _, factor := range factors {
		roots = append(roots, f.div(factor[0], factor[1]))
	}
	return roots, true
}
