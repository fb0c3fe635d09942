package lavault

import (
	"math/rand/v2"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/mutex"
)

// graphsFor says how many graphs share a row's requests.
func graphsFor(requests int) int { return max(2, requests/10_000) }

type networkCase struct {
	family
	n int
}

// A networkRow counts the edges that an entry's messages cross. Worst cases are in diameters.
type networkRow struct {
	Family        string         `json:"family"`
	N             int            `json:"n"`
	Diameter      [2]int         `json:"diameter"` // It has the least and the most.
	PaperDiameter string         `json:"paper_diameter"`
	Reversal      stats.Estimate `json:"reversal_mean"`
	ReversalWorst float64        `json:"reversal_worst"`
	Beyond        float64        `json:"reversal_share_above_2d"`
	Arrow         stats.Estimate `json:"arrow_mean"`
	ArrowWorst    float64        `json:"arrow_worst"`
	RequestWorst  float64        `json:"arrow_request_worst"`
}

// arrow is visit with each hop made in the name of the node that forwards it.
// Pointers then only turn round along the first tree's edges, which is the arrow
// protocol. It returns the request's hops, and the node that sends the token.
func (t tree) arrow(i int) (hops, holder int) {
	holder = i
	m, send := t[i].Request()
	for send && m.Requester != mutex.None {
		hops++
		m.Requester = idOf(holder)
		holder = indexOf(m.To)
		m, send = t[holder].Receive(m)
	}
	t[i].Receive(mutex.Message{To: idOf(i)})
	t[i].Release()
	return hops, holder
}

func measureNetwork(random *rand.Rand, c networkCase, requests int) networkRow {
	row := networkRow{Family: c.name, N: c.n, Diameter: [2]int{c.n, 0}, PaperDiameter: c.diameter(float64(c.n))}
	var reversals, arrows []float64
	graphs := graphsFor(requests)
	each := requests / graphs
	for range graphs {
		g := c.draw(random, c.n)
		distance := make([][]int, len(g))
		diameter := 0
		for i := range g {
			_, distance[i], _ = g.search(i)
			diameter = max(diameter, slices.Max(distance[i]))
		}
		row.Diameter = [2]int{min(row.Diameter[0], diameter), max(row.Diameter[1], diameter)}
		_, _, parent := g.search(0)
		free := steady(random, len(g))
		fixed := grow(len(g), func(i int) int { return parent[i] })
		var reversal, arrow float64
		d := float64(diameter)
		for range each {
			i := random.IntN(len(g))
			cost := float64(free.route(i, func(from, to int) int { return distance[from][to] }))
			hops, holder := fixed.arrow(i)
			total := float64(hops + distance[holder][i])
			reversal += cost
			arrow += total
			row.ReversalWorst = max(row.ReversalWorst, cost/d)
			row.ArrowWorst = max(row.ArrowWorst, total/d)
			row.RequestWorst = max(row.RequestWorst, float64(hops)/d)
			if cost > 2*d {
				row.Beyond += 1 / float64(each*graphs)
			}
		}
		reversals = append(reversals, reversal/float64(each))
		arrows = append(arrows, arrow/float64(each))
	}
	row.Reversal = stats.Mean(reversals)
	row.Arrow = stats.Mean(arrows)
	return row
}
