package kurtzmanber

import "math"

// A State is section 4's balls, as fractions of the N boxes: red and green are
// each side's strangers, and blue the common elements.
type State struct{ R, G, B float64 }

// After is the deterministic model (4.1), so many rounds on.
func (s State) After(rounds int) State {
	for range rounds {
		// Both sides change at once, each from the old value of the other.
		s.R, s.G = -s.R*math.Expm1(-s.B-s.G), -s.G*math.Expm1(-s.B-s.R)
	}
	return s
}

// OneSided is Proposition 4.3: the chance that z rounds leave no stranger, when
// only one side has any.
func (s State) OneSided(n float64, z int) float64 {
	return math.Exp(-s.R * n * math.Pow(1-math.Pow(1-1/n, s.B*n), float64(z)))
}

// TwoSided is Theorem 4.6, the same for strangers on both sides. Any γ below ½
// gives its limit; the model takes whole rounds, so σ is rounded up.
func (s State) TwoSided(n, gamma float64, z int) float64 {
	survival := -math.Expm1(-s.B)
	sigma := int(math.Ceil(gamma * math.Log(n) / -math.Log(survival)))
	late := s.After(sigma)
	return math.Exp(-(late.R + late.G) * n * math.Pow(survival, float64(z-sigma)))
}

// Disjoint is Theorem 4.8: disjoint sets take σ rounds, or one or two more, with
// these chances.
func (s State) Disjoint(n float64) (sigma int, chances [3]float64) {
	var u float64
	for ; sigma == 0 || s.R*s.G > 1/n; sigma++ {
		u = s.R * s.G
		s = s.After(1)
	}
	return sigma, [3]float64{math.Exp(-n * u), -math.Exp(-n*u*u) * math.Expm1(-n*u), -math.Expm1(-n * u * u)}
}
