package ids

// Locate sets at[i] to the position of wanted[i] in sorted, or to -1.
func Locate(sorted, wanted []ID, at []int) {
	n := len(sorted)
	if n == 0 {
		for i := range wanted {
			at[i] = -1
		}
		return
	}
	for i := range wanted {
		at[i] = int(Scale(wanted[i].Hi(), uint64(n)))
	}
	// Ids are uniform, so each interpolation takes the square root of the error.
	// Doing a whole batch per sweep overlaps the cache misses.
	for range 3 {
		for i := range wanted {
			off := (int64(wanted[i].Hi()>>33) - int64(sorted[at[i]].Hi()>>33)) * int64(n) >> 31
			at[i] = int(min(max(int64(at[i])+off, 0), int64(n-1)))
		}
	}
	for i := range wanted {
		id, j := &wanted[i], at[i]
		// Nearly all are now a few steps away.
		for hi, steps := id.Hi(), 0; steps < 8; steps++ {
			if there := sorted[j].Hi(); there < hi && j+1 < n {
				j++
			} else if there > hi && j > 0 && sorted[j-1].Hi() >= hi {
				j--
			} else {
				break
			}
		}
		if sorted[j].Hi() != id.Hi() || sorted[j].Lo() != id.Lo() {
			j = Gallop(n, j, func(j int) bool { return !less(&sorted[j], id) })
			if j == n || sorted[j] != *id {
				j = -1
			}
		}
		at[i] = j
	}
}

// Gallop returns the first index in [0, n) where reached turns true, or n. It
// takes time logarithmic in the distance from guess.
func Gallop(n, guess int, reached func(int) bool) int {
	lo, hi := guess-1, guess // !reached(lo) and reached(hi), once both loops end
	for step := 1; hi < n && !reached(hi); step *= 2 {
		lo, hi = hi, min(hi+step, n)
	}
	for step := 1; lo >= 0 && lo < guess && reached(lo); step *= 2 {
		lo, hi = max(lo-step, -1), lo
	}
	for lo+1 < hi {
		if mid := lo + (hi-lo)/2; reached(mid) {
			hi = mid
		} else {
			lo = mid
		}
	}
	return hi
}
