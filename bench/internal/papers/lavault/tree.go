package lavault

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/mutex"
)

// A tree is nodes that ask one at a time. Node i has the ID i + 1.
type tree []mutex.Node

func idOf(i int) mutex.ID { return mutex.ID(i + 1) }

func indexOf(id mutex.ID) int { return int(id) - 1 }

// grow returns a tree whose root, node 0, is its own parent.
func grow(n int, parent func(int) int) tree {
	t := make(tree, n)
	for i := range t {
		t[i] = mutex.New(idOf(i), idOf(parent(i)))
	}
	return t
}

func star(n int) tree { return grow(n, func(int) int { return 0 }) }

// steady returns a tree after enough random requests to forget its first shape.
func steady(random *rand.Rand, n int) tree {
	t := star(n)
	for range warmUp * n {
		t.visit(random.IntN(n))
	}
	return t
}

// visit lets a node enter and leave, and counts the request's hops and the token.
func (t tree) visit(i int) int { return t.route(i, func(int, int) int { return 1 }) }

// route is visit with a price for each message.
func (t tree) route(i int, price func(from, to int) int) (cost int) {
	at := i
	m, send := t[i].Request()
	for send {
		cost += price(at, indexOf(m.To))
		at = indexOf(m.To)
		m, send = t[at].Receive(m)
	}
	t[i].Release()
	return cost
}

// parent is −1 at the root.
func (t tree) parent(i int) int { return indexOf(t[i].Last()) }

func (t tree) children(i int) (count int) {
	for j := range t {
		if t.parent(j) == i {
			count++
		}
	}
	return count
}

// survey returns the potential of Ginat, Sleator and Tarjan, ½ Σ log₂(subtree size), and a deepest node.
func (t tree) survey() (potential float64, deepest int) {
	size := make([]int, len(t))
	most := 0
	for i := range t {
		depth := 0
		for at := i; at >= 0; at = t.parent(at) {
			size[at]++
			depth++
		}
		if depth > most {
			most = depth
			deepest = i
		}
	}
	for _, s := range size {
		if s > 1 {
			potential += math.Log2(float64(s)) / 2
		}
	}
	return potential, deepest
}

// shape names what lies below a node, whatever the labels.
func (t tree) shape(i int) string {
	var parts []string
	for j := range t {
		if t.parent(j) == i {
			parts = append(parts, t.shape(j))
		}
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, "") + ")"
}
