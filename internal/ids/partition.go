package ids

import (
	"runtime"

	"github.com/setmeet/setmeet/internal/parallel"
)

// groups are ranges of an idList, one for each value of a byte. Group g is [ends[g], ends[g+1]).
type groups [257]int

// gaps are the parts of the groups that do not hold their own ids yet.
type gaps struct{ next, end [256]int }

// partition groups the list by the byte after its top `known` bits, in place.
func (p idList) partition(known uint) (ends groups) {
	shift := 56 - known
	ends.count(p.ids, shift)
	ends.sum()
	p.fill(&gaps{[256]int(ends[:256]), [256]int(ends[1:])}, shift)
	return ends
}

// partitionOnEveryCore is partition(0). Each core fills a stripe of every group from
// its own stripes. Those hold nearly the right mix, so little is left for the end.
func (p idList) partitionOnEveryCore() (ends groups) {
	const shift = 56
	for _, counts := range parallel.Spans(len(p.ids), func(counts *groups, lo, hi int) { counts.count(p.ids[lo:hi], shift) }) {
		for g, n := range counts {
			ends[g] += n
		}
	}
	ends.sum()
	stripes := make([]gaps, min(runtime.GOMAXPROCS(0), 1+len(p.ids)>>15))
	parallel.Each(len(stripes), func(_ *struct{}, s int) {
		for g := range 256 {
			edge := func(s int) int { return ends[g] + int(int64(ends[g+1]-ends[g])*int64(s)/int64(len(stripes))) }
			stripes[s].next[g] = edge(s)
			stripes[s].end[g] = edge(s + 1)
		}
		p.fill(&stripes[s], shift)
	})

	// What did not fit its stripe goes to the end of the group that it lies in.
	rest := gaps{[256]int(ends[1:]), [256]int(ends[1:])}
	for g := range 256 {
		for s := len(stripes) - 1; s >= 0; s-- { //nolint:modernize // Backward would copy each stripe
			for i := stripes[s].end[g] - 1; i >= stripes[s].next[g]; i-- {
				rest.next[g]--
				p.Swap(i, rest.next[g])
			}
		}
	}
	p.fill(&rest, shift)
	return ends
}

func (e *groups) count(list []ID, shift uint) {
	for i := range list {
		e[int(byte(list[i].Hi()>>(shift&63)))+1]++
	}
}

func (e *groups) sum() {
	for g := range 256 {
		e[g+1] += e[g]
	}
}

// fill moves the ids in the gaps to their own groups' gaps, while those have room.
// Each swap puts one id in its group. The textbook method then follows the displaced
// id. Moving on instead keeps the swaps independent, so that their cache misses overlap.
func (p idList) fill(gap *gaps, shift uint) {
	for moved := true; moved; {
		moved = false
		for g := range 256 {
			moved = sweep(p.ids, p.places, gap, g, shift/8) || moved
		}
	}
}
