package bch

import "slices"

// Decode returns the ascending cells that have the given t syndromes, provided that there
// are at most `most` of them, which is at most t. With more it fails, except that it returns
// t other cells about one time in t!. So a spare syndrome makes a wrong answer very rare.
func (f Field) Decode(syndromes []uint32, most int) (cells []uint32, ok bool) {
	locator := f.locator(syndromes)
	if len(locator)-1 > most || locator[0] == 0 {
		return nil, false
	}
	cells, ok = f.roots(locator)
	for i, root := range cells {
		cells[i], ok = f.cellOf(root)
		if !ok {
			return nil, false
		}
	}
	slices.Sort(cells)
	return cells, ok
}

// locator returns, by Berlekamp–Massey, the least monic polynomial whose roots
// could have the given odd power sums.
func (f Field) locator(odd []uint32) poly {
	sums := make([]uint32, 2*len(odd)) // sums[i] is the sum of (i+1)-th powers
	for i := range sums {
		if i%2 == 0 {
			sums[i] = odd[i/2]
		} else {
			sums[i] = f.mul(sums[i/2], sums[i/2])
		}
	}
	current := append(make(poly, 0, len(sums)+1), 1)
	previous := poly{1}
	previousError := uint32(1)
	previousAt := -1
	// The even sums are squares of earlier ones, and never contradict them.
	for n := 0; n < len(sums); n += 2 {
		var miss uint32
		for i, c := range current {
			miss ^= f.mul(c, sums[n-i])
		}
		if miss == 0 {
			continue
		}
		correction := previous
		shift := n - previousAt
		scale := f.mul(miss, f.inverse(previousError))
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
func (f Field) roots(p poly) (roots []uint32, ok bool) {
	switch len(p) {
	case 1:
		return nil, true
	case 2:
		return []uint32{p[0]}, true
	}
	// Power i is x^(2^i) mod p. The last is x just when p splits as required.
	n := len(p) - 1
	powers := make(poly, (f.width+1)*n)
	power := func(i int) poly { return powers[i*n:][:n] }
	power(0)[1] = 1
	squarer := f.newSquarer(p)
	for i := range f.width {
		squarer.square(power(i+1), power(i))
	}
	if !slices.Equal(power(f.width), power(0)) {
		return nil, false
	}
	// The trace of βx is 0 on half the field. As β runs through a basis, it
	// parts every two roots at least once.
	factors := []poly{p}
	for k := 0; k < f.width && len(factors) < n; k++ {
		trace := make(poly, n)
		beta := uint32(1) << k
		for i := range f.width {
			f.addScaled(trace, power(i), beta)
			beta = f.mul(beta, beta)
		}
		for i, factor := range factors {
			if len(factor) == 2 {
				continue
			}
			_, rest := f.divide(slices.Clone(trace), factor)
			part := f.gcd(slices.Clone(factor), rest)
			if len(part) > 1 && len(part) < len(factor) {
				other, _ := f.divide(factor, part)
				factors = append(factors, other)
				factors[i] = part
			}
		}
	}
	for _, factor := range factors {
		roots = append(roots, f.mul(factor[0], f.inverse(factor[1])))
	}
	return roots, true
}
