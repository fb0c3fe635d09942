package lavault

import (
	"math"
	"slices"
)

// harmonic is Σ 1/j^power over j = 1…n.
func harmonic(n int, power float64) (sum float64) {
	for j := 1; j <= n; j++ {
		sum += math.Pow(float64(j), -power)
	}
	return sum
}

// product returns the coefficients of ∏ (z+j−1)/j over j = first…last.
func product(first, last int) []float64 {
	p := []float64{1}
	for j := float64(first); j <= float64(last); j++ {
		next := make([]float64, len(p)+1)
		for k, c := range p {
			next[k] += c * (j - 1) / j
			next[k+1] += c / j
		}
		p = next
	}
	return p
}

// printedLaw is Lemma 2.2. Like correctedLaw, it has a chance for each count from 0 to n.
func printedLaw(n int) []float64 { return append(product(1, n-1), 0) }

// correctedLaw is 1/n + z·(Q(z) − 1/n), where Q, the product over j = 2…n, is
// the law of a request's hops: all but the root also pay for the token.
func correctedLaw(n int) []float64 {
	hops := product(2, n)
	return slices.Insert(hops, 1, 0)
}

func printedVariance(n int) float64 { return harmonic(n-1, 1) - harmonic(n-1, 2) }

func correctedVariance(n int) float64 {
	h := harmonic(n, 1)
	x := float64(n)
	return h - harmonic(n, 2) + (x-1)/(x*x) + 2*(h-1)/x
}

// gap is the total variation distance between two laws.
func gap(p, q []float64) (sum float64) {
	for k := range p {
		sum += math.Abs(p[k]-q[k]) / 2
	}
	return sum
}

// equation10 is the paper's mean wait. By its equation 7, the chance P(k) of k requests
// is in proportion to n!/(n−k)! ρ^k, which is worked out in logarithms so that it cannot overflow.
func (l load) equation10() float64 {
	p := make([]float64, l.N+1)
	for k := 1; k <= l.N; k++ {
		p[k] = p[k-1] + math.Log(float64(l.N-k+1)*l.Rate)
	}
	var total, queue float64
	top := slices.Max(p)
	for k := range p {
		p[k] = math.Exp(p[k] - top)
		total += p[k]
		queue += float64(k) * p[k]
	}
	empty := p[0] / total
	full := p[l.N] / total
	return (1+l.Delay)*(queue/total-float64(l.N)*full) - (l.Delay+0.5)*(1-empty-full) + 2*l.Delay*empty
}

// theorem31 is the paper's bound on the wait. It has e^(−1/ρ) throughout, as the
// proof does, and leaves out the term that vanishes.
func (l load) theorem31() float64 {
	busy := -math.Expm1(-1 / l.Rate)
	return (1+l.Delay)*(float64(l.N)*busy-l.Rate) - (l.Delay+0.5)*busy
}

// light is the wait of a request that meets no other.
func (l load) light() float64 { return l.Delay * harmonic(l.N-1, 1) }

// saturated is the wait when the token never rests, and zero where it must.
func (l load) saturated() float64 { return max(0, float64(l.N)*(1+l.Delay)-1-1/l.Rate) }

// takacs is the wait in a queue with n sources and a constant service time,
// which is what the lock is when messages take no time.
func (l load) takacs() float64 {
	n := float64(l.N)
	term := 1.0
	sum := 1.0
	for k := 1.0; k < n; k++ {
		term *= (n - k) / k * math.Expm1(k*l.Rate)
		sum += term
	}
	return n/(1-1/(1+n*l.Rate*sum)) - 1/l.Rate - 1
}
