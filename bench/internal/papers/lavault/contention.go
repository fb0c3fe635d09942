package lavault

import (
	"container/heap"
	"math/bits"
	"math/rand/v2"

	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/mutex"
)

// A load is section 3's model, with the time inside, σ, as the unit of time.
type load struct {
	N     int     `json:"n"`
	Delay float64 `json:"delta"` // of every message
	Rate  float64 `json:"rho"`   // of requests, at each idle node
}

// A letter is a message of either variant.
type letter struct {
	mutex.Message
	queue []mutex.ID // in the second variant's token
}

// A peer is a node of either variant.
type peer interface {
	request() (letter, bool)
	receive(letter) (letter, bool)
	release() (letter, bool)
	Inside() bool
}

type firstVariant struct{ mutex.Node }

func newFirst(self, root mutex.ID) peer { return &firstVariant{mutex.New(self, root)} }

func plain(m mutex.Message, send bool) (letter, bool) { return letter{Message: m}, send }

func (p *firstVariant) request() (letter, bool)          { return plain(p.Request()) }
func (p *firstVariant) receive(in letter) (letter, bool) { return plain(p.Receive(in.Message)) }
func (p *firstVariant) release() (letter, bool)          { return plain(p.Release()) }

// A timer is a node's next request, or its release if it is inside.
type timer struct {
	at   float64
	node int
}

type timers []timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at < t[j].at }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)        { *t = append(*t, x.(timer)) }
func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// A tally is what entries cost in the steady state.
type tally struct {
	wait           stats.Estimate
	messages, bits float64 // for each entry
	largest        int     // message, in bits
}

// contend runs the model. A message takes a bit for its kind, and ⌈log₂ n⌉ for each node that it names.
func contend(random *rand.Rand, l load, entries int, newPeer func(self, root mutex.ID) peer) (total tally) {
	type flight struct {
		letter
		lands float64
	}
	var (
		now    float64
		flying []flight // in order, as all take the same time
		due    timers
	)
	peers, asked, waits := make([]peer, l.N), make([]float64, l.N), make([]float64, 0, entries)
	think := func(i int) { heap.Push(&due, timer{now + random.ExpFloat64()/l.Rate, i}) }
	for i := range peers {
		peers[i] = newPeer(idOf(i), idOf(0))
		think(i)
	}
	for skip := warmUp * l.N; len(waits) < entries; {
		var (
			i            int
			out          letter
			send, inside bool
		)
		if len(flying) > 0 && (len(due) == 0 || flying[0].lands <= due[0].at) {
			now, i = flying[0].lands, indexOf(flying[0].To)
			inside = peers[i].Inside()
			out, send = peers[i].receive(flying[0].letter)
			flying = flying[1:]
		} else {
			t := heap.Pop(&due).(timer)
			if now, i = t.at, t.node; peers[i].Inside() {
				out, send = peers[i].release()
				think(i)
			} else {
				out, send = peers[i].request()
				asked[i] = now
			}
		}
		if send {
			flying = append(flying, flight{out, now + l.Delay})
		}
		if send && skip == 0 {
			size := 1 + bits.Len(uint(l.N-1))*out.names()
			total.messages, total.bits = total.messages+1/float64(entries), total.bits+float64(size)/float64(entries)
			total.largest = max(total.largest, size)
		}
		if !inside && peers[i].Inside() {
			heap.Push(&due, timer{now + 1, i})
			if skip == 0 {
				waits = append(waits, now-asked[i])
			}
			skip = max(skip-1, 0)
		}
	}
	total.wait = batchMean(waits)
	return total
}

func (l letter) names() int {
	if l.Requester != mutex.None {
		return 1
	}
	return len(l.queue)
}

// A waitRow is the time from request to entry, beside each formula for it.
type waitRow struct {
	load
	Wait       stats.Estimate `json:"wait"`
	Messages   float64        `json:"messages"`
	Equation10 float64        `json:"equation_10"`
	Theorem31  float64        `json:"theorem_3_1"`
	Light      float64        `json:"light"`
	Saturated  float64        `json:"saturated"`
	Takacs     float64        `json:"takacs,omitempty"` // only without delay
}

func measureWait(random *rand.Rand, l load, entries int) waitRow {
	t := contend(random, l, entries, newFirst)
	row := waitRow{l, t.wait, t.messages, l.equation10(), l.theorem31(), l.light(), l.saturated(), 0}
	if l.Delay == 0 {
		row.Takacs = l.takacs()
	}
	return row
}
