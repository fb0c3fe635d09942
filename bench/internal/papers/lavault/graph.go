package lavault

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A graph lists each node's neighbours.
type graph [][]int

// link adds an edge, unless it would be a loop or a double.
func (g graph) link(a, b int) bool {
	if a == b || slices.Contains(g[a], b) {
		return false
	}
	g[a] = append(g[a], b)
	g[b] = append(g[b], a)
	return true
}

// search goes breadth first. It returns the nodes reached, with their distances and parents.
func (g graph) search(root int) (reached, distance, parent []int) {
	reached = append(make([]int, 0, len(g)), root)
	distance = make([]int, len(g))
	parent = make([]int, len(g))
	parent[root] = root
	for i := 0; i < len(reached); i++ {
		from := reached[i]
		for _, to := range g[from] {
			if to != root && distance[to] == 0 {
				reached = append(reached, to)
				distance[to] = distance[from] + 1
				parent[to] = from
			}
		}
	}
	return reached, distance, parent
}

func (g graph) connected() bool {
	if slices.ContainsFunc(g, func(neighbours []int) bool { return len(neighbours) == 0 }) {
		return false
	}
	reached, _, _ := g.search(0)
	return len(reached) == len(g)
}

// A family is one of section 4's kinds of random graph, with its theorem on the diameter.
type family struct {
	name     string
	draw     func(random *rand.Rand, n int) graph
	diameter func(n float64) string
}

const (
	meanDegree = 4 // It is Theorem 4.2's c.
	degree     = 3 // It is Theorem 4.3's r.
)

var families = []family{
	{"just connected", justConnected, func(n float64) string {
		ln := math.Log(n)
		return fmt.Sprintf("%v to %v", 1+math.Floor((ln-math.Ln2)/math.Log(ln)), math.Ceil((ln+6)/math.Log(ln))+3)
	}},
	{"giant component, c = 4", giantComponent, func(n float64) string {
		return fmt.Sprintf("%.1f, for large c", math.Log(n)/math.Log(meanDegree))
	}},
	{"3-regular", regular, func(n float64) string {
		log := func(x float64) float64 { return math.Log2(x) / math.Log2(degree-1) }
		return fmt.Sprintf("at least %v", math.Floor(log(n))+math.Ceil(log(math.Log(n))-log(6*degree/(degree-2)))+1)
	}},
}

// justConnected adds random edges until the graph is connected.
func justConnected(random *rand.Rand, n int) graph {
	g := make(graph, n)
	for !g.connected() {
		g.link(random.IntN(n), random.IntN(n))
	}
	return g
}

// giantComponent returns the largest component of a random graph with the mean degree.
func giantComponent(random *rand.Rand, n int) graph {
	g := make(graph, n)
	for edges := 0; edges < meanDegree*n/2; {
		if g.link(random.IntN(n), random.IntN(n)) {
			edges++
		}
	}
	var giant []int
	for root := 0; root < n && len(giant) <= n/2; root++ {
		if reached, _, _ := g.search(root); len(reached) > len(giant) {
			giant = reached
		}
	}
	part := make(graph, len(giant))
	for i, node := range giant {
		for _, to := range g[node] {
			part.link(i, slices.Index(giant, to))
		}
	}
	return part
}

// regular pairs the ends of edges at random, and starts again after a loop or a double. n is even.
func regular(random *rand.Rand, n int) graph {
	for {
		g := make(graph, n)
		ends := random.Perm(degree * n)
		simple := true
		for i := 0; simple && i < len(ends); i += 2 {
			simple = g.link(ends[i]/degree, ends[i+1]/degree)
		}
		if simple && g.connected() {
			return g
		}
	}
}
